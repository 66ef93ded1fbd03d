# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Sets of labels. An item is features in any form, its labels are a collection, and its output is a list.

The labels are ranked one by one. A chain then goes down that ranking, and is trained on the loss of the whole set.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from l2s.algorithms import LOLS
from l2s.data import derived, paired
from l2s.errors import L2SError, located
from l2s.metrics import SET_LOSSES, set_scores
from l2s.model import Model
from l2s.search import Search
from l2s.task import Description, Setup, Task, task
from l2s.tasks.multilabel.relevance import ANCHOR, Ranking, Sets, jackknifed, ranking, relevance

STOP, TAKE, SKIP = ACTIONS = ("stop", "take", "skip")
LEAST_RANKED = 64  # labels, or four times as many as any item has had
REACH = 3  # the reference passes over no more labels than a learner could hope to
LIKELY = 0.05  # a lower chance is mostly noise


def learn_relevance(X: Sequence[Any], y: Sets | None, loss: str = "f1") -> Setup:
    if y is None:
        raise L2SError("the labels are missing: give y, with a set of labels for each item")
    largest = 0
    for item, labels in enumerate(y):
        with located(f"item {item}"):
            largest = max(largest, len(as_set(labels)))
    if len({frozenset(labels) for labels in y}) < 2:
        raise L2SError("there is nothing to learn from: every item has the same labels")
    model, rankings = jackknifed(X, y, size := max(LEAST_RANKED, 4 * largest))
    return Setup({"relevance": model, "size": size, "loss": loss}, *derived(X, lambda: paired(rankings, y)))


def update_relevance(setup: dict[str, Any], X: Sequence[Any], y: Sets) -> Setup:
    """The chain sees the item's ranking from before the item was learned."""
    setup = setup | {"size": max(setup["size"], 4 * len(as_set(y[0])))}
    rankings = [ranking(setup["relevance"], x, setup["size"]) for x in X]
    setup["relevance"].partial_fit(X, y)
    return Setup(setup, rankings, y)


def as_set(labels: Any) -> frozenset[Any]:
    if not isinstance(labels, set | frozenset | list | tuple) or ANCHOR in labels:
        raise L2SError(f"the labels are {labels!r:.60}; give a set or a list of them, even for one")
    if len(found := frozenset(labels)) < len(labels) and found <= {0, 1}:
        raise L2SError(f"the labels {labels!r:.60} look like flags; list the labels that hold, such as their numbers")
    return found


def prepare(x: Any, y: Collection[Any] | None, setup: dict[str, Any]) -> tuple[Ranking, frozenset[Any] | None]:
    return x if type(x) is Ranking else ranking(setup["relevance"], x, setup["size"]), None if y is None else as_set(y)


def set_features(item: tuple[Ranking, Any], found: list[Any]) -> dict[str, Any]:
    """For `HCSearch`."""
    chances = dict(zip(*item[0], strict=True))
    hits = sum([chances[label] for label in found])
    pairs = [f"{one!r} {other!r}" for one, other in combinations(sorted(found, key=repr), 2)]
    return {"size": str(len(found)), "pair": pairs, "hits": hits, "f1": hits / (len(found) + expected_size(item[0]))}


def expected_size(ranked: Ranking) -> float:
    return sum([chance for chance in ranked.chances if chance > LIKELY], LIKELY)


def is_sound(setup: Any) -> bool:
    is_model = isinstance(setup["relevance"], Model) and setup["relevance"].task.name == relevance.name
    return is_model and type(setup["size"]) is int and setup["loss"] in SET_LOSSES


@task(
    prepare=prepare,
    setup=learn_relevance,
    update=update_relevance,
    history=0,
    metrics=set_scores,
    output_features=set_features,
    # The reference knows where the true labels lie, so its roll-outs would make going on look too cheap.
    defaults={"algorithm": LOLS(rollout="learned"), "epochs": 5},
)
@Description("sets", is_sound=is_sound)
def multilabel(search: Search, item: tuple[Ranking, frozenset[Any] | None]) -> list[Any]:
    """Take or skip each label in turn, the likeliest first, or stop."""
    (labels, chances), gold = item
    found, hits, size = list[Any](), 0.0, expected_size(item[0])

    def features() -> dict[str, Any]:
        chance, following = chances[rank], chances[rank + 1] if rank + 1 < len(chances) else 0.0
        numbers = {"chance": chance, "top": chances[0], "next": following, "f1": hits / (len(found) + size)}
        pairs = [f"{label!r} {other!r}" for other in found]
        return numbers | {"size": str(min(len(found), 8)), "label": repr(label), "pair": pairs}

    def oracle() -> str | None:
        if gold is None:
            return None
        return TAKE if label in gold else STOP if gold.isdisjoint(labels[rank : rank + REACH]) else SKIP

    for rank, label in enumerate(labels):
        if (action := search.predict(features, oracle, ACTIONS)) == STOP:
            break
        if action == TAKE:
            found.append(label)
            hits += chances[rank]
    if gold is not None:
        search.loss(SET_LOSSES[search.setup["loss"]](len(gold.intersection(found)), len(found), len(gold)))
    return found


def label_sets(loss: str) -> Task:
    """`multilabel`, under the loss "f1", "jaccard", "hamming" or "exact"."""
    if not (isinstance(loss, str) and loss in SET_LOSSES):
        raise L2SError(f"loss is {loss!r:.60}; it must be one of {', '.join(map(repr, SET_LOSSES))}")
    if loss == "f1":
        return multilabel
    # Under exact match, no roll-out gains anything until the learner is nearly right.
    defaults = {"algorithm": "aggrevate"} if loss == "exact" else multilabel.defaults
    return replace(multilabel, setup=partial(learn_relevance, loss=loss), defaults=defaults)
