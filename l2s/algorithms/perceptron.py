"""The structured perceptron (Collins, 2002)."""

from dataclasses import dataclass

from l2s.algorithms.families.lattices import ByEdge, LatticeTraining, difference
from l2s.graph.lattice import Lattice


@dataclass(frozen=True)
class StructuredPerceptron(LatticeTraining):
    """Update towards the best path that the reference agrees with, and away from the best of all."""

    def objective(self, lattice: Lattice, scores: ByEdge) -> tuple[float, ByEdge]:
        _, best, _ = lattice.best_path(scores)
        _, good, _ = lattice.best_path(scores, lattice.is_gold)
        return difference(scores, best, good)
