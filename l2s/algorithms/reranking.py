"""Re-ranking a list of the policy's best outputs (Collins, 2000)."""

from dataclasses import dataclass

from l2s._util import limits
from l2s._util.validation import require_integer, require_number
from l2s.algorithms.families.selecting import Selecting
from l2s.decoding.decoder import Width
from l2s.decoding.selection import BestList


@dataclass(frozen=True)
class Reranking(Selecting):
    """HC-Search's cost function, over the greedy policy's `n` best outputs."""

    n: int = 16

    diversity: float = 0.0
    """If not 0, an action's score falls by this much for each earlier output of the list that took it at its step."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("n", self.n, 1, limits.BEAM)
        require_number("diversity", self.diversity, 0, 1e6)

    def decoder(self, beam: Width | None) -> BestList:
        require_integer("beam", size := self.n if beam is None else beam, 1, limits.BEAM)
        return BestList(self.order, int(size), self.diversity)
