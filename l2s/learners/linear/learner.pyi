from typing import Any, final

from l2s.learners.interface import Learner, Scorer
from l2s.learners.linear.weights import Weights

@final
class LinearScorer(Scorer):
    def __new__(cls, weights: Weights) -> LinearScorer: ...

@final
class LinearLearner(Learner):
    def __new__(
        cls, settings: Any, weights: Weights, unit: tuple[Any, int] = ..., adds_candidates: bool = False
    ) -> LinearLearner: ...
