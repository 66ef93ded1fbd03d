"""Learned pruning of the candidates of `choose` (Ma and others, 2017)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from l2s._util.validation import require_integer
from l2s.composing.pipeline import dataset, fitted, outside
from l2s.composing.relay import Relay
from l2s.data import derived
from l2s.data.dataset import Dataset
from l2s.errors import L2SError, NothingToLearn
from l2s.learners.classifiers import Classifiers
from l2s.model import Model
from l2s.search import Search
from l2s.task import Setup, Task, require_task, task

MISLEADING = 0.3  # the weight of dropping a candidate that misleads the scorer, where keeping a good one has 1


def pruned(inner: Task, keep: int = 8, sensitive: bool = False) -> Task:
    """The same task, in which a learned pruner leaves each `choose` only `keep` candidates.

    The pruner learns to keep a good one and, if `sensitive`, to drop those that mislead a scorer of them all.
    """
    require_task(inner)
    require_integer("keep", keep, 1)
    if inner.constraints is not None:
        raise L2SError("constraints name candidates by their places, which pruning changes; leave out one of the two")
    pruning = Pruning(inner, keep, sensitive)

    def function(search: Search, examples: Any) -> Any:
        relay: Any = Shortlisting(search, search.setup)
        return inner.function(relay, examples)

    function.__module__, function.__name__ = inner.function.__module__, f"pruned_{inner.name}"
    function.__qualname__, function.__doc__ = function.__name__, inner.__doc__
    hooks: dict[str, Any] = {"setup": pruning.setup, "update": pruning.update, "prepare": pruning.prepare}
    if spelling := inner.spelling:
        hooks["spelling"] = lambda setup: spelling(setup["task"])
    return replace(inner, function=function, **hooks)


@dataclass(frozen=True)
class Pruning:
    inner: Task
    keep: int
    sensitive: bool

    def setup(self, X: Sequence[Any], y: Sequence[Any] | None) -> Setup:
        value, X, y = Setup.of(self.inner.setup and self.inner.setup(X, y), X, y)
        data = Dataset(X, y)
        scorers = self._pilots(value, data) if self.sensitive else [None]

        def runs() -> Iterator[tuple[Any, None]]:
            for item, (x, labels) in data.numbered():
                examples = self.inner.examples(x, labels, value, item)
                yield Run(self.inner, examples, value, scorers[item * len(scorers) // len(data.X)]), None

        model = None  # if no decision had both good candidates and bad ones
        with suppress(NothingToLearn):
            model = Model(pruner, progress=False).fit(derived(data.X, runs)[0])
        return Setup({"task": value, "pruner": model, "keep": self.keep}, X, y)

    def update(self, setup: dict[str, Any], X: Sequence[Any], y: Sequence[Any] | None) -> Setup:
        """The pruner learns to keep what is good in the item, so that the scorer will see it."""
        value, X, y = Setup.of(self.inner.update(setup["task"], X, y) if self.inner.update else setup["task"], X, y)
        runs = [Run(self.inner, self.inner.examples(x, labels, value), value, None) for x, labels in Dataset(X, y)]
        with suppress(NothingToLearn):
            setup = setup | {"pruner": (setup["pruner"] or Model(pruner, progress=False)).partial_fit(runs)}
        return Setup(setup | {"task": value}, X, y)

    def prepare(self, x: Any, y: Any, setup: dict[str, Any]) -> Any:
        return self.inner.examples(x, y, setup["task"])

    def _pilots(self, value: Any, data: Dataset) -> list[Classifiers | None]:
        """For each half of the items, a scorer that has not seen it, and so errs as on new ones."""
        count = len(data.X)
        halves = range(middle := (count + 1) // 2), range(middle, count)
        pilot = replace(self.inner, setup=lambda X, y: value)
        models = [fitted(pilot, dataset(data, partial(outside, half, data))) for half in halves]
        return [None if model is None else model.classifiers for model in models]


class Shortlisting(Relay):
    """Its `choose` passes on what the pruner keeps."""

    def __init__(self, search: Search, setup: dict[str, Any]) -> None:
        super().__init__(search, setup["task"])
        self._keep, self._rankers = setup["keep"], setup["pruner"].classifiers if setup["pruner"] else Classifiers()

    def choose(
        self, candidates: Any, oracle: Any = None, *, costs: Any = None, sketches: Any = None, **options: Any
    ) -> int:
        candidates, ranker = _indexable(candidates), self._rankers.find_ranker(options.get("learner"))
        if ranker is None or len(candidates) <= self._keep:
            return self.search.choose(candidates, oracle, costs=costs, **options)
        kept = ranker.best(_sketches(candidates, sketches), self._keep)

        def kept_oracle() -> list[int] | None:
            good = _good(oracle)
            return [place for place, index in enumerate(kept) if index in good] or None

        def kept_costs() -> list[float] | None:
            given = _costs(costs)
            return None if given is None else [given[index] for index in kept]

        def shortlist() -> list[Any]:
            return [candidates[index] for index in kept]

        advice = None if oracle is None else kept_oracle
        return kept[self.search.choose(shortlist, advice, costs=None if costs is None else kept_costs, **options)]


class Teaching(Relay):
    """Its `choose` follows the reference, and on the way has a pruner rank the sketches."""

    def __init__(self, search: Search, setup: Any, scorers: Classifiers | None) -> None:
        super().__init__(search, setup)
        self._scorers = scorers

    def predict(self, features: Any, *arguments: Any, state: Any = None, **options: Any) -> Any:
        return self.search.predict((), *arguments, **options)

    def choose(self, candidates: Any, oracle: Any = None, *, costs: Any = None, **options: Any) -> int:
        candidates, learner = _indexable(candidates), options.get("learner")
        if not (good := _good(oracle)) and (given := _costs(costs)):
            good = {index for least in [min(given.values())] for index in given if given[index] == least}
        if not (good := {index for index in good if index in range(len(candidates))}):
            return 0
        sketches = _sketches(candidates, options.get("sketches"))
        ranked = [index for index, sketch in enumerate(sketches) if sketch is not None]

        def teach(better: list[int], worse: list[int], weight: float) -> None:
            if better and worse:
                shown = [sketches[index] for index in worse + better]
                self.search.choose(shown, range(len(worse), len(shown)), learner=learner, weight=weight)

        bad = [index for index in ranked if index not in good]
        teach([index for index in ranked if index in good], bad, 1)
        if scorer := self._scorers and self._scorers.find_ranker(learner):
            [scores] = scorer.scores([candidates])
            bar = max(scores[index] for index in good)
            harmless = sorted([index for index in bad if scores[index] < bar], key=scores.__getitem__)
            teach(harmless[-1:], [index for index in bad if scores[index] >= bar], MISLEADING)
        return min(good)


class Run:
    """One item of a task, as an item for its pruner."""

    __slots__ = ("function",)

    def __init__(self, inner: Task, examples: Any, setup: Any, scorers: Classifiers | None) -> None:
        self.function: Callable[..., Any] = lambda search: inner(Teaching(search, setup, scorers), examples)  # type: ignore[arg-type]


@task(history=0, defaults={"algorithm": "exactimitation", "epochs": 2})
def pruner(search: Search, run: Run) -> None:
    run.function(search)


def _indexable(candidates: Any) -> Any:
    candidates = candidates() if callable(candidates) else candidates
    return candidates if hasattr(candidates, "__getitem__") or not np.iterable(candidates) else list(candidates)


def _sketches(candidates: Sequence[Any], sketches: Any) -> Sequence[Any]:
    found: Sequence[Any] = candidates if sketches is None else _indexable(sketches)
    if len(found) != len(candidates):
        raise L2SError(f"there are {len(candidates)} candidates but {len(found)} sketches; give one for each")
    return found


def _good(oracle: Any) -> set[int]:
    oracle = oracle() if callable(oracle) else oracle
    return set() if oracle is None else set(oracle) if hasattr(oracle, "__iter__") else {oracle}


def _costs(costs: Any) -> Mapping[int, float] | None:
    costs = costs() if callable(costs) else costs
    return costs if costs is None or isinstance(costs, Mapping) else dict(enumerate(costs))
