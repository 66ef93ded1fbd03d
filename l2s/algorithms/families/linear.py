"""What the algorithms that score a trellis share."""

from dataclasses import dataclass
from typing import ClassVar

from l2s.algorithms.families.caching import Caching
from l2s.errors import L2SError
from l2s.graph import Graph
from l2s.learners import Linear
from l2s.learners.backbone import Settings


@dataclass(frozen=True, kw_only=True)
class LinearOnly(Caching):
    """It scores the same features under several sets of weights or longer histories, in one process."""

    mixes: ClassVar[bool] = False

    def require_learner(self, learner: Settings) -> None:
        if not isinstance(learner, Linear):
            raise L2SError(f"{type(self).__name__} trains only the linear learner; try a beam trainer")


def fold_of(graph: Graph, folds: int) -> int:
    """An item's fold, which is the same in every epoch. No short period in the data's order shows in it."""
    return int(graph.item * 0.6180339887498949 % 1 * folds)
