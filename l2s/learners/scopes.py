"""Scopes: further sets of weights for a task's own decisions, each under a name.

A scope's learners are kept among the model's classifiers, so they are averaged and saved with them.
"""

from typing import Any

from l2s.errors import L2SError
from l2s.learners.classifiers import Classifier, Classifiers
from l2s.learners.interface import Learner, Scorer
from l2s.learners.settings import Linear

SCOPE, DRAFT = "l2s scope", "draft"


def draft(name: str) -> str:
    """The name for a scope that only training needs. Prediction goes without it, as does a file not `resumable`."""
    return f"{DRAFT} {name}"


def is_draft(classifier: Classifier) -> bool:
    return isinstance(classifier.name, str) and classifier.name.startswith(f"{SCOPE} {DRAFT} ")


def scorer_of(classifiers: Classifiers, name: Any, chooses: bool, scope: str | None, averaged: bool) -> Scorer:
    """What scores the decisions of one `learner=` name in a scope. The scope None is the model's own weights."""
    if scope is None:
        scorer = (classifiers.ranker(name) if chooses else classifiers.multiclass(name)).scorer
    else:
        try:
            scorer = classifiers.ranker(f"{SCOPE} {scope}: {'choose' if chooses else 'predict'} {name!r}").scorer
        except L2SError:  # training never scored such a decision in this scope
            scorer = Linear().build().averaged()
    return scorer.averaged() if averaged and isinstance(scorer, Learner) else scorer


def within(classifiers: Classifiers, scope: str | None, averaged: bool = False) -> Classifiers:
    """In training, classifiers with the same actions as these, and the weights of a scope."""

    def counterpart(name: Any, chooses: bool) -> tuple[Any, Scorer]:
        actions = None if chooses else classifiers.multiclass(name).actions
        return actions, scorer_of(classifiers, name, chooses, scope, averaged)

    return Classifiers(factory=counterpart, backbone=classifiers.backbone)
