"""HC-Search (Doppa, Fern and Tadepalli, 2014)."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

from l2s._util import limits
from l2s._util.validation import require_choice, require_integer, require_number
from l2s.algorithms.base import State
from l2s.algorithms.families.selecting import Selecting
from l2s.decoding.decoder import Width
from l2s.decoding.selection import Candidates, LocalSearch


@dataclass(frozen=True)
class HCSearch(Selecting):
    """A heuristic H guides a search over complete outputs, and a cost function C picks among all that it generates."""

    space: Literal["discrepancy", "flip"] = "discrepancy"
    """After a changed action the greedy policy fills in the rest, or else the later actions stay."""

    alternatives: int | None = 32
    """How many changes an output is given: those that the policy likes best. None is all."""

    width: int = 1
    steps: int = 8

    seconds: float | None = None
    """Take no further step on an item after this long."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("space", self.space, ("discrepancy", "flip"))
        require_integer("width", self.width, 1, limits.BEAM)
        require_integer("steps", self.steps, 0, limits.OUTPUTS)
        if self.alternatives is not None:
            require_integer("alternatives", self.alternatives, 1, limits.OUTPUTS)
        if self.seconds is not None:
            require_number("seconds", self.seconds, 0, 1e9)

    def decoder(self, beam: Width | None) -> LocalSearch:
        require_integer("beam", width := self.width if beam is None else beam, 1, limits.BEAM)
        return LocalSearch(self.order, self.space == "flip", self.alternatives, int(width), self.steps, self.seconds)

    def learn_heuristic(self, candidates: Candidates, scopes: list[str], state: State) -> None:
        """Let the true loss guide a search for as long as that gains, and learn each step's choice."""
        outputs, sizes, least = candidates.outputs, [], float("inf")
        for _ in islice(self.decoder(None).rounds(outputs, lambda: -outputs.losses()), self.steps + 1):
            sizes.append(len(outputs))
            if least <= (least := outputs.losses().min()):
                break
        self.rank(candidates, sizes, scopes, state)
