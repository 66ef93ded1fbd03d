"""One item's prediction, with what the model's scores say of it."""

from functools import cached_property
from typing import Any

from l2s.decoding.decoder import Decoder, ExactSearch
from l2s.graph import Graph
from l2s.graph.lattice import Lattice
from l2s.graph.policies import LEARNED, Scripted
from l2s.graph.record import Record
from l2s.graph.rollin import RollIn


class Reading:
    """Scores count `sharpness` times, and as log-probabilities by step unless the model `is_global`."""

    def __init__(self, graph: Graph, decoder: Decoder, is_global: bool, sharpness: float = 1.0) -> None:
        self.graph, self.is_global, self.sharpness = graph, is_global, sharpness
        if decoder == ExactSearch():  # whose lattice is wanted again
            options = self.lattice.best_path(self.lattice.scores())[2]
        else:
            options = [] if decoder.is_greedy else next(decoder.paths(graph))[1]
        self.path = RollIn(graph, Scripted(options, LEARNED), False, False, False)
        self.output: Any = self.path.output

    def steps(self) -> list[tuple[Record, float]]:
        """Each decision, and the log-odds of its action against the others."""
        pairs = zip(self.path.nodes, self.path.options, strict=True)
        return [(node, node.log_odds(option, self.sharpness)) for node, option in pairs]

    @cached_property
    def lattice(self) -> Lattice:
        return self.graph.lattice()

    @cached_property
    def shares(self) -> Any:
        return probabilities(self.lattice, self.is_global, self.sharpness)


def probabilities(lattice: Lattice, is_global: bool, sharpness: float) -> Any:
    """By edge."""
    return lattice.marginals(lattice.scores(not is_global, sharpness))[1]
