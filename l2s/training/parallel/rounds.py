"""Training on several workers, by iterative parameter mixing (McDonald, Hall and Mann, 2010).

In a round, each worker trains a copy of the model on its shard, and the model takes on a mix of their changes.
"""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import chain
from random import Random
from typing import Any, NamedTuple

from l2s.algorithms.base import Algorithm, State
from l2s.data.streams import Numbered, length, window
from l2s.graph.cache import Cache
from l2s.learners.interface import Learner
from l2s.learners.linear.mixing import Changes, mixed, renumbered
from l2s.training.feeds import Feed
from l2s.training.parallel.workers import Pool, Shared, pickled
from l2s.training.trainer import Report, Trainer

PILOT = 64  # items

Outline = list[tuple[Any, list[Any] | None]]
"""Each classifier's name, and its actions if it has any."""


class Shard(NamedTuple):
    number: int  # within the epoch
    pairs: bytes  # each item's number, with its x and y
    lasting: bool  # it comes again in each epoch


class Round(NamedTuple):
    """What the model gains from a round, or from one shard of it."""

    outline: Outline
    changes: list[Changes]  # by classifier; empty in a survey
    report: Report
    ends_pass: bool = False
    weights: Sequence[tuple[float, float]] = ()  # of the decisions that a survey met, as `Unit.state` has them
    states: Sequence[dict[str, Any]] = ()  # the algorithm's, by shard


@dataclass
class Replica:
    """The trainer as each worker has it."""

    trainer: Trainer
    algorithm: Algorithm
    seed: int
    # By the number of a lasting shard. Neither changes any result.
    prepared: dict[int, list[tuple[int, Any]]] = field(default_factory=dict)
    caches: dict[int, tuple[str, Cache]] = field(default_factory=dict)

    def absorb(self, gain: Round) -> None:
        for number, (name, actions) in enumerate(gain.outline):
            learner = self.trainer.program.classifiers.grown(name, actions).scorer
            if gain.changes and isinstance(learner, Learner):
                learner.absorb(gain.changes[number])
        self.trainer.program.usual_weight.absorb(gain.weights)
        self.trainer.items_seen += gain.report.items
        self.trainer.has_oracle |= gain.report.has_oracle
        if gain.states:
            state = self.trainer.algorithm_state
            merged = self.algorithm.phase(self.trainer.passes).merge(state, gain.states)
            self.trainer.algorithm_state = State(merged, state.policies)
        if gain.ends_pass:
            self.trainer.end_pass(self.algorithm)

    def survey(self, shard: Shard) -> tuple[Outline, list[tuple[float, float]], int]:
        trainer = self.trainer.copy()
        fingerprint = trainer.survey(self._items(shard), partial=True)
        return _outline(trainer), trainer.program.usual_weight.state(self.trainer.program.usual_weight), fingerprint

    def learn(self, shard: Shard) -> Round:
        trainer, items = self.trainer.copy(), self._items(shard)
        seed = f"{self.seed} {trainer.passes} {shard.number}"
        # A lattice holds the actions' indices, so it is good only while those stand.
        before = repr(_outline(trainer))
        made_for, cache = self.caches.pop(shard.number, ("", Cache()))
        cache = cache if made_for == before else Cache(is_open=shard.lasting)
        report = trainer.train(self.algorithm, seed, Random(f"{seed} order").sample(items, len(items)), cache)
        if shard.lasting and repr(_outline(trainer)) == before:
            self.caches[shard.number] = before, cache
        bases = [*self.trainer.learners(), *[trainer.backbone.learner(None)] * len(trainer.learners())]
        changes = [learner.changes(base) for learner, base in zip(trainer.learners(), bases, strict=False)]
        return Round(_outline(trainer), changes, report, states=[dict(trainer.algorithm_state)])

    def _items(self, shard: Shard) -> list[tuple[int, Any]]:
        items = self.prepared.get(shard.number) or list(self.trainer.prepared(pickle.loads(shard.pairs)))
        return self.prepared.setdefault(shard.number, items) if shard.lasting else items


@dataclass
class Mixed(Feed):
    """Items in memory make one round an epoch. A stream makes a round of half a window per shard."""

    shards: int
    workers: Pool
    _shared: Shared | None = None

    def survey(self, trainer: Trainer) -> int:
        shared, fingerprint = self._share(trainer), 0
        for shards, _ in self.progress.track(self._rounds(self.data.numbered()), "collecting actions"):
            outlines, weights, fingerprints = zip(*shared.map(Replica.survey, shards, self.workers), strict=True)
            shared.update(Round(list(chain(*outlines)), [], Report(), weights=list(chain(*weights))))
            fingerprint += sum(fingerprints)
        return fingerprint

    def epoch(self, trainer: Trainer, title: str, is_last: bool) -> Report:
        shared, total = self._share(trainer), Report()
        before = shared.traffic
        if not trainer.passes:
            # One worker goes first on a few items, so that all measure numeric features from the same origin.
            first = window(self.data.numbered())
            pilot = Random(int(self.seed)).sample(first, min(PILOT, len(first)))
            shared.update(_merged(shared.map(Replica.learn, [Shard(-1, pickled(pilot), False)], self.workers), False))
        for shards, is_last in self.progress.track(self._rounds(self.shuffled(trainer)), title):
            shared.update(gain := _merged(shared.map(Replica.learn, shards, self.workers), is_last))
            total = total.plus(gain.report)
        total.traffic = shared.traffic - before
        return total

    @contextmanager
    def opened(self) -> Iterator[None]:
        yield
        if self._shared is not None:
            self._shared.release(self.workers)

    def _share(self, trainer: Trainer) -> Shared:
        if self._shared is None or self._shared.value.trainer is not trainer:
            self._shared = Shared(Replica(trainer, self.algorithm, self.seed))
        return self._shared

    def _rounds(self, pairs: Iterator[Numbered]) -> Iterable[tuple[list[Shard], bool]]:
        """The shards of each round, and whether it is the last."""
        if self.data.is_held:
            yield self._lasting, True
            return
        first, following = 0, window(pairs, self.shards / 2)
        while block := following:
            following = window(pairs, self.shards / 2)
            yield self._dealt(block, first, lasting=False), not following
            first += self.shards

    @cached_property
    def _lasting(self) -> list[Shard]:
        pairs = list(self.data.numbered())
        Random(int(self.seed)).shuffle(pairs)
        return self._dealt(pairs, 0, lasting=True)

    def _dealt(self, pairs: list[Any], first: int, lasting: bool) -> list[Shard]:
        """Shards that take about equally long: items are dealt out in order of length."""
        pairs.sort(key=lambda pair: length(pair[1][0]))
        hands = [sorted(pairs[i :: self.shards], key=lambda pair: pair[0]) for i in range(self.shards)]
        return [Shard(first + i, pickled(hand), lasting) for i, hand in enumerate(hands) if hand or not i]


def _outline(trainer: Trainer) -> Outline:
    return [
        (classifier.name, None if classifier.actions is None else list(classifier.actions))
        for classifier in trainer.program.classifiers
    ]


def _merged(rounds: list[Round], ends_pass: bool) -> Round:
    """The shards' gains as one. They may have met new classifiers and actions, each in its own order."""
    classifiers: dict[tuple[Any, bool], tuple[dict[str, Any], list[Changes]]] = {}
    for gain in rounds:
        for (name, actions), changes in zip(gain.outline, gain.changes, strict=True):
            known, parts = classifiers.setdefault((name, actions is None), ({}, []))
            indices = [known.setdefault(repr(action), (len(known), action))[0] for action in actions or ()]
            parts.append(changes if indices == list(range(len(indices))) else renumbered(changes, indices))
    outline = [
        (name, None if chooses else [action for _, action in known.values()])
        for (name, chooses), (known, _) in classifiers.items()
    ]
    report = reduce(Report.plus, [gain.report for gain in rounds])
    states = [state for gain in rounds for state in gain.states]
    return Round(outline, [mixed(parts) for _, parts in classifiers.values()], report, ends_pass, states=states)
