"""Advantage actor-critic, with generalised advantage estimation (Schulman, Moritz, Levine, Jordan and Abbeel, 2016)."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, ClassVar

from l2s._util.validation import require_number
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.sampling import Sampling, unit
from l2s.graph import Graph
from l2s.graph.gradients import reinforce
from l2s.graph.record import Record
from l2s.graph.rollin import RollIn
from l2s.learners.classifiers import Classifier, Classifiers


@dataclass(frozen=True)
class ActorCritic(Sampling):
    """Draw one episode, and judge each choice against a critic's estimate of the loss to come."""

    discount: float | None = None
    """What a loss counts for at the decision before. By default 1, or 0.6 once a loss has come before the end."""

    trace: float = 0.9
    """How far to trust the losses that really followed (1) over the critic's estimate at the next decision (0)."""

    mixes: ClassVar[bool] = False  # two shards cost a tagger about four points

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.discount is not None:
            require_number("discount", self.discount, 0, 1)
        require_number("trace", self.trace, 0, 1)

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        path = self.draw(graph, epoch)
        steps, losses, scale = path.has_choice, path.losses, unit(epoch, "loss", [path.total])
        if not steps or "loss" not in epoch.state:
            return path
        epoch.state["stepwise"] = stepwise = epoch.state.get("stepwise") or any(losses[:-1])
        discount = (0.6 if stepwise else 1) if self.discount is None else self.discount
        critics = _critics(graph.classifiers, [path.nodes[step] for step in steps])
        values: dict[int, float] = {}
        for critic, seen, batch in critics:
            values.update(zip(seen, critic.scores(batch), strict=True))
        excesses, excess, following, end = {}, 0.0, 0.0, len(path)
        for step in reversed(steps):
            surprise = sum(losses[step:end]) / scale + discount * following - values[step]
            excess, following, end = surprise + discount * self.trace * excess, values[step], step
            excesses[step] = excess
        spread = unit(epoch, "excess", [excesses[step] for step in steps])
        nodes, options = path.nodes, path.options
        reinforce([(nodes[step], options[step], excesses[step] / spread) for step in steps], self.temperature)
        for critic, seen, batch in critics:
            critic.step(batch, [-excesses[step] for step in seen])
        return path


def _critics(classifiers: Classifiers, nodes: list[Record]) -> list[tuple[Classifier, list[int], list[Any]]]:
    """Each classifier's critic, with its steps and their features: for `choose`, the best-scoring candidate's."""
    batches: defaultdict[tuple[Any, bool], tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for node in nodes:
        chooses = type(features := node.features) is list
        steps, batch = batches[node.learner, chooses]
        steps.append(node.step)
        batch.append(features[node.leaders(1)[0]] if chooses else features)
    return [(classifiers.regressor(repr(name), chooses), *each) for (name, chooses), each in batches.items()]
