"""AggreVaTe (Ross and Bagnell, 2014)."""

from dataclasses import dataclass

from l2s.algorithms.families.mixtures import PolicyName
from l2s.algorithms.lols import LOLS


@dataclass(frozen=True)
class AggreVaTe(LOLS):
    """Let the learned policy drive, and learn what each action costs if the reference finishes the job."""

    rollout: PolicyName = "reference"
