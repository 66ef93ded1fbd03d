"""The structured perceptron (Collins, 2002)."""

from dataclasses import dataclass

from l2s.algorithms.families.lattices import ByEdge, LatticeTraining, duel
from l2s.graph.lattice import Lattice


@dataclass(frozen=True)
class StructuredPerceptron(LatticeTraining):
    """Update towards the best good path, and away from the best of all."""

    def objective(self, lattice: Lattice, scores: ByEdge, stakes: ByEdge) -> tuple[float, ByEdge, ByEdge]:
        return duel(lattice, scores, stakes)
