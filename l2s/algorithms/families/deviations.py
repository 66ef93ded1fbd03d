"""Learning from one-step deviations: the core of SEARN, AggreVaTe and LOLS."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from random import Random

from l2s._util.validation import require_integer, require_number
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.caching import Caching
from l2s.graph import Graph
from l2s.graph.audit import check_merges
from l2s.graph.policies import REFERENCE, Policy
from l2s.graph.record import Record
from l2s.graph.rollin import RollIn
from l2s.graph.rollouts import RollOuts

LEAST_CHANCE = 0.02
"""Of an active roll-out, however sure the learner is."""

MOST_IMPORTANCE = 2
"""Importance weights are clipped here: larger ones cost more in variance than they remove in bias."""


@dataclass(frozen=True, kw_only=True)
class Deviations(Caching):
    """Roll in; at each step, roll out every action to find its cost; learn from the costs."""

    horizon: int | None = None
    """After this many steps, a roll-out hands over to the reference."""

    steps: int | None = None
    """Roll out at most this many steps of an episode, drawn at random."""

    actions: int | None = None
    """Roll out about so many actions of a decision: the best-scoring, one at random, and the oracle's."""

    active: float | None = None
    """Roll out a step with probability exp(-lead / active), where `lead` is how sure the learner is there."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.active is not None:
            require_number("active", self.active, 1e-3, 1e3)
        if self.horizon is not None:
            require_integer("horizon", self.horizon, 0)
        if self.actions is not None:
            require_integer("actions", self.actions, 3)
        if self.steps is not None:
            require_integer("steps", self.steps, 1)

    @abstractmethod
    def rollin_policy(self, epoch: Epoch) -> Policy: ...

    @abstractmethod
    def rollout_policies(self, epoch: Epoch, count: int) -> list[Policy]:
        """A policy for each of an item's deviation points."""

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        graph = epoch.cache.take(graph, Graph) or graph
        path = RollIn(graph, self.rollin_policy(epoch), with_costs=True)
        steps = path.has_choice if self.active is None else doubtful(path, self.active, epoch.random)
        policies = dict(zip(steps, self.rollout_policies(epoch, len(steps)), strict=True))
        for step in epoch.random.sample(steps, max(0, len(steps) - self.steps)) if self.steps else ():
            del policies[step]
        with graph.program.classifiers.backbone.resting():
            shortlist = partial(leaders, self.actions, epoch.random) if self.actions else None
            rollouts = RollOuts(graph, path, policies, self.horizon, shortlist)
            if graph.audited:
                check_merges(graph, path, policies)
            trusted = self.active is not None and (path.total == 0 or RollIn(graph, REFERENCE).total == 0)
        if trusted:
            # One of the two is perfect on this item. Where both agree and the learner is sure, trust them.
            for step in path.has_choice:
                if step not in policies and path.nodes[step].lead():
                    path.nodes[step].imitate()
        rollouts.learn()
        epoch.cache.offer(graph, graph, self.megabytes)
        return path


def leaders(count: int, random: Random, node: Record) -> list[int] | None:
    """About so many options to roll out, or None for all."""
    return None if node.size <= count else list(dict.fromkeys([*node.leaders(count - 2), random.randrange(node.size)]))


def doubtful(path: RollIn, temperature: float, random: Random) -> list[int]:
    """Steps drawn by the learner's uncertainty, each weighted by the inverse of its chance."""
    steps = []
    for step in path.has_choice:
        node = path.nodes[step]
        chance = max(LEAST_CHANCE, math.exp(-node.lead() / temperature))
        if random.random() < chance:
            node.importance *= min(MOST_IMPORTANCE, 1 / chance)
            steps.append(step)
    return steps
