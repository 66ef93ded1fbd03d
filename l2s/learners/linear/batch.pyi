from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from l2s.features.matrix import Matrix
from l2s.learners.interface import Scorer
from l2s.learners.linear.learner import LinearLearner

def learn(
    learner: LinearLearner,
    matrix: Matrix,
    rows: NDArray[np.intp],
    weights: NDArray[np.float64],
    lessons: NDArray[np.intp],
    costs: NDArray[np.float64] | None,
    size: int,
) -> None: ...

@disjoint_base
class Scores:
    def __init__(self, scorer: Scorer, size: int) -> None: ...
    def all(self, matrix: Matrix, rows: NDArray[np.intp] | None = None) -> NDArray[np.float32]: ...
    def best(self, matrix: Matrix) -> NDArray[np.intp]: ...

@final
class PackedScores(Scores):
    def __init__(self, scorer: Scorer, size: int, width: int) -> None: ...
    @staticmethod
    def fits(scorer: Scorer, size: int, width: int) -> bool: ...
