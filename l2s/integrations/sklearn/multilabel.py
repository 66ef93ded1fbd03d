"""`MultiLabelClassifier`: sets of labels, trained on a loss over the whole set."""

from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length

from l2s._util.validation import require_choice
from l2s.algorithms import HCSearch
from l2s.errors import L2SError
from l2s.integrations.sklearn.classifier import CostSensitiveClassifier
from l2s.integrations.sklearn.conventions import matrix_of, seed_of, undoing
from l2s.integrations.sklearn.targets import target
from l2s.metrics import SET_LOSSES
from l2s.model import Model
from l2s.tasks import label_sets

METHODS = {"chain": None, "hcsearch": HCSearch("flip", alternatives=None, steps=4, order=0)}


class MultiLabelClassifier(ClassifierMixin, BaseEstimator):
    """`y` and the predictions are indicator matrices, with a column for each label.

    `method` is a "chain" that is trained on the loss, or flip-bit "hcsearch" from that chain's output.
    A vector for `y` is ordinary classification.
    """

    def __init__(
        self,
        loss: Literal["f1", "jaccard", "hamming", "exact"] = "f1",
        *,
        method: Literal["chain", "hcsearch"] = "chain",
        random_state: Any = 0,
    ) -> None:
        self.loss, self.method, self.random_state = loss, method, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        require_choice("method", self.method, METHODS)
        task = label_sets(self.loss)
        with undoing(self):
            matrix, y = matrix_of(self, X, reset=True), _target(y)
            check_consistent_length(range(matrix.height), y)
            self._shape, self._dtype, self._constant = y.shape[1:], y.dtype, None
            if y.ndim == 1 or y.shape[1] == 1:
                self.model_: Any = CostSensitiveClassifier(random_state=self.random_state).fit(X, y)
                self.classes_ = self.model_.classes_
                return self
            self.classes_, sets = np.arange(y.shape[1]), _sets(y)
            self.model_ = Model(task, METHODS[self.method], seed=seed_of(self.random_state), progress=False)
            if all(each == sets[0] for each in sets):
                self._constant = sets[0]
            else:
                self.model_.fit(matrix.examples(), sets)
        return self

    def predict(self, X: Any) -> Any:
        matrix = matrix_of(self, X, reset=False)
        if isinstance(self.model_, CostSensitiveClassifier):
            return self.model_.predict(X).reshape(-1, *self._shape)
        sets = self.model_.predict(matrix.examples()) if self._constant is None else [self._constant] * matrix.height
        flags = np.zeros((matrix.height, len(self.classes_)), self._dtype)
        for row, labels in zip(flags, sets, strict=True):
            row[labels] = 1
        return flags

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """1 less the mean loss. For Hamming loss, that is the share of entries that are right."""
        predicted, y = self.predict(X), _target(y)
        if y.shape != predicted.shape:
            raise L2SError(f"y has the shape {y.shape}, but the predictions have {predicted.shape}")
        if isinstance(self.model_, CostSensitiveClassifier):
            return float(self.model_.score(X, y.ravel(), sample_weight))
        pairs = zip(map(set, _sets(y)), _sets(predicted), strict=True)
        losses = [SET_LOSSES[self.loss](len(gold.intersection(found)), len(found), len(gold)) for gold, found in pairs]
        return 1 - float(np.average(losses, weights=sample_weight)) / (y.shape[1] if self.loss == "hamming" else 1)


def _target(y: Any) -> Any:
    """A vector or a column of labels, or an indicator matrix, which stays sparse if it is."""
    if y is None:
        return target(y)
    y = check_array(y, accept_sparse="csr", dtype=None, ensure_2d=False, input_name="y")
    if y.ndim == 1 or y.shape[1] == 1:
        return y.toarray() if sparse.issparse(y) else y
    if not np.isin(y.data if sparse.issparse(y) else y, (0, 1)).all():
        raise L2SError("y must be an indicator matrix of 0 and 1; make one with sklearn's MultiLabelBinarizer")
    return y


def _sets(y: Any) -> list[list[int]]:
    flags = sparse.csr_array(y != 0)
    return [each.tolist() for each in np.split(flags.indices, flags.indptr[1:-1])]
