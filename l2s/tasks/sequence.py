# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Labelling with ready-made features. An item is a list of examples, and its output has a label for each."""

from typing import Any

from l2s.algorithms import CRF
from l2s.data import paired
from l2s.errors import L2SError
from l2s.features import Example
from l2s.learners import Linear
from l2s.metrics import Tally
from l2s.search import Search
from l2s.structures.labels import Label
from l2s.task import Description, task

FOR_SEARCH = {"exact": CRF(margin=2), "epochs": 8, "learner": Linear(dropout=0.1)}


def as_label(given: Any) -> Label:
    """The `Label` for an action, for None, or for an example that carries either."""
    if type(given) is Example:
        given = given.label
    return given if type(given) is Label else Label(given)


def labelled(rows: list[Any], labels: list[Any] | None) -> list[Example]:
    """Examples that each carry a `Label`: one of `labels`, or else the row's own."""
    if labels is None:
        labels = [row.label if type(row) is Example else None for row in rows]
    if not (hasattr(labels, "__len__") and not isinstance(labels, str | Label) and len(labels) == len(rows)):
        raise L2SError(f"the labels are {labels!r:.60}; an item is a list of examples, and needs a label for each")
    examples = []
    for i, row in enumerate(rows):
        label = as_label(labels[i])
        examples.append(row if type(row) is Example and row.label is label else Example(row, label))
    return examples


def scores(gold: list[list[Any]], outputs: list[list[Any]]) -> dict[str, Any]:
    """Over the labelled examples: the share that got a cheapest label, and the mean cost by weight."""
    tally, cost, weight = Tally(), 0.0, 0.0
    for labels, output in paired(gold, outputs):
        for label, guess in zip(map(as_label, labels), output, strict=True):
            if label.best is not None:
                tally.add(guess if label.cost(guess) == label.cost(label.best) else label.best, guess)
                cost, weight = cost + label.weight * label.cost(guess), weight + label.weight
    return {"accuracy": tally.overall()["recall"], "cost": cost / weight if weight else 0.0, "labels": tally.by_label()}


def label_each(search: Search, examples: list[Example]) -> list[Any]:
    output = []
    for example in examples:
        label = example.label
        best, weight, costs, allowed = label.best, label.weight, label.costs, label.allowed
        # The weight goes to the decision and not into the loss, so that imitation and roll-outs each count it once.
        action = search.predict(example, best if costs is None else None, allowed, costs=costs, weight=weight)
        if best is not None:
            search.loss(action != best if costs is None else costs[action])
        output.append(action)
    return output


@task(
    prepare=labelled,
    history=2,
    markov_order=0,
    metrics=scores,
    defaults={"algorithm": "auto", "epochs": 5, "beam": FOR_SEARCH},
)
@Description("labels")
def sequence(search: Search, examples: list[Example]) -> list[Any]:
    """Label each example in turn, knowing the last two labels."""
    return label_each(search, examples)


@task(
    prepare=labelled,
    history=0,
    markov_order=0,
    metrics=scores,
    defaults={"algorithm": "auto", "epochs": 5, "beam": {"algorithm": "auto", "exact": "auto"}},
)
@Description("classes")
def classify(search: Search, examples: list[Example]) -> list[Any]:
    """Label each example on its own."""
    return label_each(search, examples)
