"""The conditional random field (Lafferty, McCallum and Pereira, 2001)."""

from dataclasses import dataclass

from l2s.algorithms.lattices import ByEdge, LatticeTraining, only_good
from l2s.search.lattice import Lattice
from l2s.validation import require_number


@dataclass(frozen=True)
class CRF(LatticeTraining):
    """Maximise the probability of the paths that the reference agrees with."""

    margin: float = 0.0
    """A head start for every edge that the reference would not take. It can add accuracy, but spoils `marginals`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("margin", self.margin, 0, 1e6)

    def objective(self, lattice: Lattice, scores: ByEdge) -> tuple[float, ByEdge]:
        log_all, expected = lattice.marginals(scores + self.margin * ~lattice.liked)
        log_good, wanted = lattice.marginals(only_good(lattice, scores))
        return log_all - log_good, expected - wanted
