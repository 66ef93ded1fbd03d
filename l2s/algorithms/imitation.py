"""Exact imitation, also known as behavioural cloning or teacher forcing."""

from dataclasses import dataclass
from typing import ClassVar

from l2s.algorithms.base import Algorithm, Epoch
from l2s.graph import Graph
from l2s.graph.policies import REFERENCE, Policy
from l2s.graph.rollin import RollIn


@dataclass(frozen=True)
class ExactImitation(Algorithm):
    """Follow the reference, and learn to do as it does."""

    needs_loss: ClassVar[bool] = False

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        return imitate(graph, REFERENCE)


def imitate(graph: Graph, rollin: Policy) -> RollIn:
    """Learn the reference's choice at each node that `rollin` reaches."""
    path = RollIn(graph, rollin)
    path.imitate()
    return path
