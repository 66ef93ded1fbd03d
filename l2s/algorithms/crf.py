"""The conditional random field (Lafferty and others, 2001), with a softmax margin (Gimpel and Smith, 2010)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from l2s._util.validation import require_number
from l2s.algorithms.families.lattices import ByEdge, LatticeTraining
from l2s.graph.lattice import Lattice
from l2s.graph.teacher import WIDEST_MARGIN
from l2s.learners import Linear


@dataclass(frozen=True)
class CRF(LatticeTraining):
    """Maximise the probability of the good paths."""

    margin: float = 0.0
    """Added in training to the score of a path, for each mistake of usual cost."""

    weighted: bool = True
    """A dear mistake also counts more in the gradient. If not, that is the objective's own, which is far steadier."""

    # Probabilities are best learned by steps that stay even for long, where a margin wants a fast start.
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 15, "learner": Linear(rate=6, damping=100, dropout=0.1)}

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("margin", self.margin, 0, 1e6)

    def objective(self, lattice: Lattice, scores: ByEdge, stakes: ByEdge) -> tuple[float, ByEdge, ByEdge]:
        augmented = scores + self.margin * np.minimum(stakes, WIDEST_MARGIN) if self.margin else scores
        log_all, expected = lattice.marginals(augmented)
        if (path := lattice.gold_path()) is None:
            log_good, wanted = lattice.marginals(scores, stakes == 0)
        else:
            edges, wanted = np.array(path), np.zeros(len(scores))
            log_good, wanted[edges] = float(scores[edges].sum()), 1
        return log_all - log_good, expected, wanted

    def gradient(self, lattice: Lattice, rival: ByEdge, good: ByEdge, stakes: ByEdge) -> ByEdge:
        return super().gradient(lattice, rival, good, stakes) if self.weighted else rival - good
