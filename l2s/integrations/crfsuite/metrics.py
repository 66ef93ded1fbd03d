"""scikit-learn's metrics, over the tokens of all sequences."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from l2s._util.extras import needing

with needing("sklearn"):
    from sklearn import metrics

type Sequences = Sequence[Sequence[Any]]


def flat_accuracy_score(y_true: Sequences, y_pred: Sequences) -> Any:
    return _flat(metrics.accuracy_score, y_true, y_pred)


def flat_precision_score(y_true: Sequences, y_pred: Sequences, **options: Any) -> Any:
    return _flat(metrics.precision_score, y_true, y_pred, **options)


def flat_recall_score(y_true: Sequences, y_pred: Sequences, **options: Any) -> Any:
    return _flat(metrics.recall_score, y_true, y_pred, **options)


def flat_f1_score(y_true: Sequences, y_pred: Sequences, **options: Any) -> Any:
    return _flat(metrics.f1_score, y_true, y_pred, **options)


def flat_fbeta_score(y_true: Sequences, y_pred: Sequences, beta: float, **options: Any) -> Any:
    return _flat(metrics.fbeta_score, y_true, y_pred, beta=beta, **options)


def flat_classification_report(y_true: Sequences, y_pred: Sequences, labels: Any = None, **options: Any) -> Any:
    return _flat(metrics.classification_report, y_true, y_pred, labels=labels, **options)


def sequence_accuracy_score(y_true: Sequences, y_pred: Sequences) -> float:
    """The share of sequences with no mistake."""
    return sum(list(one) == list(other) for one, other in zip(y_true, y_pred, strict=True)) / max(1, len(y_true))


def _flat(metric: Callable[..., Any], *sides: Sequences, **options: Any) -> Any:
    return metric(*(list(chain.from_iterable(each)) for each in sides), **options)
