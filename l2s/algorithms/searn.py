"""SEARN (Daumé III, Langford and Marcu, 2009)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from l2s._util.validation import require_number
from l2s.algorithms.base import Epoch, State
from l2s.algorithms.families.deviations import Deviations
from l2s.graph.policies import REFERENCE, Earlier, Mixture, Policy
from l2s.learners.classifiers import Classifiers


@dataclass(frozen=True)
class Searn(Deviations):
    """Roll in and out with a mixture that starts as the reference, and takes in each epoch's classifier."""

    beta: float = 0.5
    """The newest classifier's share of the mixture. All older shares shrink to make room."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("beta", self.beta, 0.01, 1)

    def end_epoch(self, state: State, snapshot: Callable[[], Classifiers]) -> None:
        # Classifiers older than this hold under 1% of the mixture between them.
        memory = 1 if self.beta == 1 else math.ceil(math.log(0.01) / math.log(1 - self.beta))
        state.policies = [*state.policies, snapshot()][-memory:]

    def rollin_policy(self, epoch: Epoch) -> Policy:
        if not epoch.state.policies:
            return REFERENCE
        policies: list[Policy] = [Earlier(classifiers) for classifiers in reversed(epoch.state.policies)]
        shares = [self.beta * (1 - self.beta) ** age for age in range(len(policies))]
        shares.append((1 - self.beta) ** epoch.number)
        return Mixture([*policies, REFERENCE], shares, epoch.random.getrandbits(64))

    def rollout_policies(self, epoch: Epoch, count: int) -> list[Policy]:
        return [self.rollin_policy(epoch)] * count
