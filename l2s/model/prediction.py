"""Running a trained task on new items, here or on workers."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, count
from random import Random
from typing import Any

import numpy as np

from l2s._util.ahead import ahead
from l2s.decoding.chain import BROKEN, Chain, chain_of
from l2s.decoding.decoder import BeamSearch, Decoder, ExactSearch
from l2s.decoding.greedy import greedy
from l2s.decoding.spelling import Labels
from l2s.errors import TaskError
from l2s.graph import Graph, audit
from l2s.search.search import Program
from l2s.training.parallel.workers import Shared, copied, pool, warn_of_other_code
from l2s.training.trainer import Trainer

LEAST_SHARE = 32
"""Items for each worker. Fewer are not worth the trip."""

SAMPLE = 4
"""Items on which each worker shows that it runs the same code as this process."""

AUDITED_EDGES = 100_000
EXACT = ExactSearch()


class Predictor:
    """A trainer's averaged weights. It is good until the trainer learns more, and threads may share it."""

    def __init__(self, trainer: Trainer, program: Program) -> None:
        self.trainer, self.program = trainer, program
        self._searched, self._random = count(), Random(0)  # by which audits are due
        self._shared: Shared | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.trainer.task, self.trainer.learner, self.trainer.state(resumable=False))

    @cached_property
    def labels(self) -> Labels | None:
        """What the task calls its actions, if not by their own names."""
        spelling = self.trainer.task.spelling and self.trainer.task.spelling(self.trainer.setup)
        return Labels(spelling, self.trainer.actions(None)) if spelling else None

    def outputs(self, X: Iterable[Any], decoder: Decoder, first: int = 0) -> list[Any]:
        """The function's output for each item. Messages count from `first`."""
        X = ahead(X)
        if decoder == EXACT and self._chain:
            return [self._along_chain(self._chain, x, item) for item, x in enumerate(X, first)]
        if not decoder.is_greedy:
            return [decoder.best(self.graph(x, item)) for item, x in enumerate(X, first)]
        return greedy(self.program, X, self.trainer.task.examples, first)

    def shared_out(self, X: list[Any], decoder: Decoder, n_jobs: int) -> list[Any]:
        """The same outputs, from `n_jobs` workers."""
        if (shares := min(n_jobs, len(X) // LEAST_SHARE)) < 2:
            return self.outputs(X, decoder)
        expected = self.path_scores(sample := X[:SAMPLE])
        shared = self._shared = self._shared or Shared(Predictor(self.trainer, self.program))
        cuts = [share * len(X) // shares for share in range(shares + 1)]
        arguments = [(sample, X[cuts[share] : cuts[share + 1]], decoder, cuts[share]) for share in range(shares)]
        with pool(n_jobs) as workers:
            scores, outputs = zip(*shared.map(_answer, arguments, workers), strict=True)
        if np.allclose(scores, expected, rtol=1e-3, atol=1e-3):
            return list(chain.from_iterable(outputs))
        warn_of_other_code()
        self._shared = None
        return self.outputs(X, decoder)

    def path_scores(self, X: list[Any]) -> list[float]:
        """The score of each item's greedy path, which changes with any of its features."""
        examples, setup, decoder = self.trainer.task.examples, self.trainer.setup, BeamSearch(1)
        graphs = (Graph(self.program, examples(x, None, setup, item), item) for item, x in enumerate(copied(X)))
        return [next(decoder.paths(graph))[0] for graph in graphs]

    def graph(self, x: Any, item: int = 0, y: Any = None) -> Graph:
        audited = audit.is_due(next(self._searched), self._random)
        return Graph(self.program, self.trainer.task.examples(x, y, self.trainer.setup, item), item, audited)

    @cached_property
    def _chain(self) -> Chain | None:
        return chain_of(self.program)

    def _along_chain(self, chain: Chain, x: Any, item: int) -> Any:
        """An audit reads the whole graph too, to check the promise off the best path."""
        output = chain.best(examples := self.trainer.task.examples(x, None, self.trainer.setup, item), item)
        is_due = audit.is_due(next(self._searched), self._random) and len(examples) * self._edges < AUDITED_EDGES
        if is_due and output != EXACT.best(Graph(self.program, examples, item)):
            raise TaskError(f"item {item}: {BROKEN}")
        return output

    @cached_property
    def _edges(self) -> int:
        return int(self.program.classifiers.n_actions**2)


def _restored(*arguments: Any) -> Predictor:
    trainer = Trainer.restore(*arguments)
    return Predictor(trainer, trainer.averaged())


def _answer(predictor: Predictor, arguments: Any) -> tuple[list[float], list[Any]]:
    sample, *share = arguments
    return predictor.path_scores(sample), predictor.outputs(*share)
