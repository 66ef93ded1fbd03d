"""A smaller copy of a model: its least useful weights dropped, and the others rounded."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self

import numpy as np

from l2s._util.validation import require_number
from l2s.errors import L2SError

BARS = (0.0, *(2.0 ** (np.arange(-176, 81) / 16)))  # on a feature's salience
FAINT = 1 / 8  # of the bar: a single weight that is dropped too
KEPT_BITS = 3  # of a weight's mantissa
METRICS = ("f1", "las", "accuracy", "conll_f1", "relation_f1", "token_f1", "loss")


class Shrinkable(Protocol):
    """What is needed of a `Model`."""

    task: Any
    learner: Any

    def state(self, resumable: bool) -> dict[str, Any]: ...
    def evaluate(self, X: Any, y: Any) -> dict[str, Any]: ...
    def size(self) -> int: ...
    @classmethod
    def restore(cls, task: Any, state: dict[str, Any], *, learner: Any) -> Self: ...


def shrunk[M: Shrinkable](model: M, megabytes: float | None, dev: Any, tolerance: float) -> M:
    if (megabytes is None) == (dev is None):
        raise L2SError("give either the size to shrink to, or dev data on which to lose no more than the tolerance")
    if not model.learner.is_portable:
        raise L2SError("only a model of the linear learner can be shrunk")
    at = _Copies(model)
    if megabytes is not None:
        require_number("megabytes", megabytes, 1e-6, 1e9)
        if (least := at(len(BARS) - 1).size() / 1e6) > megabytes:
            raise L2SError(f"the model takes {least:.3g} MB with hardly a weight left, so it cannot fit {megabytes:g}")
        return at(_first(lambda level: at(level).size() <= 1e6 * megabytes))
    require_number("tolerance", tolerance, 0, 1e9)
    if not (isinstance(dev, tuple | list) and len(dev) == 2):
        raise L2SError("dev must be a pair (X, y); y is None if the items carry their own labels")
    data = [side if side is None or iter(side) is not side else list(side) for side in dev]
    bar = quality(model.evaluate(*data)) - tolerance
    level = _first(lambda level: not quality(at(level).evaluate(*data)) >= bar) - 1
    if level < 0:
        raise L2SError("rounding the weights alone loses more than the tolerance on dev; allow more")
    return at(level)


def metric(scores: Mapping[str, Any]) -> str:
    return next(name for name in METRICS if name in scores)


def quality(scores: Mapping[str, Any]) -> float:
    return float(-scores["loss"] if (name := metric(scores)) == "loss" else scores[name])


def _first(holds: Callable[[int], bool]) -> int:
    """The first level at which it holds, by bisection."""
    return bisect_left(range(len(BARS)), True, key=holds)


class _Copies[M: Shrinkable]:
    """A model at each level, with the models within it."""

    def __init__(self, model: M) -> None:
        self._model, self._states = model, dict[int, Any]()

    def __call__(self, level: int) -> M:
        copy: M = self._within(self._model, BARS[level])
        return copy

    def _within(self, value: Any, bar: float) -> Any:
        if isinstance(value, type(self._model)):
            state = self._states.get(id(value)) or self._states.setdefault(id(value), value.state(False))
            return value.restore(value.task, self._within(state, bar), learner=value.learner)
        if type(value) is dict and value.keys() >= {"keys", "counts", "actions", "entries"}:
            return pruned(value, bar)
        if type(value) is dict:
            return {key: self._within(each, bar) for key, each in value.items()}
        return type(value)([self._within(each, bar) for each in value]) if type(value) in (list, tuple) else value


def pruned(rows: dict[str, Any], bar: float) -> dict[str, Any]:
    """A feature's salience is the length of its row, times the fourth root of its squared gradients."""
    owners, weights = np.repeat(np.arange(len(rows["keys"])), rows["counts"]), rows["entries"][0]
    scales = np.where(rows["scales"] > 0, rows["scales"], 1) if "scales" in rows else 1
    lengths = np.sqrt(np.bincount(owners, weights.astype(float) ** 2, len(rows["keys"])))
    worth = scales * 2.0 ** ((rows.get("evidence", np.full(len(lengths), 128)) - 128.0) / 4)
    is_kept = (lengths * worth >= bar)[owners] & (abs(weights) * worth[owners] >= FAINT * bar)
    counts = np.bincount(owners[is_kept], minlength=len(lengths))
    by_row = {name: each[counts > 0] for name, each in rows.items() if name not in ("actions", "entries")}
    fractions, exponents = np.frexp(weights[is_kept])
    rounded = np.ldexp(np.round(fractions * 2 ** (KEPT_BITS + 1)), exponents - KEPT_BITS - 1).astype(np.float32)
    counts = counts[counts > 0].astype(np.uint16)
    return by_row | {"counts": counts, "actions": rows["actions"][is_kept], "entries": rounded[None]}
