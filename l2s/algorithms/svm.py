"""The structured support vector machine (Tsochantaridis, Hofmann, Joachims and Altun, 2004)."""

from dataclasses import dataclass
from typing import ClassVar

from l2s._util.validation import require_number
from l2s.algorithms.families.lattices import ByEdge, LatticeTraining, duel
from l2s.graph.lattice import Lattice


@dataclass(frozen=True)
class StructuredSVM(LatticeTraining):
    """Make a path of least loss outscore every other path, by a margin that grows with that path's loss."""

    margin: float = 8.0
    """The lead that is due for each unit of loss."""

    needs_loss: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("margin", self.margin, 0, 1e12)

    def objective(self, lattice: Lattice, scores: ByEdge, stakes: ByEdge) -> tuple[float, ByEdge, ByEdge]:
        return duel(lattice, scores + self.margin * lattice.losses, stakes)
