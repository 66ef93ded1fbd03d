"""What scikit-learn's `random_state` and `n_jobs` mean to a `Model`."""

from numbers import Integral
from typing import Any

import joblib
from sklearn.utils import check_random_state


def seed_of(random_state: Any) -> Any:
    """A number is the seed. None and a `RandomState` give a new one each time."""
    return random_state if isinstance(random_state, Integral) else int(check_random_state(random_state).randint(2**31))


def jobs_of(n_jobs: int | None) -> int:
    """None is one, unless `joblib.parallel_config` says otherwise."""
    return int(joblib.effective_n_jobs(None)) if n_jobs is None else n_jobs
