"""What scikit-learn's `X`, `random_state` and `n_jobs` mean to l2s."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from l2s.features.matrix import Matrix
from l2s.features.sparse import require_convertible

FAR = 1e4  # times its range: how far from 0 a column may lie


def seed_of(random_state: Any) -> Any:
    """A number is the seed. None and a `RandomState` give a new one each time."""
    return random_state if isinstance(random_state, Integral) else int(check_random_state(random_state).randint(2**31))


def jobs_of(n_jobs: int | None) -> int:
    """None is one, unless `joblib.parallel_config` says otherwise."""
    return int(joblib.effective_n_jobs(None)) if n_jobs is None else n_jobs


def matrix_of(estimator: BaseEstimator, X: Any, reset: bool) -> Matrix:
    """X, checked. With `reset`, the estimator learns what to expect of it."""
    if not reset:
        check_is_fitted(estimator, "classes_")
    require_convertible(X)
    # The native code looks at every value anyway.
    floats = [np.float64, np.float32]
    X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=floats, ensure_all_finite=False)
    if reset:
        estimator._origin = _origin(X)
    origin = getattr(estimator, "_origin", None)
    return Matrix(X if origin is None else np.asarray(X - origin))


@contextmanager
def undoing(estimator: BaseEstimator) -> Iterator[None]:
    """If the block fails, the estimator stays as it was. Checking X alone changes what it expects."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def _origin(X: Any) -> Any:
    """What to subtract from columns that vary too little for the learner's 32 bits, as times do; or None."""
    if not isinstance(X, np.ndarray) or not (abs(X[0]) > FAR).any():
        return None
    least = X.min(axis=0, keepdims=True).astype(float)
    is_far = abs(least) > FAR * (1 + X.max(axis=0) - least)
    return np.where(is_far, least, 0) if is_far.any() else None
