"""How many workers a `fit` can use at no cost in accuracy, and training on those."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from l2s.data.streams import Numbered, length, window
from l2s.graph import Graph
from l2s.graph.cache import Cache
from l2s.graph.policies import NoActions
from l2s.graph.rollin import survey
from l2s.training.feeds import Feed
from l2s.training.parallel.rounds import Mixed, Replica
from l2s.training.parallel.workers import Pool, Shared, copied, pool, warn_of_other_code
from l2s.training.trainer import Report, Trainer

SAMPLE = 32  # items

DECISIONS = 40_000
"""n shards need n * n times so many in an epoch: the more shards are mixed, the more each must have learned."""

NUMERIC_SHARDS = 2
"""The most where there are numeric features. Every shard moves their weights, and more shards learn them worse."""


@dataclass
class Sharded(Feed):
    """Data for up to `n_jobs` workers. Too little to share trains just as it does with none."""

    n_jobs: int

    def survey(self, trainer: Trainer) -> int:
        blank, first = Replica(trainer.copy(), self.algorithm, 0), window(self.data.numbered())
        sample = Random(0).sample(first, min(SAMPLE, len(first)))
        trial = _trial(blank, sample)
        shards = self._shards(trial.decisions / max(1, sum(length(x) for _, (x, _) in sample)))
        shards = min(shards, NUMERIC_SHARDS) if trial.is_numeric else shards
        shards = shards if self.algorithm.mixes and trainer.learner.mixes else 1
        workers = self._stack.enter_context(pool(max(2, shards)))
        if shards > 1 and not _agree(workers, blank, sample, trial):
            warn_of_other_code()
            shards = 1
        self._feed: Feed = Mixed(*self._arguments, shards, workers) if shards > 1 else Feed(*self._arguments)
        self._stack.enter_context(self._feed.opened())
        fingerprint = self._feed.survey(trainer)
        if shards == self.n_jobs:
            return fingerprint
        # A fingerprint depends on how the items are dealt, and checkpoints hold that of `n_jobs` shards.
        with (dealt := Mixed(*self._arguments, self.n_jobs, workers)).opened():
            return dealt.survey(blank.trainer)

    def epoch(self, trainer: Trainer, title: str, is_last: bool) -> Report:
        return self._feed.epoch(trainer, title, is_last)

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as self._stack:
            yield

    @property
    def _arguments(self) -> tuple[Any, Any, Any, Any]:
        return self.data, self.algorithm, self.seed, self.progress

    def _shards(self, decisions_per_token: float) -> int:
        tokens = 0
        for x in self.data.X:
            tokens += length(x)
            if tokens * decisions_per_token >= DECISIONS * self.n_jobs**2:
                return self.n_jobs
        return max(1, math.isqrt(int(tokens * decisions_per_token / DECISIONS)))


class Trial(NamedTuple):
    """What training on some items showed."""

    fingerprint: int
    decisions: int
    loss: float
    is_numeric: bool  # some feature had another value than 1


def _trial(blank: Replica, sample: list[Numbered]) -> Trial:
    trainer = blank.trainer.copy()
    items = [each for each in trainer.prepared(copied(sample)) if trainer.meet(*each)]
    # An audited survey reads the features in whatever form they come.
    fingerprint = sum(survey(Graph(trainer.program, examples, item, True)) for item, examples in items)
    report = Report()
    for item in items:
        with suppress(NoActions):  # of a learner that only other items teach
            report = report.plus(trainer.train(blank.algorithm, f"trial {item[0]}", [item], Cache()))
    is_numeric = any("scales" in each.state(True)["weights"]["rows"] for each in trainer.learners())
    return Trial(fingerprint, report.decisions, report.loss, is_numeric)


def _agree(workers: Pool, blank: Replica, sample: list[Numbered], own: Trial) -> bool:
    """Whether the workers run the same code as this process."""
    shared = Shared(blank)
    trials = shared.map(_trial, [sample] * workers.size, workers)
    shared.release(workers)
    return all(each[:2] == own[:2] and math.isclose(each.loss, own.loss, rel_tol=1e-3) for each in trials)
