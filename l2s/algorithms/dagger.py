"""DAgger (Ross, Gordon and Bagnell, 2011)."""

from dataclasses import dataclass
from typing import ClassVar

from l2s._util.validation import require_number
from l2s.algorithms.base import Algorithm, Epoch
from l2s.algorithms.families.mixtures import mixture
from l2s.algorithms.imitation import imitate
from l2s.graph import Graph
from l2s.graph.rollin import RollIn


@dataclass(frozen=True)
class DAgger(Algorithm):
    """Let the learned policy drive, and learn what the reference would do where it ends up."""

    beta: float = 0.5
    """In epoch n, counted from 1, the reference takes each step with probability `beta ** n`."""

    needs_loss: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require_number("beta", self.beta, 0, 1)

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        return imitate(graph, mixture(self.beta ** (epoch.number + 1), epoch.random))
