"""What the algorithms that train over a whole lattice share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from l2s._util.validation import require_number
from l2s.algorithms.base import Algorithm, Epoch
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
class LatticeTraining(Algorithm):
    """Descend a loss that is defined over all the paths of a task whose states merge."""

    megabytes: float = 1024
    """How much memory `fit` may spend on keeping lattices between epochs. It changes only the time taken."""

    needs_loss: ClassVar[bool] = False
    is_global: ClassVar[bool] = True
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 10}  # it updates only once per item

    def __post_init__(self) -> None:
        require_number("megabytes", self.megabytes, 0, 1e9)

    def decoder(self, beam: Width | None) -> Decoder:
        return decoder_for("exact" if beam is None else beam, normalised=False)

    def train(self, graph: Graph, epoch: Epoch) -> Summary:
        if (lattice := epoch.cache.get(graph.item)) is None:
            lattice = build_lattice(graph, oracles=not self.needs_loss, losses=self.needs_loss)
            epoch.cache.offer(graph.item, lattice, self.megabytes * 2**20)
        lattice.bind(graph.program.classifiers)
        loss = 0.0
        if self.has_lesson(lattice):
            loss, gradient = self.objective(lattice, lattice.scores())
            lattice.learn(gradient)
        return Summary(loss, lattice.has_oracle, lattice.has_choice, lattice.steps)

    def has_lesson(self, lattice: Lattice) -> bool:
        return lattice.has_oracle and lattice.has_choice

    @abstractmethod
    def objective(self, lattice: Lattice, scores: ByEdge) -> tuple[float, ByEdge]:
        """The loss, and its gradient with respect to the edges' scores."""


def difference(scores: ByEdge, rival: list[int], good: list[int]) -> tuple[float, ByEdge]:
    """By how much one path outscores another, and the gradient of that."""
    gradient = np.zeros_like(scores)
    gradient[rival] += 1
    gradient[good] -= 1
    return float(scores[rival].sum() - scores[good].sum()), gradient
