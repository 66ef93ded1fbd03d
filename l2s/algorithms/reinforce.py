"""REINFORCE (Williams, 1992), with the other samples of an item as the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from l2s._util.validation import require_integer
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.sampling import Sampling, unit
from l2s.graph import Graph
from l2s.graph.gradients import reinforce
from l2s.graph.rollin import RollIn


@dataclass(frozen=True)
class Reinforce(Sampling):
    """Learn from `search.loss` alone. Each choice is judged by the loss after it, against that of the other samples."""

    samples: int = 4
    """Episodes drawn for each item."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("samples", self.samples, 2, 10_000)

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        return self.improve(graph, epoch, ())

    def improve(self, graph: Graph, epoch: Epoch, prefix: Sequence[int]) -> RollIn:
        """Learn from episodes that begin with these options."""
        paths = [self.draw(graph, epoch, prefix) for _ in range(self.samples)]
        to_go = [list(accumulate(reversed(path.losses)))[::-1] for path in paths]
        choices = []
        for step, losses in enumerate(zip_longest(*to_go, fillvalue=0.0)):
            if step >= len(prefix) and min(losses) < max(losses):
                mean = sum(losses) / self.samples
                live = [(path, loss) for path, loss in zip(paths, losses, strict=True) if step < len(path)]
                choices += [(path.nodes[step], path.options[step], loss - mean) for path, loss in live]
        scale = unit(epoch, "excess", [excess for _, _, excess in choices]) * (self.samples - 1)
        reinforce([(node, option, excess / scale) for node, option, excess in choices], self.temperature)
        return paths[0]
