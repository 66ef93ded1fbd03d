"""Scopes: further sets of weights for a task's own decisions, each under a name.

A scope's learners are kept among the model's classifiers, so they are averaged and saved with them.
"""

from typing import Any, cast

from l2s.learners.classifiers import Classifier, Classifiers
from l2s.learners.interface import Learner, Scorer
from l2s.learners.settings import Linear

SCOPE, DRAFT = "l2s scope", "draft"


def draft(scope: str | None, number: int) -> str:
    """The name for a copy of a scope that only training needs. It starts from that scope's weights.

    Prediction goes without drafts, as does a file that is not `resumable`.
    """
    return f"{DRAFT} {number}:{scope or ''}"


def is_draft(classifier: Classifier) -> bool:
    return isinstance(classifier.name, str) and classifier.name.startswith(f"{SCOPE} {DRAFT} ")


def scorer_of(classifiers: Classifiers, name: Any, chooses: bool, scope: str | None, averaged: bool) -> Scorer:
    """What scores the decisions of one `learner=` name in a scope. The scope None is the model's own weights."""
    key = f"{SCOPE} {scope}: {'choose' if chooses else 'predict'} {name!r}"
    if scope is None:
        scorer = (classifiers.ranker(name) if chooses else classifiers.multiclass(name)).scorer
    elif (known := classifiers.find_ranker(key)) is not None:
        scorer = known.scorer
    elif not classifiers.grows:  # training never scored such a decision in this scope
        scorer = Linear().build().averaged()
    elif scope.startswith(f"{DRAFT} "):
        original = scorer_of(classifiers, name, chooses, scope.partition(":")[2] or None, False)
        scorer = classifiers.add(key, None, cast(Learner, original).copy()).scorer
    else:
        scorer = classifiers.ranker(key).scorer
    return scorer.averaged() if averaged and isinstance(scorer, Learner) else scorer


def within(classifiers: Classifiers, scope: str | None, averaged: bool = False) -> Classifiers:
    """In training, classifiers with the same actions as these, and the weights of a scope."""

    def counterpart(name: Any, chooses: bool) -> tuple[Any, Scorer]:
        actions = None if chooses else classifiers.multiclass(name).actions
        return actions, scorer_of(classifiers, name, chooses, scope, averaged)

    return Classifiers(factory=counterpart, backbone=classifiers.backbone)
