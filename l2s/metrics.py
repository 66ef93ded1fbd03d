"""The scores that the bundled tasks report. Each takes the gold outputs, then the predicted ones."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress
from operator import eq
from typing import Any

from l2s.errors import L2SError
from l2s.items import paired
from l2s.spans import spans


class Tally:
    """How often each label was gold, predicted, and both. The scores below add to one, item by item."""

    def __init__(self) -> None:
        self.gold, self.predicted, self.right = Counter[Hashable](), Counter[Hashable](), Counter[Hashable]()

    def add(self, gold: Hashable, predicted: Hashable) -> None:
        self.gold[gold] += 1
        self.predicted[predicted] += 1
        self.right[gold] += gold == predicted

    def add_sets(self, gold: set[Any], predicted: set[Any]) -> None:
        """Count two sets of tuples that each end in a label."""
        for counter, side in ((self.gold, gold), (self.predicted, predicted), (self.right, gold & predicted)):
            counter.update([each[-1] for each in side])

    def add_aligned(self, gold: Sequence[Any], predicted: Sequence[Any], right: Iterable[bool]) -> None:
        if len(gold) != len(predicted):
            raise L2SError(f"an item has {len(gold)} gold labels, but {len(predicted)} predicted ones")
        self.gold.update(gold)
        self.predicted.update(predicted)
        self.right.update(compress(gold, right))

    def overall(self) -> dict[str, float]:
        return f_scores(self.gold.total(), self.predicted.total(), self.right.total())

    def by_label(self) -> dict[Any, Any]:
        return {
            label: {**f_scores(self.gold[label], self.predicted[label], self.right[label]), "count": self.gold[label]}
            for label in sorted(self.gold | self.predicted, key=str)
        }


def tag_scores(gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """The accuracy over the tokens that have a gold tag, and each tag's precision and recall."""
    tally = Tally()
    for truth, guess in paired(gold, predicted):
        truth, guess = list(truth), list(guess)
        if None in truth and len(truth) == len(guess):
            known = [tag is not None for tag in truth]
            truth, guess = list(compress(truth, known)), list(compress(guess, known))
        tally.add_aligned(truth, guess, map(eq, truth, guess))
    return {"accuracy": tally.overall()["recall"], "labels": tally.by_label()}


def span_scores(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Precision, recall and F1 over entities, which must match in both their ends and their type."""
    tally = Tally()
    for truth, guess in paired(gold, predicted):
        tally.add_sets(set(spans(truth)), set(spans(guess)))
    return {**tally.overall(), "labels": tally.by_label()}


def attachment_scores(gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """UAS and LAS over words that each have (head, relation, ...), as Universal Dependencies defines them.

    Punctuation counts, and a relation's subtype, after its colon, does not.
    """
    tally, attached = Tally(), 0
    for trees in paired(gold, predicted):
        truth, guess = ([(word[0], word[1].partition(":")[0]) for word in tree] for tree in trees)
        tally.add_aligned([label for _, label in truth], [label for _, label in guess], map(eq, truth, guess))
        attached += sum(one[0] == other[0] for one, other in zip(truth, guess, strict=True))
    return {"uas": share(attached, tally.gold.total()), "las": tally.overall()["recall"], "labels": tally.by_label()}


def f_scores(gold: int, predicted: int, right: int) -> dict[str, float]:
    return {
        "precision": share(right, predicted),
        "recall": share(right, gold),
        "f1": share(2 * right, gold + predicted),
    }


def share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
