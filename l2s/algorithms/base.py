"""What every training algorithm shares."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Protocol

from l2s.decoding.decoder import GREEDY, Decoder, Width, decoder_for
from l2s.errors import L2SError
from l2s.graph import Graph
from l2s.graph.cache import Cache
from l2s.learners.backbone import Settings
from l2s.learners.classifiers import Classifiers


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


class State(dict[str, Any]):
    """What an algorithm keeps from item to item: plain data by name, and `policies`. Checkpoints hold both."""

    def __init__(self, values: Mapping[str, Any] | None = None, policies: Iterable[Classifiers] = ()) -> None:
        super().__init__(copy.deepcopy(dict(values or {})))
        self.policies = list(policies)
        """Snapshots of the classifiers, from `Algorithm.end_epoch`."""


@dataclass(frozen=True)
class Epoch:
    """One pass over the data, as an algorithm sees it."""

    number: int  # from 0
    random: Random  # the only source of chance
    state: State = field(default_factory=State)
    cache: Cache = field(default_factory=Cache)


class Algorithm(ABC):
    """A way to learn from search graphs. A subclass needs only `train`, and its attributes are its settings.

    >>> import l2s
    >>> class Cloning(l2s.Algorithm):
    ...     def train(self, graph, epoch):
    ...         for node in graph.run(l2s.graph.reference).nodes:
    ...             node.learn({action: action not in node.oracle for action in node.actions})
    >>> model = l2s.Model(l2s.tasks.pos, Cloning()).fit([["we", "run"]] * 9, [["PRON", "VERB"]] * 9)
    >>> model.predict([["we", "run"]])
    [['PRON', 'VERB']]
    """

    needs_loss: ClassVar[bool] = True
    is_global: ClassVar[bool] = False  # it trains the scores of whole paths, and not of single decisions
    defaults: ClassVar[Mapping[str, Any]] = {}  # the `epochs` and `learner` that suit it
    mixes: ClassVar[bool] = True  # it learns as well from mixed shards as in one process
    batch_size: ClassVar[int] = 1  # items for each `train_batch`

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    @property
    def obeys_loss(self) -> bool:
        """Whether the loss counts for more than the oracle, even if it can do without one."""
        return self.needs_loss

    @abstractmethod
    def train(self, graph: Graph, epoch: Epoch) -> Outcome | None:
        """Explore an item's graph, and update the learners."""

    def train_batch(self, graphs: list[Graph], epoch: Epoch) -> Sequence[Outcome | None] | None:
        return [self.train(graph, epoch) for graph in graphs]

    def phase(self, number: int) -> Algorithm:
        """The algorithm that trains in this epoch, counted from 0."""
        return self

    def end_epoch(self, state: State, snapshot: Callable[[], Classifiers]) -> None:  # noqa: B027
        """Called after each pass. `snapshot()` is a frozen copy of the classifiers, which `state.policies` may keep."""

    def findings(self, state: State) -> str | None:
        """What training has found out so far and does about it, in a line that `fit` shows whenever it changes."""
        return None

    def merge(self, before: Mapping[str, Any], shards: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
        """The state's data after a round on workers, from what it was before and what each shard made of it."""
        if any(repr(dict(shard)) != repr(dict(before)) for shard in shards):
            name = type(self).__name__
            raise L2SError(f"{name} changes `epoch.state`, so to train on workers it needs a `merge(before, shards)`")
        return before

    def decoder(self, beam: Width | None) -> Decoder:
        """How to search a model that was trained this way; with no `beam`, as in training."""
        if beam is None and not self.is_global:
            return GREEDY
        return decoder_for(1 if beam is None else beam, normalised=not self.is_global)

    def require_learner(self, learner: Settings) -> None:  # noqa: B027
        """Refuse a kind of learner that the algorithm cannot train."""

    def deployment(self, state: dict[str, Any] | None = None) -> Any:
        """What serves `Model.act` and `Model.feedback`: a new one, or the one whose `state` this is. Most have none."""
        return None
