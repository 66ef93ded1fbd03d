"""SEARN (Daumé III, Langford and Marcu, 2009)."""

import math
from dataclasses import dataclass

from l2s._util.validation import require_number
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.deviations import Deviations
from l2s.graph.policies import REFERENCE, Earlier, Mixture, Policy


@dataclass(frozen=True)
class Searn(Deviations):
    """Roll in and out with a mixture that starts as the reference, and takes in each epoch's classifier."""

    beta: float = 0.5
    """The newest classifier's share of the mixture. All older shares shrink to make room."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("beta", self.beta, 0.01, 1)

    @property
    def memory(self) -> int:
        # Classifiers older than this hold under 1% of the mixture between them.
        return 1 if self.beta == 1 else math.ceil(math.log(0.01) / math.log(1 - self.beta))

    def rollin_policy(self, epoch: Epoch) -> Policy:
        if not epoch.earlier:
            return REFERENCE
        policies: list[Policy] = [Earlier(classifiers) for classifiers in reversed(epoch.earlier)]
        shares = [self.beta * (1 - self.beta) ** age for age in range(len(policies))]
        shares.append((1 - self.beta) ** epoch.number)
        return Mixture([*policies, REFERENCE], shares, epoch.random.getrandbits(64))

    def rollout_policies(self, epoch: Epoch, count: int) -> list[Policy]:
        return [self.rollin_policy(epoch)] * count
