"""A look inside one prediction: each step's scores, and what each action would have cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, overload

from l2s.algorithms import LOLS
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.mixtures import PolicyName
from l2s.debugging import picture, table
from l2s.debugging.step import Step
from l2s.graph import Graph, budget
from l2s.graph.audit import check_merges
from l2s.graph.policies import LEARNED, Scripted
from l2s.graph.rollin import RollIn
from l2s.graph.rollouts import RollOuts


@dataclass(frozen=True, repr=False)
class Trace(Sequence[Step]):
    """The steps of a learned roll-in. It prints as a table, and shows as a picture in Jupyter."""

    steps: list[Step]

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        return self.steps[index]

    def __len__(self) -> int:
        return len(self.steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.steps == list(other)

    def __repr__(self) -> str:
        return table.table(self.steps)

    def _repr_html_(self) -> str:
        return picture.fragment(self.steps)

    def html(self, title: str = "Trace") -> str:
        """A whole page, which needs no other file and runs no script."""
        return picture.page([(title, self.steps)])


def trace(graph: Graph, rollout: PolicyName | None, seed: int, options: Sequence[int] = ()) -> Trace:
    """The path of `options`, or else the learned roll-in, with every action rolled out unless `rollout` is None."""
    path, costs = RollIn(graph, Scripted(options, LEARNED), with_costs=True, reads_loss=rollout is not None), {}
    if rollout is not None:
        policies = dict(enumerate(LOLS(rollout=rollout).rollout_policies(Epoch(0, Random(seed)), len(path))))
        left = budget.TRACE_STEPS
        for step in budget.dear_steps(path, policies):
            size = path.nodes[step].size
            if (left := left - size * len(path) * (size > 1)) < 0:
                del policies[step]
        costs = RollOuts(graph, path, policies).costs()
        check_merges(graph, path, policies)
    steps = []
    taken: defaultdict[Any, list[Any]] = defaultdict(list)
    for node, option in zip(path.nodes, path.options, strict=True):
        earlier = taken[node.learner, isinstance(node.features, list)]
        steps.append(Step.of(node, option, costs.get(node.step, []), earlier))
        earlier.append(steps[-1].action)
    return Trace(steps)
