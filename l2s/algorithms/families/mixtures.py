"""Policies between the reference and the learned one."""

from random import Random
from typing import Literal

from l2s.graph.policies import LEARNED, REFERENCE, Mixture, Policy

PolicyName = Literal["reference", "learned", "mix"]
POLICY_NAMES = ("reference", "learned", "mix")


def reference_share(name: PolicyName, beta: float) -> float:
    """How often the named policy follows the reference."""
    return {"reference": 1, "learned": 0, "mix": beta}[name]


def mixture(beta: float, random: Random) -> Policy:
    """At each step, the reference with probability `beta`, and else the learned policy."""
    if beta in (0, 1):
        return REFERENCE if beta else LEARNED
    return Mixture([REFERENCE, LEARNED], [beta, 1 - beta], random.getrandbits(64))
