"""Decomposed learning (Samdani and Roth, 2012)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from l2s._util import limits
from l2s._util.validation import require_integer, require_number
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.lattices import Summary
from l2s.algorithms.families.linear import LinearOnly, in_mistakes
from l2s.decoding.decoder import Decoder, Width, decoder_for
from l2s.graph import Graph, Outputs, reference


@dataclass(frozen=True)
class Decomposed(LinearOnly):
    """A structured SVM whose only rivals are the outputs within `k` changes of the reference's.

    Each set of changed steps has a hinge of its own. Under one for all, the worst mistake would hide the others.
    """

    k: int = 2

    margin: float = 8.0
    """The lead that is due for each unit of loss."""

    beam: int = 16
    """For prediction."""

    is_global: ClassVar[bool] = True
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 10}

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("k", self.k, 1)
        require_number("margin", self.margin, 0, 1e12)
        require_integer("beam", self.beam, 1, limits.BEAM)

    def decoder(self, beam: Width | None) -> Decoder:
        return decoder_for(self.beam if beam is None else beam, normalised=False)

    def train(self, graph: Graph, epoch: Epoch) -> Summary:
        graph = epoch.cache.take(graph, Graph) or graph
        path = graph.run(reference)
        outputs = neighbours(Outputs(graph, losses=True), path.options, self.k)
        losses = outputs.losses()
        scores, stakes = outputs.scores() + self.margin * losses, in_mistakes(losses, losses.min(), epoch.state)
        good = np.where(stakes == 0, scores, -np.inf).argmax()
        rivals, gradient = np.flatnonzero(scores > scores[good]), np.zeros(len(outputs))
        rivals = rivals[(-scores[rivals]).argsort(kind="stable")]
        worst = rivals[np.unique(outputs.kinds()[rivals], return_index=True)[1]]
        gradient[worst] = stakes[worst]
        gradient[good] = -gradient.sum()
        if stakes.any():
            outputs.learn(gradient)
        has_oracle = any(node.oracle for node in path.nodes)
        epoch.cache.offer(graph, graph, self.megabytes)
        return Summary(float(scores.max() - scores[good]), has_oracle, len(outputs) > 1, len(path.options))


def neighbours(outputs: Outputs, options: list[int], k: int) -> Outputs:
    """Add a path, and all within `k` changes of it. Where a change forbids a later action, the policy picks another."""
    ring = [outputs.add(options)]
    for _ in range(k):
        if not (ring := [new for old in ring for new in outputs.expand(old, True, first=outputs.departure(old) + 1)]):
            break
    return outputs
