"""MIXER (Ranzato, Chopra, Auli and Zaremba, 2016)."""

from dataclasses import dataclass
from typing import ClassVar

from l2s._util.validation import require_integer
from l2s.algorithms.base import Epoch
from l2s.algorithms.reinforce import Reinforce
from l2s.graph import Graph
from l2s.graph.policies import REFERENCE
from l2s.graph.rollin import RollIn


@dataclass(frozen=True)
class Mixer(Reinforce):
    """Imitate the reference at first; then hand more and more of each episode's end over to REINFORCE."""

    warmup: int = 3
    """Epochs of imitation alone."""

    pace: int = 2
    """In each later epoch, so many more steps are handed over."""

    needs_loss: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("warmup", self.warmup, 0)
        require_integer("pace", self.pace, 1)

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        reference = RollIn(graph, REFERENCE)
        imitated = max(0, len(reference) - self.pace * max(0, epoch.number + 1 - self.warmup))
        path = self.improve(graph, epoch, reference.options[:imitated]) if imitated < len(reference) else reference
        for node in reference.nodes[:imitated]:
            node.imitate()
        return path
