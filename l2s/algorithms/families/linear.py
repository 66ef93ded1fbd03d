"""What the algorithms that score a trellis share."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from l2s.algorithms.base import State
from l2s.algorithms.families.caching import Caching
from l2s.errors import L2SError
from l2s.learners import Linear
from l2s.learners.backbone import Settings


@dataclass(frozen=True, kw_only=True)
class LinearOnly(Caching):
    """It scores the same features under several sets of weights or longer histories, in one process."""

    mixes: ClassVar[bool] = False

    def require_learner(self, learner: Settings) -> None:
        if not isinstance(learner, Linear):
            raise L2SError(f"{type(self).__name__} trains only the linear learner; try a beam trainer")


def in_mistakes(losses: NDArray[np.float64], least: Any, state: State) -> NDArray[np.float64]:
    """Each loss over `least`, as a multiple of a usual mistake: the mean of the smallest excess that items have."""
    regrets: NDArray[np.float64] = np.where(
        losses - least > 1e-9 * abs(losses), losses - least, 0
    )  # equal ones, summed in another order
    if not regrets.any():
        return regrets
    total, count = state.get("gaps", (0.0, 0))
    total, count = state["gaps"] = total + float(regrets[regrets > 0].min()), count + 1
    return regrets * float(count / total)
