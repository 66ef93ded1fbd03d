"""The scores of coreference, as the CoNLL-2012 scorer defines them (Pradhan and others, 2014)."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from l2s.data.pairs import paired
from l2s.errors import L2SError, located
from l2s.metrics.labels import Tally, share
from l2s.structures.chains import Mention

NAMES = ("muc", "b_cubed", "ceaf_e")
Entities = dict[Any, Any]  # by mention


def chain_scores(gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """MUC, B³, CEAF-e and their mean F1, over documents that are each a list of `Mention`s.

    `conll_f1` leaves out the chains of one mention on both sides. Types and titles are scored where the gold has any.
    """
    counts, spans, types, titles = np.zeros((2, len(NAMES), 4)), Tally(), Tally(), Tally()
    for item, documents in enumerate(paired(gold, predicted)):
        with located(f"item {item}"):
            sides = list(map(_by_span, documents))
        entities = [{span: each.entity for span, each in side.items()} for side in sides]
        counts += [_counts(*map(_without_singletons, entities)), _counts(*entities)]
        spans.add_sets(*({(span, "mention") for span in side} for side in sides))
        types.add_sets(*({(span, each.type) for span, each in side.items() if each.type} for side in sides))
        titles.add_sets(*({(span, each.title) for span, each in side.items() if each.title} for side in sides))
    without, singletons = (
        {name: _f_scores(*row) for name, row in zip(NAMES, each, strict=True)} for each in counts.tolist()
    )
    scores: dict[str, Any] = {"conll_f1": _mean(without), "conll_f1_with_singletons": _mean(singletons)}
    for name, tally in ("mention_f1", spans), ("type_f1", types), ("title_f1", titles):
        scores |= {name: tally.overall()["f1"]} if tally.gold else {}
    return scores | {"without_singletons": without, "with_singletons": singletons, "types": types.by_label()}


def _by_span(mentions: Sequence[Any]) -> dict[Any, Mention]:
    """Mentions with one span, as those on empty nodes may have, are told apart by their order."""
    found, seen = {}, Counter[Any]()
    for each in mentions:
        if not (isinstance(each, tuple | list) and 3 <= len(each) <= len(Mention._fields)):
            raise L2SError(f"{each!r:.60} is not (start, end, entity); give a list of those for each document")
        seen[span := tuple(each[:2])] += 1
        found[span, seen[span]] = Mention(*each)
    return found


def _without_singletons(entities: Entities) -> Entities:
    sizes = Counter(entities.values())
    return {mention: entity for mention, entity in entities.items() if sizes[entity] > 1}


def _counts(key: Entities, response: Entities) -> list[list[float]]:
    """For each of `NAMES`, the numerator and denominator of recall, and then of precision."""
    shared = Counter((entity, response[mention]) for mention, entity in key.items() if mention in response)
    sizes = Counter(key.values()), Counter(response.values())
    links = shared.total() - len(shared)
    matched = _best_matching({pair: 2 * n / (sizes[0][pair[0]] + sizes[1][pair[1]]) for pair, n in shared.items()})
    muc, b_cubed, ceaf_e = [], [], []
    for side, size in enumerate(sizes):
        muc += [float(links), size.total() - len(size)]
        b_cubed += [sum(count**2 / size[pair[side]] for pair, count in shared.items()), size.total()]
        ceaf_e += [matched, len(size)]
    return [muc, b_cubed, ceaf_e]


def _best_matching(similarities: dict[tuple[Any, Any], float]) -> float:
    """The most that pairs with no entity in common can sum to."""
    from scipy.sparse import csr_matrix, hstack, identity  # not at the top, since scipy is slow to import
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not similarities:
        return 0.0
    numbers: list[dict[Any, int]] = [{}, {}]
    places = [[each.setdefault(pair[side], len(each)) for pair in similarities] for side, each in enumerate(numbers)]
    # Each gold entity may also go unmatched, at the cost of no similarity.
    costs = csr_matrix(([2 - each for each in similarities.values()], places))
    costs = hstack([costs, 2 * identity(len(numbers[0]))], "csr")
    return float((2 - costs[min_weight_full_bipartite_matching(costs)]).sum())


def _f_scores(recalled: float, gold: float, right: float, predicted: float) -> dict[str, float]:
    precision, recall = share(right, predicted), share(recalled, gold)
    return {"precision": precision, "recall": recall, "f1": share(2 * precision * recall, precision + recall)}


def _mean(scores: dict[str, dict[str, float]]) -> float:
    return sum(each["f1"] for each in scores.values()) / len(scores)
