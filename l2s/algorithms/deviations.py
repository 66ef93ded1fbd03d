"""Learning from one-step deviations: the core of SEARN, AggreVaTe and LOLS."""

from abc import abstractmethod
from dataclasses import dataclass

from l2s.algorithms.base import Algorithm, Epoch
from l2s.search.audit import check_merges
from l2s.search.graph import Graph
from l2s.search.policies import REFERENCE, Policy
from l2s.search.rollouts import roll_out
from l2s.search.walks import Path
from l2s.validation import require_integer

UNMERGED_STEPS = 100
"""By default, the most steps to roll out where states do not merge. Each costs a run per action."""


@dataclass(frozen=True, kw_only=True)
class Deviations(Algorithm):
    """Roll in; at each step, roll out every action to find its cost; learn from the costs."""

    horizon: int | None = None
    """After this many steps, a roll-out hands over to the reference."""

    steps: int | None = None
    """Roll out at most this many steps of an episode, drawn at random."""

    def __post_init__(self) -> None:
        if self.horizon is not None:
            require_integer("horizon", self.horizon, 0)
        if self.steps is not None:
            require_integer("steps", self.steps, 1)

    @abstractmethod
    def rollin_policy(self, epoch: Epoch) -> Policy: ...

    @abstractmethod
    def rollout_policies(self, epoch: Epoch, count: int) -> list[Policy]:
        """A policy for each of an item's deviation points."""

    def train(self, graph: Graph, epoch: Epoch) -> Path:
        path = Path(graph, self.rollin_policy(epoch), with_costs=True)
        steps = path.contested
        policies = dict(zip(steps, self.rollout_policies(epoch, len(steps)), strict=True))
        for step in self.skipped(path, policies, epoch):
            del policies[step]
        costs = roll_out(graph, path, policies, self.horizon)
        if graph.audited:
            check_merges(graph, path, policies)
        path.learn(costs)
        return path

    def skipped(self, path: Path, policies: dict[int, Policy], epoch: Epoch) -> list[int]:
        """The steps to leave out."""
        steps, limit = list(policies), self.steps or UNMERGED_STEPS
        if self.steps is None and len(steps) > limit:
            nodes = path.nodes
            steps = [
                step
                for step in steps
                if not nodes[step].merges and (nodes[step].costs is None or policies[step] is not REFERENCE)
            ]
        return epoch.random.sample(steps, len(steps) - limit) if len(steps) > limit else []
