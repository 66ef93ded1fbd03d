"""The scores that the bundled tasks report. Each takes the gold outputs, then the predicted ones."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from l2s.spans import spans


def tag_scores(gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """The accuracy over the tokens that have a gold tag, and each tag's precision and recall."""
    pairs = [pair for tags in zip(gold, predicted, strict=True) for pair in zip(*tags, strict=True)]
    pairs = [(truth, guess) for truth, guess in pairs if truth is not None]
    right = [truth for truth, guess in pairs if truth == guess]
    table = by_label([truth for truth, _ in pairs], [guess for _, guess in pairs], right)
    return {"accuracy": share(len(right), len(pairs)), "labels": table}


def span_scores(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Precision, recall and F1 over entities, which must match in both their ends and their type."""
    golds, guesses = (
        {(item, *span) for item, tags in enumerate(side) for span in spans(tags)} for side in (gold, predicted)
    )
    table = by_label(*([span[-1] for span in side] for side in (golds, guesses, golds & guesses)))
    return {**f_scores(len(golds), len(guesses), len(golds & guesses)), "labels": table}


def attachment_scores(gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """UAS and LAS over words that each have (head, relation, ...), as Universal Dependencies defines them.

    Punctuation counts, and a relation's subtype, after its colon, does not.
    """
    golds, guesses = (
        [(word[0], word[1].partition(":")[0]) for tree in side for word in tree] for side in (gold, predicted)
    )
    attached = [(truth[1], guess[1]) for truth, guess in zip(golds, guesses, strict=True) if truth[0] == guess[0]]
    right = [truth for truth, guess in attached if truth == guess]
    table = by_label([label for _, label in golds], [label for _, label in guesses], right)
    return {"uas": share(len(attached), len(golds)), "las": share(len(right), len(golds)), "labels": table}


def by_label(gold: Iterable[Hashable], predicted: Iterable[Hashable], right: Iterable[Hashable]) -> dict[Any, Any]:
    """Each label's scores, from the labels of the gold things, the predicted ones and those that are both."""
    golds, guesses, rights = Counter(gold), Counter(predicted), Counter(right)
    labels = sorted(golds | guesses, key=str)
    return {label: {**f_scores(golds[label], guesses[label], rights[label]), "count": golds[label]} for label in labels}


def f_scores(gold: int, predicted: int, right: int) -> dict[str, float]:
    return {
        "precision": share(right, predicted),
        "recall": share(right, gold),
        "f1": share(2 * right, gold + predicted),
    }


def share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
