"""The linear learner on checked matrices: in which order rows are learned, and who may use it when."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from l2s.features.matrix import Matrix
from l2s.integrations.sklearn.calibration import SAMPLE, Calibration
from l2s.learners import Linear
from l2s.learners.linear import batch
from l2s.learners.unit import Unit

EPOCHS = 5
LEAST_VISITS = 20_000  # by default a small sample gets more epochs, up to this many visits in all
LEAST_CLASS_VISITS, MOST_VISITS = 1_500, 1_500_000  # so does one with a rare class, within the second
MOST_EPOCHS = 100


class Supervision(NamedTuple):
    """What each row of a matrix teaches."""

    right: Any  # by row: its action of least cost
    index: Any  # by row: its place in `costs`
    costs: Any  # None if every wrong action costs 1
    weights: Any  # by row


class Engine:
    """A learner with `size` actions, for matrices of `width` columns."""

    def __init__(self, settings: Linear, size: int, width: int, state: Any = None, packed: bool = False) -> None:
        self.settings, self.size, self.width, self.calibration = settings, size, width, Calibration()
        self._learner, self._lock = settings.build(state), threading.Lock()
        self._live = batch.Scores(self._learner.averaged(), size)
        self._packed = self._pack() if packed else None  # a copy, which needs no lock
        self._usual_weight = Unit()

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            arguments = self.settings, self.size, self.width, self._learner.state(True), self._packed is not None
        return Engine, arguments, {"calibration": self.calibration, "_usual_weight": self._usual_weight}

    def fit(self, matrix: Matrix, supervision: Supervision, epochs: int | None, random: Any) -> None:
        """Learn in an order that depends on the rows' content, so that a weight of 2 is the same as a row twice."""
        rows, totals = _distinct(matrix, supervision)
        # A heavy row is visited many times, since one long step teaches less than several short ones.
        unit = max(np.median(totals), totals.sum() / (8 * len(rows)))
        counts = np.ceil(totals / unit).astype(np.intp)
        weights, places = totals / unit / counts, np.repeat(np.arange(len(rows)), counts)
        epochs = epochs or _default_epochs(supervision.right[rows[places]])
        # Some rows sit out the first epochs, to calibrate on. A row that recurs is no less typical once learned.
        held = random.permutation(len(rows))[: min(SAMPLE, len(rows) // 5)]
        early = places[~np.isin(places, held[totals[held] <= unit])]
        for epoch in range(epochs):
            order = random.permutation(early if epoch < epochs // 2 else places)
            if epoch == epochs // 2 and epoch:
                self._calibrate(matrix, supervision, rows[held], totals[held])
            self._learn(matrix, supervision, rows[order], weights[order])
        self._packed = self._pack()
        self._usual_weight.observe(supervision.weights)

    def partial_fit(self, matrix: Matrix, supervision: Supervision) -> None:
        """One pass over the rows as they come."""
        rows = np.flatnonzero(supervision.weights)
        cut = len(rows) - min(SAMPLE, math.ceil(len(rows) / 5))
        with self._lock:
            self._packed = None
            self._learner.go_online()
            self._usual_weight.observe(supervision.weights)
            weights = supervision.weights[rows] * self._usual_weight.inverse
            self._learn(matrix, supervision, rows[:cut], weights[:cut])
            self._calibrate(matrix, supervision, rows[cut:], weights[cut:])
            self._learn(matrix, supervision, rows[cut:], weights[cut:])

    @contextmanager
    def scoring(self) -> Iterator[batch.Scores]:
        packed = self._packed
        with self._lock if packed is None else nullcontext():
            yield packed or self._live

    def _pack(self) -> batch.Scores | None:
        arguments = self._learner.averaged(), self.size, self.width
        return batch.PackedScores(*arguments) if batch.PackedScores.fits(*arguments) else None

    def _learn(self, matrix: Matrix, supervision: Supervision, rows: Any, weights: Any) -> None:
        batch.learn(self._learner, matrix, rows, weights, supervision.index, supervision.costs, self.size)

    def _calibrate(self, matrix: Matrix, supervision: Supervision, rows: Any, weights: Any) -> None:
        self.calibration.add(self._live.all(matrix, rows), supervision.right[rows], weights)


def _default_epochs(right: Any) -> int:
    """`right` is the right action of each visit in one epoch."""
    counts = np.bincount(right)
    for_rare = min(LEAST_CLASS_VISITS / counts[counts > 0].min(), MOST_VISITS // len(right))
    return min(MOST_EPOCHS, math.ceil(max(EPOCHS, LEAST_VISITS / len(right), for_rare)))


def _distinct(matrix: Matrix, supervision: Supervision) -> tuple[Any, Any]:
    """One row for each content and lesson that has any weight, in the order of their hashes, and their weights."""
    taught = (
        supervision.index.astype(np.uint64)
        if supervision.costs is None
        else Matrix(supervision.costs).digests()[supervision.index]
    )
    rows = np.flatnonzero(supervision.weights)
    hashes = (matrix.digests() + taught * np.uint64(0x9E3779B97F4A7C15))[rows]
    order = np.argsort(hashes)
    starts = np.flatnonzero(np.append(True, np.diff(hashes[order]) != 0))
    return rows[order[starts]], np.add.reduceat(supervision.weights[rows[order]], starts)
