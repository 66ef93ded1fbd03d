"""How the items of a `fit` reach the trainer: from memory, or from a stream."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from random import Random
from typing import Any

from l2s.algorithms.base import Algorithm, Cache
from l2s.data.pairs import paired
from l2s.data.streams import Numbered, Side, shuffled
from l2s.training.progress import Progress
from l2s.training.trainer import Report, Trainer


@dataclass
class Feed(ABC):
    X: Sequence[Any]
    y: Sequence[Any] | None
    algorithm: Algorithm
    seed: int
    progress: Progress

    @abstractmethod
    def survey(self, trainer: Trainer) -> int:
        """Let the trainer collect the actions. Return a fingerprint of the data."""

    @abstractmethod
    def epoch(self, trainer: Trainer, title: str) -> Report:
        """Make the trainer's next pass. Its order depends only on the seed and the number of the pass."""

    def opened(self) -> AbstractContextManager[None]:
        """Around the survey and all epochs."""
        return nullcontext()

    def shuffled(self, trainer: Trainer) -> Iterator[Numbered]:
        """A stream's order for the trainer's next pass."""
        return shuffled(paired(self.X, self.y), Random(f"{self.seed} order {trainer.passes}"))

    @property
    def size(self) -> int | None:
        """The number of items, if it is known without reading them."""
        return self.X.stream.size if isinstance(self.X, Side) else len(self.X)


class Held(Feed):
    """Items in memory, which are prepared once."""

    def survey(self, trainer: Trainer) -> int:
        pairs = self.progress.track(enumerate(paired(self.X, self.y)), "preparing", self.size)
        self._items, self._shelf = list(trainer.prepared(pairs)), Cache(is_open=True)
        self._random, self._shuffles = Random(int(self.seed)), 0
        return trainer.survey(self.progress.track(self._items, "collecting actions"))

    def epoch(self, trainer: Trainer, title: str) -> Report:
        for _ in range(self._shuffles, trainer.passes + 1):
            self._random.shuffle(self._items)
        self._shuffles = trainer.passes + 1
        return trainer.epoch(self.algorithm, self.seed, self.progress.track(self._items, title), self._shelf)


class Streamed(Feed):
    """Items that are read and prepared again for each pass."""

    def survey(self, trainer: Trainer) -> int:
        pairs = self.progress.track(enumerate(paired(self.X, self.y)), "collecting actions", self.size)
        return trainer.survey(trainer.prepared(pairs))

    def epoch(self, trainer: Trainer, title: str) -> Report:
        items = trainer.prepared(self.progress.track(self.shuffled(trainer), title, self.size))
        return trainer.epoch(self.algorithm, self.seed, items, Cache())
