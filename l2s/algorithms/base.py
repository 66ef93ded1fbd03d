"""What every training algorithm shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from l2s.search.graph import Graph
from l2s.search.heads import Heads
from l2s.search.policies import LEARNED, REFERENCE, Mixture, Policy
from l2s.search.walks import Path

PolicyName = Literal["reference", "learned", "mix"]
POLICY_NAMES = ("reference", "learned", "mix")


@dataclass(frozen=True)
class Epoch:
    """One pass over the data, as an algorithm sees it."""

    number: int  # from 0
    random: Random  # the only source of chance
    earlier: Sequence[Heads] = ()  # the policies that the last passes ended with, oldest first

    def mixture(self, beta: float) -> Policy:
        """At each step, the reference with probability `beta`, and else the learned policy."""
        if beta in (0, 1):
            return REFERENCE if beta else LEARNED
        return Mixture([REFERENCE, LEARNED], [beta, 1 - beta], self.random.getrandbits(64))


class Algorithm(ABC):
    """A way to learn from one item. Subclasses are frozen dataclasses of their settings."""

    needs_loss: ClassVar[bool] = True

    @property
    def memory(self) -> int:
        """How many earlier policies `Epoch.earlier` must hold."""
        return 0

    @abstractmethod
    def train(self, graph: Graph, epoch: Epoch) -> Path:
        """Explore an item's graph, then update the learners. Return the roll-in."""


def reference_share(name: PolicyName, beta: float) -> float:
    """How often the named policy follows the reference."""
    return {"reference": 1, "learned": 0, "mix": beta}[name]
