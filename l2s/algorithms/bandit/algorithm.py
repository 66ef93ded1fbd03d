"""LOLS as a structured contextual bandit (Chang, Krishnamurthy, Agarwal, Daumé III and Langford, 2015)."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from l2s._util.validation import require_choice, require_integer, require_number
from l2s.algorithms.bandit.deployment import Deployment
from l2s.algorithms.base import Algorithm, Epoch
from l2s.algorithms.imitation import imitate
from l2s.errors import L2SError
from l2s.graph import Graph
from l2s.graph.policies import LEARNED
from l2s.graph.record import Record
from l2s.graph.rollin import RollIn
from l2s.learners.backbone import Settings

TEMPERATURE = 0.7  # of the scores, as odds of being worth a try
UNIFORM_SHARE = 0.05  # of explorations, so that no action is ruled out for good


@dataclass(frozen=True)
class BanditLOLS(Algorithm):
    """Mostly act as learned; now and then deviate at one step, and learn from what that did to the loss.

    The oracle is the system now in use. `Model.act` and `Model.feedback` are the way to learn, and `Model.fit`
    only imitates the oracle, as a warm start.
    """

    epsilon: float = 0.2
    """The share of decisions that explore."""

    estimator: Literal["baseline", "ips"] = "baseline"
    """"baseline" compares the loss with an estimate of the loss without the deviation, and explores where the
    learner is unsure. "ips" explores uniformly, and weights the raw loss by the inverse of the action's chance."""

    beta: float = 0.0
    """The chance that the reference takes over after a deviation."""

    warmup: int = 100
    """The oracle decides this many items, and is imitated; after n items both fade as (warmup / n) ** 2."""

    needs_loss: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require_number("epsilon", self.epsilon, 0, 1)
        require_choice("estimator", self.estimator, ("baseline", "ips"))
        require_number("beta", self.beta, 0, 1)
        require_integer("warmup", self.warmup, 0)

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        return imitate(graph, LEARNED)

    def deployment(self, state: dict[str, Any] | None = None) -> Deployment:
        """A new deployment, or the one whose `state` this is."""
        return Deployment() if state is None else Deployment.restore(state)

    def require_learner(self, learner: Settings) -> None:
        if not learner.is_portable:
            raise L2SError("BanditLOLS needs the linear learner, since a decision must outlive the run that made it")

    def trust(self, items_seen: int) -> float:
        """How much the oracle still counts."""
        return min(1.0, self.warmup / (items_seen + 1)) ** 2

    def chances(self, path: RollIn) -> dict[tuple[int, int], float]:
        """For an exploring decision, the probability of deviating to each (step, option)."""
        nodes = [path.nodes[step] for step in path.has_choice]
        if self.estimator == "ips":
            return {(node.step, option): 1 / len(nodes) / node.size for node in nodes for option in range(node.size)}
        odds = {(node.step, option): each for node in nodes for option, each in _odds(node, path.options[node.step])}
        total = sum(odds.values())
        return {key: (1 - UNIFORM_SHARE) * each / total + UNIFORM_SHARE / len(odds) for key, each in odds.items()}


def _odds(node: Record, taken: int) -> list[tuple[int, float]]:
    """How promising each other option is: as much as the one taken if it scores higher."""
    scores = node.option_scores()
    return [
        (option, math.exp(max(-30, min(0, score - scores[taken]) / TEMPERATURE)))
        for option, score in enumerate(scores)
        if option != taken
    ]
