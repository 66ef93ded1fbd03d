"""Training algorithms, one to a file."""

from typing import Any

from l2s._util.validation import require_choice
from l2s.algorithms.actor_critic import ActorCritic
from l2s.algorithms.aggrevate import AggreVaTe
from l2s.algorithms.auto import Auto
from l2s.algorithms.bandit import BanditLOLS
from l2s.algorithms.base import Algorithm
from l2s.algorithms.beam_softmax import BeamSoftmax
from l2s.algorithms.cascade import Cascade
from l2s.algorithms.constrained_svm import ConstrainedSVM
from l2s.algorithms.crf import CRF
from l2s.algorithms.dagger import DAgger
from l2s.algorithms.decomposed import Decomposed
from l2s.algorithms.early_update import EarlyUpdate
from l2s.algorithms.hc_search import HCSearch
from l2s.algorithms.imitation import ExactImitation
from l2s.algorithms.laso import LaSO
from l2s.algorithms.lols import LOLS
from l2s.algorithms.max_violation import MaxViolation
from l2s.algorithms.mixer import Mixer
from l2s.algorithms.perceptron import StructuredPerceptron
from l2s.algorithms.reinforce import Reinforce
from l2s.algorithms.reranking import Reranking
from l2s.algorithms.searn import Searn
from l2s.algorithms.svm import StructuredSVM
from l2s.learners import Linear

__all__ = [
    "ALGORITHMS",
    "CRF",
    "LOLS",
    "ActorCritic",
    "AggreVaTe",
    "Algorithm",
    "Auto",
    "BanditLOLS",
    "BeamSoftmax",
    "Cascade",
    "ConstrainedSVM",
    "DAgger",
    "Decomposed",
    "EarlyUpdate",
    "ExactImitation",
    "HCSearch",
    "LaSO",
    "MaxViolation",
    "Mixer",
    "Reinforce",
    "Reranking",
    "Searn",
    "StructuredPerceptron",
    "StructuredSVM",
]

ALGORITHMS: dict[str, type[Algorithm]] = {
    kind.__name__.lower(): kind
    for kinds in [
        (Auto, ExactImitation, DAgger, Searn, AggreVaTe, LOLS),
        (Reinforce, Mixer, ActorCritic),
        (BanditLOLS,),
        (EarlyUpdate, MaxViolation, LaSO, BeamSoftmax),
        (StructuredPerceptron, StructuredSVM, CRF),
        (HCSearch, Reranking, Cascade, Decomposed, ConstrainedSVM),
    ]
    for kind in kinds
}

DEFAULTS: dict[str, Any] = {"algorithm": "auto", "epochs": 5, "learner": Linear()}
"""Where neither the user, the task nor the algorithm says otherwise."""


def as_algorithm(algorithm: Algorithm | str) -> Algorithm:
    """An algorithm as it is, or the one with this name, at its default settings."""
    if isinstance(algorithm, Algorithm):
        return algorithm
    name = algorithm.lower().replace("_", "").replace("-", "") if isinstance(algorithm, str) else algorithm
    require_choice("algorithm", name, ALGORITHMS)
    return ALGORITHMS[name]()
