"""The conditional random field (Lafferty, McCallum and Pereira, 2001)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from l2s.algorithms.families.lattices import ByEdge, LatticeTraining
from l2s.graph.lattice import Lattice
from l2s.learners import Linear


@dataclass(frozen=True)
class CRF(LatticeTraining):
    """Maximise the probability of the paths that the reference agrees with."""

    # Probabilities are best learned by steps that stay even for long, where a margin wants a fast start.
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 15, "learner": Linear(rate=6, damping=100)}

    def objective(self, lattice: Lattice, scores: ByEdge) -> tuple[float, ByEdge]:
        log_all, expected = lattice.marginals(scores)
        log_good, wanted = lattice.marginals(scores, lattice.is_gold)
        return log_all - log_good, expected - wanted
