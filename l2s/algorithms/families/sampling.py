"""What the algorithms that follow the gradient of the expected loss share."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from l2s._util.validation import require_number
from l2s.algorithms.base import Algorithm, Epoch
from l2s.graph import Graph
from l2s.graph.policies import Sampled, Scripted
from l2s.graph.rollin import RollIn
from l2s.learners import Linear

MEMORY = 1000  # items over which the losses' unit is measured


@dataclass(frozen=True, kw_only=True)
class Sampling(Algorithm):
    """Draw episodes from the learned policy, and make those that did better than expected more probable."""

    temperature: float = 1.0
    """Scores are divided by it before the draw. A policy that was trained with a margin explores only above 1."""

    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 10, "learner": Linear(rate=0.5, damping=1)}

    def __post_init__(self) -> None:
        require_number("temperature", self.temperature, 1e-3, 1e3)

    def merge(self, before: Mapping[str, Any], shards: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
        """Each unit is the mean of the shards', which count by the items that they have measured."""
        merged = {}
        for name in dict.fromkeys(name for shard in shards for name in shard):
            counts, squares = zip(*(shard[name] for shard in shards if name in shard), strict=True)
            merged[name] = max(counts), sum(map(operator.mul, counts, squares, strict=True)) / sum(counts)
        return merged

    def draw(self, graph: Graph, epoch: Epoch, prefix: Sequence[int] = ()) -> RollIn:
        return RollIn(graph, Scripted(prefix, Sampled(epoch.random.getrandbits(64), self.temperature)))


def unit(epoch: Epoch, name: str, values: Sequence[float]) -> float:
    """The root mean square of these values and of recent ones, so that the unit of the loss does not matter."""
    count, square = epoch.state.get(name, (0, 0.0))
    if any(values):
        count = min(count + 1, MEMORY)
        square += (sum(value * value for value in values) / len(values) - square) / count
        epoch.state[name] = count, square
    return math.sqrt(square) or 1.0
