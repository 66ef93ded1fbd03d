# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Entity typing and relation extraction, over given mentions.

An item is `(words, mentions)`, with each mention as `(start, end)`. Its labels and output are `(types, relations)`: a
type for each mention, and `(head, tail, type)` for each relation, where head and tail count mentions from 0.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from l2s.data import paired
from l2s.errors import L2SError, located
from l2s.learners import Linear
from l2s.metrics import Tally
from l2s.search import Search
from l2s.task import Description, task
from l2s.tasks.relations.features import Mention, Text

Relation = tuple[int, int, str]
Labels = tuple[Sequence[str], Sequence[Relation]]
Link = tuple[str, bool]  # a relation's type, and whether its head is the earlier of the pair

LEAST_REACH = 32
UNRELATED: Link = ("", False)


class Item(NamedTuple):
    text: Text
    types: Sequence[str | None]
    links: dict[tuple[int, int], list[Link]]  # the gold links of each related pair


def constraints(X: Sequence[Any], y: Sequence[Labels] | None) -> dict[Any, Any]:
    """For each two types in order, the links that training saw between such mentions, in either order.

    Under "reach" is how far apart linked mentions may be, so that a long text takes linear time: twice the furthest.
    """
    if y is None:
        raise L2SError("the labels are missing: give y, with (types, relations) for each item")
    setup: dict[Any, Any] = {}
    for item, (x, labels) in enumerate(paired(X, y)):
        with located(f"item {item}"):
            setup = update_constraints(setup, [x], [labels])
    return setup


def update_constraints(setup: dict[Any, Any], X: Sequence[Any], y: Sequence[Labels]) -> dict[Any, Any]:
    [(_, mentions)], [(types, related)] = X, y
    if fault := _fault(len(mentions), types, related):
        raise L2SError(fault)
    for head, tail, kind in related:
        for pair, link in ((types[head], types[tail]), (kind, True)), ((types[tail], types[head]), (kind, False)):
            if link not in (links := setup.get(pair, [UNRELATED])):
                setup = setup | {pair: sorted([*links, link])}
        if 2 * abs(head - tail) > setup.get("reach", LEAST_REACH):
            setup = setup | {"reach": 2 * abs(int(head - tail))}
    return setup


def is_sound(setup: Any) -> bool:
    return type(setup.get("reach", 0)) is int and all(
        type(links) is list and all(type(link) is tuple and len(link) == 2 for link in links)
        for types, links in setup.items()
        if types != "reach"
    )


def prepare(x: tuple[Sequence[str], Sequence[Mention]], y: Labels | None) -> Item:
    words, mentions = x
    for start, end in mentions:
        if not 0 <= start < end <= len(words):
            raise L2SError(f"the mention {(start, end)} is not a span of {len(words)} words; give (start, last + 1)")
    if y is None:
        return Item(Text(words, mentions), [None] * len(mentions), {})
    if fault := _fault(len(mentions), *y):
        raise L2SError(fault)
    links: dict[tuple[int, int], list[Link]] = {}
    for head, tail, kind in y[1]:
        links.setdefault((min(head, tail), max(head, tail)), []).append((kind, head < tail))
    return Item(Text(words, mentions), y[0], links)


def relation_scores(gold: Sequence[Labels], predicted: Sequence[Labels]) -> dict[str, Any]:
    """Micro-averaged F1 of the mentions' types, and of the relations, which need the right type and direction."""
    entities, links = Tally(), Tally()
    for truth, guess in paired(gold, predicted):
        if fault := _fault(len(truth[0]), *guess):
            raise L2SError(f"a prediction does not fit its item: {fault}")
        entities.add_sets(set(enumerate(truth[0])), set(enumerate(guess[0])))
        links.add_sets(set(map(tuple, truth[1])), set(map(tuple, guess[1])))
    scores = {"entity_f1": entities.overall()["f1"], "relation_f1": links.overall()["f1"]}
    return {**scores, "entities": entities.by_label(), "relations": links.by_label()}


@task(
    prepare=prepare,
    setup=constraints,
    update=update_constraints,
    history=0,
    metrics=relation_scores,
    defaults={"algorithm": "dagger", "epochs": 15, "learner": Linear(rate=0.5, margin=5, dropout=0.3)},
)
@Description("relations", is_sound=is_sound)
def relations(search: Search, item: Item) -> tuple[list[str], list[Relation]]:
    """Type each mention from left to right, then link each pair as its types allow, the nearest pairs first."""
    text = item.text
    types: list[str] = []
    for i, gold in enumerate(item.types):
        previous = [f"previous={types[-1]}", f"previous={types[-1]} {text.between(i - 1, i)}"] if i else []
        types.append(search.predict([text.mentions[i], *previous], gold, learner="type"))
        search.loss(types[i] != gold)

    found: list[Relation] = []
    reach = search.setup.get("reach", LEAST_REACH)
    search.loss(sum([len(set(golds)) for (first, second), golds in item.links.items() if second - first > reach]))
    for first, second in _pairs(len(types), reach):
        link, golds = UNRELATED, item.links.get((first, second), [])
        if allowed := search.setup.get((types[first], types[second])):
            # After a wrong type the gold link may be out of reach, and then the best is to add none.
            best = [each for each in golds if each in allowed] or [UNRELATED]
            features = [text.pair(first, second), *_context(first, second, types, found)]
            oracle = None if item.types[first] is None else best
            link = search.predict(features, oracle, allowed, learner="link")
        if link != UNRELATED:
            kind, forward = link
            found.append((first, second, kind) if forward else (second, first, kind))
        search.loss(len(set(golds) ^ ({link} - {UNRELATED})))
    return types, sorted(found)


def _pairs(count: int, reach: int) -> Iterator[tuple[int, int]]:
    return (
        (first, first + distance) for distance in range(1, min(count, reach + 1)) for first in range(count - distance)
    )


def _context(first: int, second: int, types: list[str], found: list[Relation]) -> list[str]:
    """Features of the decisions so far: the types in and around a pair, and the relations that touch it."""
    pair, inner = f"{types[first]} {types[second]}", types[first + 1 : second]
    features = [f"types={pair}", f"inner={pair} {inner if len(inner) < 3 else 'many'}"]
    features += [f"skips={pair} {kind}" for kind in sorted(set(inner))]
    features += [f"outer left={pair} {types[:first][-1:]}", f"outer right={pair} {types[second + 1 :][:1]}"]
    features += [f"rivals={pair} {min(types.count(types[first]), 3)} {min(types.count(types[second]), 3)}"]
    ties: list[list[tuple[int, str]]] = []  # for each of the two, its partners and its role towards them
    for place, mention in enumerate((first, second)):
        ties.append([(tail, f"{kind}>") for head, tail, kind in found if head == mention])
        ties[place] += [(head, f"{kind}<") for head, tail, kind in found if tail == mention]
        features += [f"role={pair} {place} {role}" for _, role in ties[place]]
    features += [f"chain={one} {other}" for via, one in ties[0] for partner, other in ties[1] if via == partner]
    return [*features, f"found={min(len(found), 2)}"]


def _fault(count: int, types: Sequence[str], related: Sequence[Relation]) -> str | None:
    if len(types) != count:
        return f"{len(types)} types for {count} mentions; give one for each"
    for head, tail, kind in related:
        if head == tail or head not in range(count) or tail not in range(count) or not kind:
            return f"the relation {(head, tail, kind)} needs a type and two of the {count} mentions, counted from 0"
    return None
