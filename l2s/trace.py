"""A look inside one prediction: each step's scores, and what each action would have cost."""

from dataclasses import dataclass
from random import Random
from typing import Any

from l2s.algorithms import LOLS
from l2s.algorithms.base import Epoch, PolicyName
from l2s.search.audit import check_merges
from l2s.search.graph import Graph
from l2s.search.policies import LEARNED
from l2s.search.rollouts import roll_out
from l2s.search.walks import Path


@dataclass(frozen=True)
class Step:
    """One decision of the learned policy."""

    action: Any
    scores: dict[Any, float]
    costs: dict[Any, float]
    """Each allowed action's final loss, less the least of them. Empty if there were no labels."""


def trace(graph: Graph, rollout: PolicyName, seed: int) -> list[Step]:
    """The learned roll-in, with every action rolled out."""
    path = Path(graph, LEARNED, with_costs=True)
    policies = dict(enumerate(LOLS(rollout=rollout).rollout_policies(Epoch(0, Random(seed)), len(path.nodes))))
    costs = roll_out(graph, path, policies)
    check_merges(graph, path, policies)
    return steps_of(path, costs)


def steps_of(path: Path, costs: dict[int, list[float]]) -> list[Step]:
    steps = []
    for node, option in zip(path.nodes, path.options, strict=True):
        actions = [node.action(each) for each in range(node.size)]
        found = costs.get(node.step, [])
        least = min(found, default=0)
        regrets = {action: cost - least for action, cost in zip(actions, found, strict=False)}
        steps.append(Step(actions[option], dict(zip(actions, node.option_scores(), strict=True)), regrets))
    return steps
