"""What the algorithms that train over a whole lattice share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from l2s.algorithms.base import Epoch
from l2s.algorithms.families.caching import Caching
from l2s.decoding.decoder import Decoder, Width, decoder_for
from l2s.graph import Graph
from l2s.graph.build_lattice import build_lattice
from l2s.graph.lattice import Lattice

ByEdge = NDArray[np.float64]


@dataclass(frozen=True)
class Summary:
    """An `Outcome` of one lattice."""

    total: float
    has_oracle: bool
    has_choice: bool
    steps: int

    def __len__(self) -> int:
        return self.steps


@dataclass(frozen=True, kw_only=True)
class LatticeTraining(Caching):
    """Descend a loss that is defined over all the paths of a task whose states merge."""

    needs_loss: ClassVar[bool] = False
    is_global: ClassVar[bool] = True
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 10}  # it updates only once per item

    def decoder(self, beam: Width | None) -> Decoder:
        return decoder_for("exact" if beam is None else beam, normalised=False)

    def train(self, graph: Graph, epoch: Epoch) -> Summary:
        if (lattice := epoch.cache.take(graph, Lattice)) is None:
            lattice = build_lattice(graph, oracles=not self.needs_loss, losses=self.needs_loss)
        loss = 0.0
        if lattice.has_mistakes:
            stakes = lattice.stakes()
            loss, rival, good = self.objective(lattice, lattice.scores(), stakes)
            lattice.learn(self.gradient(lattice, rival, good, stakes))
        epoch.cache.offer(graph, lattice, self.megabytes)
        return Summary(loss, lattice.has_oracle, lattice.has_choice, lattice.steps)

    def gradient(self, lattice: Lattice, rival: ByEdge, good: ByEdge, stakes: ByEdge) -> ByEdge:
        return lattice.contrast(rival, good, stakes)

    @abstractmethod
    def objective(self, lattice: Lattice, scores: ByEdge, stakes: ByEdge) -> tuple[float, ByEdge, ByEdge]:
        """The loss, and its gradient by edge as the flow of the rival paths and that of the good ones.

        `stakes` has what each edge's mistake costs, and 0 for a good edge.
        """


def duel(lattice: Lattice, scores: ByEdge, stakes: ByEdge) -> tuple[float, ByEdge, ByEdge]:
    """By how much the best path outscores the best good one, and the two as flows."""
    flows = np.zeros((2, len(scores)))
    (best, rival, _), (best_good, good, _) = lattice.best_path(scores), lattice.best_path(scores, stakes == 0)
    flows[0, rival] = flows[1, good] = 1
    return best - best_good, flows[0], flows[1]
