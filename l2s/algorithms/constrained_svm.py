"""A structured SVM with amortised inference (Chang, Upadhyay, Kundu and Roth, 2015)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from l2s.algorithms.base import Epoch
from l2s.algorithms.families.lattices import Summary
from l2s.algorithms.svm import StructuredSVM
from l2s.decoding.constraints import ConstrainedSearch, best_allowed
from l2s.decoding.decoder import Decoder, Width
from l2s.errors import L2SError
from l2s.graph import Graph, Lattice


@dataclass(frozen=True)
class ConstrainedSVM(StructuredSVM):
    """The rivals, and the predictions, are the outputs that meet the task's `constraints`."""

    mixes: ClassVar[bool] = False

    def decoder(self, beam: Width | None) -> Decoder:
        if beam not in (None, "exact"):
            raise L2SError("a beam would not obey the constraints; leave `beam` out")
        return ConstrainedSearch()

    def train(self, graph: Graph, epoch: Epoch) -> Summary:
        lattice, loss = epoch.cache.take(graph, Lattice) or graph.lattice(losses=True), 0.0
        if lattice.has_mistakes:
            scores, flows = lattice.scores() + self.margin * lattice.losses, np.zeros((2, len(lattice)))
            (rival, source), good = best_allowed(graph, lattice, scores), lattice.best_path(scores, lattice.is_gold)[1]
            flows[0, list(rival)] = flows[1, good] = 1
            loss = max(0.0, float((flows[0] - flows[1]) @ scores))
            lattice.learn(lattice.contrast(flows[0], flows[1], lattice.stakes()) * (loss > 0))
            epoch.state[source] = epoch.state.get(source, 0) + 1
        epoch.cache.offer(graph, lattice, self.megabytes)
        return Summary(loss, lattice.has_oracle, lattice.has_choice, lattice.steps)
