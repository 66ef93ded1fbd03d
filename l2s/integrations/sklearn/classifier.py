"""`CostSensitiveClassifier`: scikit-learn's conventions around the linear learner."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from l2s import limits
from l2s.errors import L2SError
from l2s.features.matrix import Matrix
from l2s.features.sparse import require_convertible
from l2s.integrations.sklearn.engine import Engine, Lessons
from l2s.learners import Linear
from l2s.validation import require_integer


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator):
    """An online linear classifier that seeks the class of least expected cost.

    `y` holds a label for each row, or a cost for each row and class. With labels, `class_costs[i][j]` may give
    the cost of predicting `classes_[j]` for `classes_[i]`. By default `epochs` is 5, and more for a small sample.
    The other settings are those of `l2s.Linear`.
    """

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
        matrix, y = self._matrix(X, reset=True), _target(y)
        classes = np.arange(y.shape[1]) if y.ndim == 2 else unique_labels(y)
        engine, lessons = self._new_engine(classes), self._lessons(matrix, y, classes, sample_weight)
        if not lessons.weights.any():
            raise L2SError("there is nothing to learn from: every sample weight is zero")
        engine.fit(matrix, lessons, self.epochs, check_random_state(self.random_state))
        self.classes_, self.engine_ = classes, engine
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over the rows, in their order. With labels, the first call must name all the `classes`."""
        first = not hasattr(self, "engine_")
        matrix, y = self._matrix(X, reset=first), _target(y)
        if classes is None and first and y.ndim == 1:
            raise L2SError("the first call of partial_fit needs `classes`, since a batch may lack some")
        known = self.classes_ if not first else np.arange(y.shape[1]) if classes is None else unique_labels(classes)
        if classes is not None and not np.array_equal(known, unique_labels(classes)):
            raise L2SError(f"`classes` is {classes!r:.60}, but was {known!r:.60}")
        lessons = self._lessons(matrix, y, known, sample_weight)
        if first:
            self.classes_, self.engine_ = known, self._new_engine(known)
        self.engine_.partial_fit(matrix, lessons)
        return self

    def predict(self, X: Any) -> Any:
        """Each row's class of highest score."""
        best = self._best(self._matrix(X, reset=False))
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
        if (y := _target(y)).ndim == 1 and self.class_costs is None:
            return float(super().score(X, y, sample_weight))
        matrix = self._matrix(X, reset=False)
        lessons = self._lessons(matrix, y, self.classes_, sample_weight)
        return -float(np.average(lessons.costs[lessons.index, self._best(matrix)], weights=lessons.weights))

    def _scores(self, X: Any) -> Any:
        matrix = self._matrix(X, reset=False)
        with self.engine_.scoring() as scores:
            return scores.all(matrix).astype(float)

    def _best(self, matrix: Matrix) -> Any:
        with self.engine_.scoring() as scores:
            return scores.best(matrix)

    def _matrix(self, X: Any, reset: bool) -> Matrix:
        if not reset:
            check_is_fitted(self, "engine_")
        require_convertible(X)
        # The native code looks at every value anyway.
        floats = [np.float64, np.float32]
        return Matrix(validate_data(self, X, reset=reset, accept_sparse="csr", dtype=floats, ensure_all_finite=False))

    def _new_engine(self, classes: Any) -> Engine:
        require_integer("the number of classes", len(classes), 1, limits.ACTIONS)
        settings = Linear(self.loss, self.rate, self.margin, self.damping, self.dropout)
        return Engine(settings, len(classes), self.n_features_in_)

    def _lessons(self, matrix: Matrix, y: Any, classes: Any, sample_weight: Any) -> Lessons:
        weights = np.ones(len(y)) if sample_weight is None else _numbers(sample_weight, "sample_weight")
        check_consistent_length(range(matrix.height), y, weights)
        if weights.ndim != 1 or weights.min() < 0:
            raise L2SError("sample_weight must hold one number for each row, and none may be negative")
        if y.ndim == 2:
            if y.shape[1] != len(classes) or self.class_costs is not None:
                raise L2SError(f"y needs a cost for each of the {len(classes)} classes, and then no `class_costs`")
            return Lessons(y.argmin(axis=1), np.arange(len(y)), y, weights)
        index = np.searchsorted(classes, y).clip(max=len(classes) - 1)
        if (unknown := classes[index] != y).any():
            raise L2SError(f"y holds {y[unknown].tolist()[0]!r}, which is not among the classes")
        costs = None if self.class_costs is None else _numbers(self.class_costs, "class_costs")
        if costs is not None and costs.shape != (len(classes),) * 2:
            raise L2SError(f"class_costs has the shape {costs.shape}, but there are {len(classes)} classes")
        return Lessons(index, index, costs, weights)


def _target(y: Any) -> Any:
    """A vector of labels, or a matrix of costs."""
    if y is None:
        raise L2SError("the classifier requires y to be passed, but the target y is None")
    y = check_array(y, dtype=None, ensure_2d=False, input_name="y")
    if y.ndim == 1 or y.shape[1] == 1:
        check_classification_targets(y := column_or_1d(y, warn=True))
        return y
    costs = _numbers(y, "y")
    if costs.shape[1] > 2 and (costs.sum(axis=1) == 1).all() and np.isin(costs, (0, 1)).all():
        raise L2SError("y looks like one-hot labels, but a matrix is read as costs; pass y.argmax(axis=1), or 1 - y")
    return costs


def _numbers(values: Any, name: str) -> Any:
    array = check_array(values, dtype=np.float64, order="C", ensure_2d=False, input_name=name)
    if np.abs(array).max() > limits.VALUE:
        raise L2SError(f"{name} must be within ±{limits.VALUE:g}")
    return array
