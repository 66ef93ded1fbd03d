"""Learning to search: write a greedy function, and get a trained structured predictor."""

from l2s import datasets, features, metrics, tasks
from l2s.algorithms import (
    CRF,
    LOLS,
    ActorCritic,
    AggreVaTe,
    Mixer,
    Reinforce,
    BanditLOLS,
    DAgger,
    EarlyUpdate,
    ExactImitation,
    LaSO,
    MaxViolation,
    Searn,
    StructuredPerceptron,
    StructuredSVM,
)
from l2s.bandit.decision import Decision
from l2s.checking import check
from l2s.encoding import Encoder
from l2s.errors import FormatError, L2SError, ModelFileError, NotFittedError, TaskError
from l2s.features import Example
from l2s.learners import Linear
from l2s.loading import load
from l2s.model import Model
from l2s.search.search import Search
from l2s.task import Setup, Task, task

__all__ = [
    "CRF",
    "LOLS",
    "ActorCritic",
    "AggreVaTe",
    "Mixer",
    "Reinforce",
    "Encoder",
    "BanditLOLS",
    "DAgger",
    "Decision",
    "EarlyUpdate",
    "ExactImitation",
    "Example",
    "FormatError",
    "L2SError",
    "LaSO",
    "Linear",
    "MaxViolation",
    "Model",
    "ModelFileError",
    "NotFittedError",
    "Search",
    "Searn",
    "Setup",
    "StructuredPerceptron",
    "StructuredSVM",
    "Task",
    "TaskError",
    "check",
    "datasets",
    "features",
    "load",
    "metrics",
    "task",
    "tasks",
]
