"""The scores of tags, entities, trees and sets of labels."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from itertools import compress
from operator import eq
from typing import Any

import numpy as np

from l2s.data.pairs import paired, require_items
from l2s.errors import L2SError
from l2s.structures import entity_tags
from l2s.structures.spans import comparable, elected, votes_for_schemes, well_formed
from l2s.structures.trees import BLANK

SET_LOSSES: Mapping[str, Callable[[int, int, int], float]] = {
    "f1": lambda both, found, gold: 1 - 2 * both / (found + gold) if found + gold else 0.0,
    "jaccard": lambda both, found, gold: 1 - both / (found + gold - both) if found + gold else 0.0,
    "hamming": lambda both, found, gold: found + gold - 2 * both,
    "exact": lambda both, found, gold: float(not both == found == gold),
}
"""Of a predicted set, from how many labels it shares with the gold set, and how many each has."""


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


def aligned(gold: Iterable[Any], predicted: Iterable[Any]) -> Iterator[tuple[list[Any], list[Any]]]:
    """Each item's gold labels and predicted ones, as two lists of one length.

    A string stands for its letters only opposite a list, since two strings are more likely the tags of a flat list.
    """
    require_items("gold", gold)
    require_items("predicted", predicted)
    if isinstance(gold, Sized) and isinstance(predicted, Sized) and len(gold) != len(predicted):
        raise L2SError(f"there are {len(gold)} gold items, but {len(predicted)} predicted ones; give one for each")
    for item, (truth, guess) in enumerate(paired(gold, predicted)):
        if not (type(truth) is type(guess) is list):
            unordered = [each for each in (truth, guess) if isinstance(each, Mapping | Set) or not np.iterable(each)]
            if unordered or (isinstance(truth, str | bytes) and isinstance(guess, str | bytes)):
                raise L2SError(
                    f"item {item} is {[*unordered, truth][0]!r:.60}, and not a list of labels; "
                    "give a list for each sentence, so [labels] for a single one"
                )
            truth, guess = list(truth), list(guess)
        if len(truth) != len(guess):
            raise L2SError(f"item {item} has {len(truth)} gold labels, but {len(guess)} predicted ones")
        yield truth, guess


def tag_scores(gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """The accuracy over the tokens that have a gold tag, and each tag's precision and recall."""
    tally = Tally()
    for truth, guess in aligned(gold, predicted):
        if None in truth:
            known = [tag is not None for tag in truth]
            truth, guess = list(compress(truth, known)), list(compress(guess, known))
        tally.add_aligned(truth, guess, map(eq, truth, guess, strict=True))
    return {"accuracy": tally.overall()["recall"], "labels": tally.by_label()}


def span_scores(gold: Sequence[Sequence[str | None]], predicted: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Precision, recall and F1 over entities, which must match in both their ends and their type.

    A prediction that holds a token whose gold tag is unknown does not count.
    """
    tally, tags = Tally(), Counter[Any]()
    for truth, guess in aligned(gold, predicted):
        tally.add_sets(*comparable(truth, guess))
        tags.update(truth)
    # A few sentences of bare types may have hardly an O, but then they share types with the predictions.
    check = entity_tags.fault if tally.predicted.keys().isdisjoint(tally.gold) else entity_tags.form_fault
    if tally.gold and (found := check(tags)) and found[0] not in entity_tags.UNKNOWN:
        raise L2SError(f"{found[1]}; mend the gold tags, or use `tag_scores` if they mark no entities")
    return {**tally.overall(), "labels": tally.by_label()}


def strict_span_scores(gold: Sequence[Sequence[str | None]], predicted: Sequence[Sequence[str]]) -> dict[str, Any]:
    """The same over the entities that are well formed in the gold tags' scheme, as in seqeval's strict mode."""
    tally, votes = Tally(), Counter[str]()
    for truth in gold:
        votes.update(votes_for_schemes(list(truth)))
    scheme = elected(votes)
    for truth, guess in aligned(gold, predicted):
        wanted, found = comparable(truth, guess)
        tally.add_sets(wanted & well_formed(truth, scheme), found & well_formed(guess, scheme))
    return {**tally.overall(), "labels": tally.by_label()}


def attachment_scores(gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """UAS and LAS over words that each have (head, relation, ...), as Universal Dependencies defines them.

    Punctuation counts, and a relation's subtype, after its colon, does not. Gold trees with no relations cannot judge
    predicted ones, and then there is only UAS.
    """
    tally, attached = Tally(), 0
    for trees in aligned(gold, predicted):
        truth, guess = (list(map(_arc, tree)) for tree in trees)
        tally.add_aligned(
            [label for _, label in truth], [label for _, label in guess], map(eq, truth, guess, strict=True)
        )
        attached += sum(one[0] == other[0] for one, other in zip(truth, guess, strict=True))
    scores = {"uas": share(attached, tally.gold.total())}
    if tally.gold.keys() == {BLANK} != tally.predicted.keys():
        return scores
    return {**scores, "las": tally.overall()["recall"], "labels": tally.by_label()}


def f_scores(gold: int, predicted: int, right: int) -> dict[str, float]:
    return {
        "precision": share(right, predicted),
        "recall": share(right, gold),
        "f1": share(2 * right, gold + predicted),
    }


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _arc(word: Any) -> tuple[Any, str]:
    if isinstance(word, str) or not (hasattr(word, "__len__") and len(word) > 1 and isinstance(word[1], str)):
        raise L2SError(f"{word!r:.60} is not (head, relation); give a list of those for each sentence")
    return word[0], word[1].partition(":")[0]


def set_scores(gold: Sequence[Collection[Any]], predicted: Sequence[Collection[Any]]) -> dict[str, Any]:
    """Means over the items: `f1`, `jaccard`, `exact` matches, and `wrong_labels`. Two empty sets agree."""
    tally, totals, count = Tally(), dict.fromkeys(SET_LOSSES, 0.0), 0
    for truth, guess in paired(gold, predicted):
        truth, guess, count = {(each,) for each in truth}, {(each,) for each in guess}, count + 1
        tally.add_sets(truth, guess)
        for name, loss in SET_LOSSES.items():
            totals[name] += loss(len(truth & guess), len(guess), len(truth))
    scores = {name: 1 - totals[name] / max(1, count) for name in ("f1", "jaccard", "exact")}
    return scores | {"wrong_labels": totals["hamming"] / max(1, count), "labels": tally.by_label()}
