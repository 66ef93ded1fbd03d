"""Reading a classifier's `y`: labels or costs, and never a matrix of labels as costs."""

from typing import Any

import numpy as np
from scipy.special import logsumexp
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from l2s._util import limits
from l2s.errors import L2SError

ROUNDING = 0.02
"""How far from 1 the sum of a row's probabilities may be."""


def target(y: Any) -> Any:
    """A vector of labels, or a matrix of numbers."""
    if y is None:
        raise L2SError("the classifier requires y to be passed, but the target y is None")
    y = check_array(y, dtype=None, ensure_2d=False, input_name="y")
    if y.ndim == 1 or y.shape[1] == 1:
        check_classification_targets(y := column_or_1d(y, warn=True))
        return y
    return numbers(y, "y")


def numbers(values: Any, name: str) -> Any:
    array = check_array(values, dtype=np.float64, order="C", ensure_2d=False, input_name=name)
    if np.abs(array).max() > limits.VALUE:
        raise L2SError(f"{name} must be within ±{limits.VALUE:g}")
    return array


def require_costs(y: Any) -> None:
    """Refuse a matrix whose highest entries may well be the right classes: as costs they would be the worst."""
    low, high = y.min(), y.max()
    lows = (y == low).sum(axis=1)
    # 0 and 1, smoothed or not, or -1 and 1
    marked = low < high and ((y == low) | (y == high)).all() and (np.isclose(low + high, 1) or -low == high == 1)
    if marked and (lows == y.shape[1] - 1).all():
        kind, cure = "one-hot labels", "pass y.argmax(axis=1)"
    elif (low >= 0 and _near(y.sum(axis=1), 1)) or (high <= 0 and _near(logsumexp(y, axis=1), 0)):
        kind, cure = "probabilities", "pass y.argmax(axis=1), or -2 * y as costs"
    elif marked and not (lows == 1).all():
        kind, cure = "a multi-label indicator", "use MultiLabelClassifier"
    else:
        return
    raise L2SError(f"y looks like {kind}, but a matrix is read as costs; {cure}. If it does hold costs, pass 2 * y")


def is_one_hot(y: Any) -> bool:
    return bool((y.sum(axis=1) == 1).all() and np.isin(y, (0, 1)).all())


def _near(values: Any, wanted: float) -> bool:
    return bool(np.abs(values - wanted).max() <= ROUNDING)
