"""Exact search in a lattice that models of lower order have pruned."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from l2s.decoding.decoder import Decoder
from l2s.decoding.ranking import ranked
from l2s.graph import Graph, SparseLattice


def scope_of(lattice: SparseLattice) -> str | None:
    """Of the model of a lattice's order. The last has the model's own weights."""
    return f"order {lattice.order}" if lattice.order < lattice.graph.program.task.history else None


@dataclass(frozen=True)
class CascadeSearch(Decoder):
    width: int

    has_marginals = False

    def survivors(self, lattice: SparseLattice, max_marginals: NDArray[np.float64]) -> NDArray[np.bool_]:
        """The edges within the order's threshold of the best path, but no more than `width` a step on average."""
        thresholds = lattice.graph.program.state.get("thresholds", {})
        kept: NDArray[np.bool_] = max_marginals >= max_marginals[0] - thresholds.get(lattice.order, 1e300)
        best = lattice.best_path(max_marginals)[0]
        if np.count_nonzero(kept) > (most := self.width * len(best)):
            kept[(-max_marginals).argsort(kind="stable")[most:]] = False
        kept[best] = True
        return kept

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        lattice = SparseLattice(graph)
        while (scope := scope_of(lattice)) is not None:
            lattice = lattice.refined(self.survivors(lattice, lattice.through(lattice.edge_scores(scope))))
        through = lattice.through(lattice.edge_scores())
        yield through.item(0), (best := lattice.best_path(through)[1])

        def exits(state: int) -> list[tuple[float, int, int]]:
            ways = [(through.item(edge), option, to) for edge, option, to in lattice.exits(state)]
            return [(max(ways)[0] - score, option, to) for score, option, to in ways if score > -np.inf]

        others = ((through.item(0) - regret, options[-2::-1]) for regret, options in ranked(0, exits))
        yield from (path for path in others if path[1] != best)
