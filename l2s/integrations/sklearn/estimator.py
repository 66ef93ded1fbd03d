"""`TaskEstimator`: any task as a scikit-learn estimator."""

import math
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from l2s.errors import L2SError
from l2s.integrations.sklearn.conventions import jobs_of, seed_of
from l2s.integrations.sklearn.nesting import Nesting, Outputs
from l2s.model import Model
from l2s.task import Task


class TaskEstimator(Nesting):
    """The arguments are those of `l2s.Model`, which is `model_` once fitted.

    `score` is the task's metric named `metric` or, by default, minus the mean loss.
    """

    extra: Any = None

    def __init__(
        self,
        task: Task,
        *,
        algorithm: Any = None,
        epochs: int | None = None,
        beam: Any = None,
        learner: Any = None,
        encoder: Any = None,
        extra: Any = None,
        metric: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.task, self.algorithm, self.epochs, self.beam, self.learner = task, algorithm, epochs, beam, learner
        self.encoder, self.extra, self.metric = encoder, extra, metric
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any = None, dev: Any = None) -> Self:
        self.model_ = self._new_model().fit(X, y, dev)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        self.model_ = (self.model_ if hasattr(self, "model_") else self._new_model()).partial_fit(X, y)
        return self

    def predict(self, X: Any) -> list[Any]:
        check_is_fitted(self)
        return Outputs(self.model_.predict(X))

    def score(self, X: Any, y: Any = None) -> float:
        check_is_fitted(self)
        scores = self.model_.evaluate(X, y)
        numbers = {
            name: each for name, each in scores.items() if isinstance(each, float | int) and not math.isnan(each)
        }
        if (name := self.metric or "loss") not in numbers:
            raise L2SError(f"the task has no score {name!r}; set `metric` to one of {', '.join(numbers)}")
        return -numbers[name] if name == "loss" else numbers[name]

    def _new_model(self) -> Model:
        settings = self.algorithm, self.epochs, seed_of(self.random_state), jobs_of(self.n_jobs)
        named = {name: getattr(self, name) for name in ("learner", "beam", "encoder", "extra")}
        return Model(self.task, *settings, progress=False, **named)
