"""How much rolling out is affordable where states do not merge, and each deviation costs a run to the end."""

from collections.abc import Mapping

from l2s.graph.policies import REFERENCE, Policy
from l2s.graph.rollin import RollIn

CHECK_POINTS = 100
"""The most steps of an episode at which `l2s.check` deviates."""

TRACE_STEPS = 2_000_000
"""The steps that one trace may run. The decisions that are left then have no costs."""

AUDIT_STEPS = 4_000
"""The steps that the audit of one item may run again."""


def dear_steps(path: RollIn, policies: Mapping[int, Policy]) -> list[int]:
    """The steps whose roll-outs neither merge, nor have the task's `costs` to stand in for them."""
    nodes = path.nodes
    return [
        step
        for step, policy in policies.items()
        if not nodes[step].merges and (nodes[step].costs is None or policy is not REFERENCE)
    ]
