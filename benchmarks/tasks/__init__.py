"""The tasks of defaults.py. Each module's `problem()` returns a task with its data and its score."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

import l2s


@dataclass(frozen=True)
class Problem:
    title: str
    task: l2s.Task
    train: tuple  # the arguments of fit
    score: Callable[[l2s.Model], float]
    skip: str | None = None  # a trainer that cannot run, or would take too long
    epochs: int | None = None
    digits: int = 3


def mean_of(metric, X, y):
    """A score: the mean of metric(gold, output)."""
    return lambda model: fmean(map(metric, y, model.predict(X), strict=True))


def mean_loss(*test):
    return lambda model: model.evaluate(*test)["loss"]


def accuracy(X, y):
    """A score: the share of right labels, over all sequences."""
    return lambda model: l2s.metrics.tag_scores(y, model.predict(X))["accuracy"]
