"""Learning to search: write a greedy function, and get a trained structured predictor."""

from l2s import datasets, decoding, features, graph, metrics, moved, prose, tasks
from l2s.algorithms import (
    CRF,
    LOLS,
    ActorCritic,
    AggreVaTe,
    Algorithm,
    Auto,
    BanditLOLS,
    BeamSoftmax,
    Cascade,
    ConstrainedSVM,
    DAgger,
    Decomposed,
    EarlyUpdate,
    ExactImitation,
    HCSearch,
    LaSO,
    MaxViolation,
    Mixer,
    Reinforce,
    Reranking,
    Searn,
    StructuredPerceptron,
    StructuredSVM,
)
from l2s.algorithms.bandit.decision import Decision
from l2s.algorithms.base import Epoch
from l2s.composing import Part, compose, pruned
from l2s.debugging.checking import check
from l2s.decoding.constraints import Constraint
from l2s.decoding.spelling import Spelling
from l2s.encoders.encoding import Encoder
from l2s.errors import FormatError, L2SError, ModelFileError, NotFittedError, TaskError
from l2s.extra import ExtraFeatures
from l2s.features import Example
from l2s.learners import Linear
from l2s.model import Model
from l2s.model.loading import load
from l2s.search.search import Search
from l2s.task import Description, Setup, Task, task

__all__ = [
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
    "Constraint",
    "DAgger",
    "Decision",
    "Decomposed",
    "Description",
    "EarlyUpdate",
    "Encoder",
    "Epoch",
    "ExactImitation",
    "Example",
    "ExtraFeatures",
    "FormatError",
    "HCSearch",
    "L2SError",
    "LaSO",
    "Linear",
    "MaxViolation",
    "Mixer",
    "Model",
    "ModelFileError",
    "NotFittedError",
    "Part",
    "Reinforce",
    "Reranking",
    "Search",
    "Searn",
    "Setup",
    "Spelling",
    "StructuredPerceptron",
    "StructuredSVM",
    "Task",
    "TaskError",
    "check",
    "compose",
    "datasets",
    "decoding",
    "features",
    "graph",
    "load",
    "metrics",
    "prose",
    "pruned",
    "task",
    "tasks",
]

moved.register()
