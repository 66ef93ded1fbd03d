"""Advantage actor-critic, with generalised advantage estimation (Schulman, Moritz, Levine, Jordan and Abbeel, 2016)."""

from dataclasses import dataclass

from l2s._util.validation import require_number
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.sampling import Sampling, unit
from l2s.graph import Graph
from l2s.graph.gradients import Critic, reinforce
from l2s.graph.rollin import RollIn


@dataclass(frozen=True)
class ActorCritic(Sampling):
    """Draw one episode, and judge each choice against a critic's estimate of the loss to come."""

    discount: float | None = None
    """What a loss counts for at the decision before. By default 1, or 0.6 once a loss has come before the end."""

    trace: float = 0.9
    """How far to trust the losses that really followed (1) over the critic's estimate at the next decision (0)."""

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
        critic = Critic(graph.program.classifiers, [path.nodes[step] for step in steps])
        excesses, excess, following, end = [], 0.0, 0.0, len(path)
        for step, value in zip(steps[::-1], critic.values[::-1], strict=True):
            surprise = sum(losses[step:end]) / scale + discount * following - value
            excess, following, end = surprise + discount * self.trace * excess, value, step
            excesses.append(excess)
        excesses.reverse()
        spread = unit(epoch, "excess", excesses)
        choices = [(path.nodes[t], path.options[t], each / spread) for t, each in zip(steps, excesses, strict=True)]
        reinforce(choices, self.temperature)
        critic.learn([-each for each in excesses])
        return path
