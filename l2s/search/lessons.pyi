from collections.abc import Sequence
from typing import Any

from l2s.features.example import Example
from l2s.learners.classifiers import Classifiers

def teach(
    classifiers: Classifiers,
    learner: Any,
    actions: Sequence[Any] | None,
    features: list[Example],
    context: list[int],
    costs: Sequence[float],
    weight: float,
) -> None: ...
