"""What every training algorithm shares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Literal, Protocol

from l2s.decoding.decoder import Decoder, Width, require_width
from l2s.graph.graph import Graph
from l2s.graph.lattice import Lattice
from l2s.graph.policies import LEARNED, REFERENCE, Mixture, Policy
from l2s.learners.classifiers import Classifiers

PolicyName = Literal["reference", "learned", "mix"]
POLICY_NAMES = ("reference", "learned", "mix")


class Outcome(Protocol):
    """What training on one item met. Its length is the number of decisions."""

    @property
    def total(self) -> float:
        """The roll-in's loss or, for a global algorithm, its own objective."""

    @property
    def has_oracle(self) -> bool:
        """Whether the reference had an opinion somewhere."""

    @property
    def has_choice(self) -> object:
        """True if some decision had more than one option."""

    def __len__(self) -> int: ...


class Cache:
    """Lattices that are kept from one epoch to the next, for as many items as fit. A closed cache keeps none."""

    def __init__(self, is_open: bool = False) -> None:
        self._lattices: dict[int, Lattice] = {}
        self._bytes = 0 if is_open else math.inf

    def get(self, item: int) -> Lattice | None:
        return self._lattices.get(item)

    def offer(self, item: int, lattice: Lattice, budget: float) -> None:
        if self._bytes < budget and self._bytes + (size := lattice.nbytes) <= budget:
            self._lattices[item] = lattice
            self._bytes += size


@dataclass(frozen=True)
class Epoch:
    """One pass over the data, as an algorithm sees it."""

    number: int  # from 0
    random: Random  # the only source of chance
    earlier: Sequence[Classifiers] = ()  # the policies that the last passes ended with, oldest first
    cache: Cache = field(default_factory=Cache)
    state: dict[str, Any] = field(default_factory=dict)  # plain data of the algorithm's own, kept from pass to pass

    def mixture(self, beta: float) -> Policy:
        """At each step, the reference with probability `beta`, and else the learned policy."""
        if beta in (0, 1):
            return REFERENCE if beta else LEARNED
        return Mixture([REFERENCE, LEARNED], [beta, 1 - beta], self.random.getrandbits(64))


class Algorithm(ABC):
    """A way to learn from one item. Subclasses are frozen dataclasses of their settings."""

    needs_loss: ClassVar[bool] = True
    is_global: ClassVar[bool] = False  # it trains the scores of whole paths, and not of single decisions
    defaults: ClassVar[Mapping[str, Any]] = {}  # the `epochs` and `learner` that suit it

    def decoder(self, beam: Width | None) -> Decoder:
        """How to search a model that was trained this way; with no `beam`, as in training."""
        width = 1 if beam is None else beam
        require_width(width)
        # A hypothesis that is far less probable than the best is not worth a run. A wider beam is more patient.
        return Decoder(width, normalised=True, cutoff=None if width == "exact" else 3 + width / 4)

    @property
    def memory(self) -> int:
        """How many earlier policies `Epoch.earlier` must hold."""
        return 0

    @abstractmethod
    def train(self, graph: Graph, epoch: Epoch) -> Outcome:
        """Explore an item's graph, then update the learners."""


def reference_share(name: PolicyName, beta: float) -> float:
    """How often the named policy follows the reference."""
    return {"reference": 1, "learned": 0, "mix": beta}[name]
