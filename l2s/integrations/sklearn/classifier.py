"""`CostSensitiveClassifier`: scikit-learn's conventions around the linear learner."""

from collections.abc import Mapping
from numbers import Number
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import unique_labels

from l2s._util import limits
from l2s._util.validation import require_integer
from l2s.errors import L2SError
from l2s.features.matrix import Matrix
from l2s.integrations.sklearn.conventions import matrix_of, undoing
from l2s.integrations.sklearn.engine import Engine, Supervision
from l2s.integrations.sklearn.targets import is_one_hot, numbers, require_costs, target
from l2s.learners import Linear


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator):
    """An online linear classifier that seeks the class of least expected cost.

    `y` holds a label for each row, or a cost for each row and class. With labels, `class_costs[i][j]` may give
    the cost of predicting `classes_[j]` for `classes_[i]`, or be a dict of dicts by the classes themselves. By
    default `epochs` is 5, and more for a small sample. The other settings are those of `l2s.Linear`.
    """

    _knows_costs = False  # it was trained on a matrix of costs, so a few later rows that look like labels are costs too

    def __init__(
        self,
        *,
        epochs: int | None = None,
        class_costs: Any = None,
        loss: Any = Linear.loss,
        rate: float = Linear.rate,
        margin: float = Linear.margin,
        damping: float = Linear.damping,
        dropout: float = Linear.dropout,
        random_state: Any = 0,
    ) -> None:
        self.epochs, self.class_costs, self.random_state = epochs, class_costs, random_state
        self.loss, self.rate, self.margin, self.damping, self.dropout = loss, rate, margin, damping, dropout

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train from scratch. The order of the rows does not matter."""
        if self.epochs is not None:
            require_integer("epochs", self.epochs, 1)
        with undoing(self):
            matrix, y = matrix_of(self, X, reset=True), target(y)
            self._knows_costs = False
            classes = np.arange(y.shape[1]) if y.ndim == 2 else self._named_classes(y)
            engine, supervision = self._new_engine(classes), self._supervision(matrix, y, classes, sample_weight)
            if not supervision.weights.any():
                raise L2SError("there is nothing to learn from: every sample weight is zero")
            engine.fit(matrix, supervision, self.epochs, check_random_state(self.random_state))
            self.classes_, self.engine_, self._knows_costs = classes, engine, y.ndim == 2
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over the rows, in their order. With labels, the first call must name all the `classes`."""
        first = not hasattr(self, "engine_")
        with undoing(self):
            matrix, y = matrix_of(self, X, reset=first), target(y)
            if classes is None and first and y.ndim == 1:
                raise L2SError("the first call of partial_fit needs `classes`, since a batch may lack some")
            known = self.classes_ if not first else np.arange(y.shape[1]) if classes is None else unique_labels(classes)
            if classes is not None and not np.array_equal(known, unique_labels(classes)):
                raise L2SError(f"`classes` is {classes!r:.60}, but was {known!r:.60}")
            supervision = self._supervision(matrix, y, known, sample_weight)
            if first:
                self.classes_, self.engine_, self._knows_costs = known, self._new_engine(known), y.ndim == 2
            self.engine_.partial_fit(matrix, supervision)
        return self

    def predict(self, X: Any) -> Any:
        """Each row's class of highest score."""
        best = self._best(matrix_of(self, X, reset=False))
        return self.classes_[best]

    def decision_function(self, X: Any) -> Any:
        """Each class's score or, for two classes, the second's lead over the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_log_proba(self, X: Any) -> Any:
        scores = self._scores(X)
        return self.engine_.calibration.log_probabilities(scores)

    def predict_proba(self, X: Any) -> Any:
        """The softmax of the scores, at a temperature that was fitted on rows before they were learned from."""
        return np.exp(self.predict_log_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy or, where there are costs, minus the mean cost."""
        if (y := target(y)).ndim == 1 and self.class_costs is None:
            return float(super().score(X, y, _weights(sample_weight, len(y))))
        matrix = matrix_of(self, X, reset=False)
        supervision = self._supervision(matrix, y, self.classes_, sample_weight)
        return -float(np.average(supervision.costs[supervision.index, self._best(matrix)], weights=supervision.weights))

    def _scores(self, X: Any) -> Any:
        matrix = matrix_of(self, X, reset=False)
        with self.engine_.scoring() as scores:
            return scores.all(matrix).astype(float)

    def _best(self, matrix: Matrix) -> Any:
        with self.engine_.scoring() as scores:
            return scores.best(matrix)

    def _new_engine(self, classes: Any) -> Engine:
        require_integer("the number of classes", len(classes), 1, limits.ACTIONS)
        settings = Linear(self.loss, self.rate, self.margin, self.damping, self.dropout)
        return Engine(settings, len(classes), self.n_features_in_)

    def _supervision(self, matrix: Matrix, y: Any, classes: Any, sample_weight: Any) -> Supervision:
        weights = _weights(sample_weight, len(y))
        check_consistent_length(range(matrix.height), y, weights)
        if weights.ndim != 1 or weights.min() < 0:
            raise L2SError("sample_weight must hold one number for each row, and none may be negative")
        if y.ndim == 2:
            if y.shape[1] != len(classes) or self.class_costs is not None:
                raise L2SError(f"y needs a cost for each of the {len(classes)} classes, and then no `class_costs`")
            if not self._knows_costs or (y.shape[1] > 2 and is_one_hot(y)):
                require_costs(y)
            return Supervision(y.argmin(axis=1), np.arange(len(y)), y, weights)
        index = np.searchsorted(classes, y).clip(max=len(classes) - 1)
        if (unknown := classes[index] != y).any():
            raise L2SError(f"y holds {y[unknown].tolist()[0]!r}, which is not among the classes")
        return Supervision(index, index, None if self.class_costs is None else self._table(classes), weights)

    def _named_classes(self, y: Any) -> Any:
        return unique_labels(list(self.class_costs) if isinstance(self.class_costs, Mapping) else y)

    def _table(self, classes: Any) -> Any:
        rows = self.class_costs
        if isinstance(rows, Mapping):
            try:
                rows = [[rows[true][predicted] for predicted in classes.tolist()] for true in classes.tolist()]
            except LookupError as error:
                raise L2SError(f"class_costs needs a cost for each pair of classes, but lacks {error}") from None
        if (costs := numbers(rows, "class_costs")).shape != (len(classes),) * 2:
            raise L2SError(
                f"class_costs has the shape {costs.shape}, but there are {len(classes)} classes; if y may lack some, "
                "as a fold may, name them: {true class: {predicted class: cost}}"
            )
        return costs


def _weights(given: Any, count: int) -> Any:
    given = 1 if given is None else given
    return numbers(np.full(count, given) if isinstance(given, Number) else given, "sample_weight")
