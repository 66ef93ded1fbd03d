from typing import final

from l2s.learners.linear.weights import Weights

@final
class Gradient:
    def __new__(cls, weights: Weights) -> Gradient: ...
