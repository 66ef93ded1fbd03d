"""Structured prediction cascades (Weiss and Taskar, 2010)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from l2s._util import limits
from l2s._util.validation import require_integer, require_number
from l2s.algorithms.base import Epoch, State
from l2s.algorithms.families.lattices import Summary
from l2s.algorithms.families.linear import LinearOnly, in_mistakes
from l2s.data import fold_of
from l2s.decoding.cascade import CascadeSearch, scope_of
from l2s.decoding.decoder import Width
from l2s.graph import Graph, SparseLattice
from l2s.graph.teacher import WIDEST_MARGIN
from l2s.learners import Linear
from l2s.learners.classifiers import Classifiers

Mask = NDArray[np.bool_]

FOLDS = 5  # of which the pruning models never learn from the first
SAMPLE = 20_000  # held-out decisions, by the latest of which a threshold is chosen


@dataclass(frozen=True)
class Cascade(LinearOnly):
    """A CRF for each order up to the task's `history`, whose max-marginals prune the next one's lattice."""

    tolerance: float = 0.005
    """The share of held-out decisions at which each order may prune the right action."""

    width: int = 128
    """The most edges that each order keeps, on average over an item's steps."""

    margin: float = 2.0
    """Added in training to the score of a path, for each mistake of usual cost."""

    is_global: ClassVar[bool] = True
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 10, "learner": Linear(dropout=0.1)}

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("tolerance", self.tolerance, 2 / SAMPLE, 1)
        require_integer("width", self.width, 1, limits.BEAM)
        require_number("margin", self.margin, 0, 1e6)

    def decoder(self, beam: Width | None) -> CascadeSearch:
        require_integer("beam", width := self.width if beam is None else beam, 1, limits.BEAM)
        return CascadeSearch(int(width))

    def train(self, graph: Graph, epoch: Epoch) -> Summary:
        graph, is_held_out = epoch.cache.take(graph, Graph) or graph, fold_of(graph.item, FOLDS) == 0
        lattice = SparseLattice(graph, losses=True)
        steps = int(lattice.step.max()) + 1
        has_choice, has_oracle = lattice.n_edges > steps + 1, bool(graph.root and graph.root.oracle)
        while (scope := scope_of(lattice)) is not None:
            scores, is_gold = lattice.edge_scores(scope, averaged=True), _gold(lattice)
            through = lattice.through(scores)
            kept = self.decoder(None).survivors(lattice, through)
            gold = lattice.best_path(lattice.through(np.where(is_gold, scores, -np.inf)))[0]
            kept[gold] = True
            if is_held_out:
                deficits = epoch.state.setdefault("deficits", {}).setdefault(lattice.order, [])
                deficits += (through[0] - through[gold[1:]]).tolist()
                del deficits[:-SAMPLE]
            else:
                self._learn(lattice, is_gold, scope, epoch.state)
            lattice = lattice.refined(kept)
        loss = self._learn(lattice, _gold(lattice), None, epoch.state)
        epoch.cache.offer(graph, graph, self.megabytes)
        return Summary(loss, has_oracle, has_choice, steps)

    def end_epoch(self, state: State, snapshot: Callable[[], Classifiers]) -> None:
        for order, deficits in state.get("deficits", {}).items():
            if len(deficits) * self.tolerance >= 2:  # fewer say too little, and wait for more
                state.setdefault("thresholds", {})[order] = float(np.quantile(deficits, 1 - self.tolerance))
                deficits.clear()

    def _learn(self, lattice: SparseLattice, is_gold: Mask, scope: str | None, state: State) -> float:
        """The gradient of a CRF, in which each step counts by what its likely mistakes cost."""
        if is_gold.all():
            return 0.0
        scores, losses, step = lattice.edge_scores(scope), lattice.edge_losses(), lattice.step + 1
        good = lattice.through(np.where(is_gold, scores, -np.inf), "log")
        wanted = np.exp(good - good[0])
        stakes = in_mistakes(losses, np.bincount(step, wanted * losses)[step], state)
        every = lattice.through(scores + self.margin * np.minimum(stakes, WIDEST_MARGIN), "log")
        expected = np.exp(every - every[0])
        cost, chance = (np.bincount(step, expected * each) + 1e-9 for each in (stakes, stakes > 0))
        lattice.learn_edges((expected - wanted) * (cost / chance)[step], scope)
        return float(every[0] - good[0])


def _gold(lattice: SparseLattice) -> Mask:
    """By edge, whether it is on a path of least loss."""
    gains = lattice.through(-lattice.edge_losses())
    return gains >= gains.item(0) - 1e-9 * abs(gains.item(0))
