"""Locally optimal learning to search (Chang, Krishnamurthy, Agarwal, Daumé III and Langford, 2015)."""

from dataclasses import dataclass

from l2s._util.validation import require_choice, require_number
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.deviations import Deviations
from l2s.algorithms.families.mixtures import POLICY_NAMES, PolicyName, mixture, reference_share
from l2s.graph.policies import LEARNED, REFERENCE, Policy


@dataclass(frozen=True)
class LOLS(Deviations):
    """Compete with both the reference and one's own deviations, so as to beat a poor reference."""

    rollin: PolicyName = "learned"
    """A mixed roll-in draws its policy at every step."""

    rollout: PolicyName = "mix"
    """A mixed roll-out draws its policy once per deviation point, for all of that point's actions."""

    beta: float = 0.5
    """The reference's share in a mix."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("rollin", self.rollin, POLICY_NAMES)
        require_choice("rollout", self.rollout, POLICY_NAMES)
        require_number("beta", self.beta, 0, 1)

    def rollin_policy(self, epoch: Epoch) -> Policy:
        return mixture(reference_share(self.rollin, self.beta), epoch.random)

    def rollout_policies(self, epoch: Epoch, count: int) -> list[Policy]:
        share = reference_share(self.rollout, self.beta)
        if share in (0, 1):
            return [mixture(share, epoch.random)] * count
        return [REFERENCE if epoch.random.random() < share else LEARNED for _ in range(count)]
