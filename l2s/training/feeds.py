"""How the items of a `fit` reach the trainer."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from random import Random

from l2s._util.ahead import ahead
from l2s.algorithms.base import Algorithm
from l2s.data.dataset import Dataset
from l2s.data.streams import Numbered, shuffled
from l2s.graph.cache import Cache
from l2s.training.forecast import Forecast
from l2s.training.progress import Progress
from l2s.training.trainer import Report, Trainer


@dataclass
class Feed:
    """Training in this process. Held items are prepared once, and streamed ones for each pass."""

    data: Dataset
    algorithm: Algorithm
    seed: int
    progress: Progress

    @cached_property
    def _forecast(self) -> Forecast:
        return Forecast(self.progress)

    def survey(self, trainer: Trainer) -> int:
        """Let the trainer collect the actions. Return a fingerprint of the data."""
        track, data = self.progress.track, self.data
        if not data.is_held:
            return trainer.survey(trainer.prepared(track(data.numbered(), "collecting actions", data.size)))
        self._items = list(trainer.prepared(track(data.numbered(), "preparing", data.size)))
        self._cache, self._random, self._shuffles = Cache(), Random(int(self.seed)), 0
        return trainer.survey(track(self._items, "collecting actions"))

    def epoch(self, trainer: Trainer, title: str, is_last: bool) -> Report:
        """Make the trainer's next pass. Its order depends only on the seed and the number of the pass."""
        if not self.data.is_held:
            items = trainer.prepared(self._tracked(self.shuffled(trainer), trainer, title))
            return trainer.epoch(self.algorithm, self.seed, items, Cache())
        for _ in range(self._shuffles, trainer.passes + 1):
            self._random.shuffle(self._items)
        self._shuffles, self._cache.is_open = trainer.passes + 1, not is_last
        return trainer.epoch(self.algorithm, self.seed, self._tracked(self._items, trainer, title), self._cache)

    def opened(self) -> AbstractContextManager[None]:
        """Around the survey and all epochs."""
        return nullcontext()

    def shuffled(self, trainer: Trainer) -> Iterator[Numbered]:
        """A stream's order for the trainer's next pass."""
        return shuffled(iter(self.data), Random(f"{self.seed} order {trainer.passes}"))

    def _tracked[T](self, items: Iterable[T], trainer: Trainer, title: str) -> Iterable[T]:
        tracked = self.progress.track(ahead(items), title, self.data.size)
        return self._forecast.watch(tracked, self.data.size, trainer.program)
