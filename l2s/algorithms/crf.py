"""The conditional random field (Lafferty, McCallum and Pereira, 2001)."""

from dataclasses import dataclass

from l2s.algorithms.lattices import ByEdge, LatticeTraining, only_good
from l2s.search.lattice import Lattice


@dataclass(frozen=True)
class CRF(LatticeTraining):
    """Maximise the probability of the paths that the reference agrees with."""

    def objective(self, lattice: Lattice, scores: ByEdge) -> tuple[float, ByEdge]:
        log_all, expected = lattice.marginals(scores)
        log_good, wanted = lattice.marginals(only_good(lattice, scores))
        return log_all - log_good, expected - wanted
