# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""How likely each label is on its own, by least squares."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from l2s.data import derived, fold_of, paired
from l2s.features import Example
from l2s.learners import Linear
from l2s.model import Model
from l2s.search import Search
from l2s.task import task

FOLDS = 5
RATES = (0.08, 0.2, 0.6)  # a low one regularises. The first fold picks among them.
EPOCHS, LEAST_VISITS = 8, 3_000  # a small sample gets more epochs
ANCHOR = ()  # an action that is always right, so that an item with no labels teaches too

Sets = Sequence[Collection[Any]]


class Ranking(NamedTuple):
    """Labels, the likeliest first, and their chances, which may stray beyond 0 and 1."""

    labels: list[Any]
    chances: list[float]


def prepare(x: Any, y: Collection[Any] | None) -> tuple[Example, Collection[Any] | None]:
    return x if type(x) is Example else Example(x), y


@task(prepare=prepare, history=0)
def relevance(search: Search, item: tuple[Example, Any]) -> Any:
    """One decision, in which each absent label is a mistake. So a label's score estimates its chance, less 1."""
    example, gold = item
    return search.predict(example, None if gold is None else {ANCHOR, *gold})


def ranking(model: Model, x: Any, size: int) -> Ranking:
    classifier = model.classifiers.multiclass(None)
    [scores], actions = classifier.scores([x]), list(classifier.actions or ())
    order = [place for place in np.negative(scores).argsort(kind="stable")[:size].tolist() if actions[place] != ANCHOR]
    return Ranking([actions[place] for place in order], [scores[place] + 1 for place in order])


def jackknifed(X: Sequence[Any], y: Sets, size: int) -> tuple[Model, list[Ranking]]:
    """A model of all the items, and each one's ranking by a model that never saw it."""
    count = len(X)
    epochs = max(EPOCHS, math.ceil(LEAST_VISITS / count))

    def fitted(fold: int, rate: float) -> Model:
        """Every model takes as many steps, so that their scores are alike."""
        learner = Linear("regression", rate, damping=100, dropout=0.1)
        rest = derived(X, partial(part, X, y, fold, False))
        if len({frozenset(each) for each in rest[1]}) < 2:  # too little is left to learn from
            rest = X, y
        passes = round(epochs * count / len(rest[0]))
        return Model(relevance, "exactimitation", passes, progress=False, learner=learner).fit(*rest)

    def guesses(fold: int, rate: float) -> list[Ranking]:
        model = fitted(fold, rate)
        return [ranking(model, x, size) for x, _ in part(X, y, fold, True)]

    trials = {rate: guesses(0, rate) for rate in RATES}
    held_out = [gold for _, gold in part(X, y, 0, True)]
    rate = min(RATES, key=lambda rate: sum(map(squared_error, trials[rate], held_out, strict=True)))
    folds = list(map(iter, [trials[rate], *(guesses(fold, rate) for fold in range(1, FOLDS))]))
    return fitted(-1, rate), [next(folds[fold_of(item, FOLDS)]) for item in range(count)]


def part(X: Sequence[Any], y: Sets, fold: int, is_inside: bool) -> Iterator[tuple[Any, Any]]:
    return (pair for item, pair in enumerate(paired(X, y)) if (fold_of(item, FOLDS) == fold) == is_inside)


def squared_error(guess: Ranking, gold: Collection[Any]) -> float:
    chances = dict.fromkeys(gold, 0.0) | dict(zip(*guess, strict=True))
    return sum([(min(1, max(0, chance)) - (label in gold)) ** 2 for label, chance in chances.items()])
