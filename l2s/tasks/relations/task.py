# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Entity typing and relation extraction, over given mentions.

An item is `(words, mentions)`, with each mention as `(start, end)`. Its labels and output are `(types, relations)`: a
type for each mention, and `(head, tail, type)` for each relation, where head and tail count mentions from 0.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from l2s.data import paired
from l2s.errors import L2SError, located
from l2s.learners import Linear
from l2s.metrics import Tally
from l2s.search import Search
from l2s.task import Description, task
from l2s.tasks.relations.features import Mention, Text
from l2s.tasks.relations.state import Relation, State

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
    defaults={
        "algorithm": "dagger",
        "epochs": 15,
        "learner": Linear(rate=0.5, margin=5, dropout=0.3),
        "beam": {"algorithm": "dagger"},  # a global trainer types the mentions worse, and links them no better
    },
)
@Description("relations", is_sound=is_sound)
def relations(search: Search, item: Item) -> tuple[list[str], list[Relation]]:
    """Type each mention from left to right, then link each pair as its types allow, the nearest pairs first."""
    return _extract(search, item.text, item.types, item.links)


def _extract(
    search: Search, text: Text, gold_types: Sequence[str | None], links: dict[tuple[int, int], list[Link]]
) -> tuple[list[str], list[Relation]]:
    """A round is one mention's type, or one pair's link."""
    setup = search.setup
    reach = setup.get("reach", LEAST_REACH)

    def for_type() -> list[Any]:
        i = state.n_typed
        if i == 0:
            return [text.mentions[i]]
        previous = f"previous={state.typed[0]}"
        return [text.mentions[i], previous, f"{previous} {text.between(i - 1, i)}"]

    def for_link() -> list[Any]:
        return [text.pair(first, second), *_context(state, types)]

    for state in search.loop(State()):
        if state.n_typed < len(gold_types):
            gold = gold_types[state.n_typed]
            kind = search.predict(for_type, gold, learner="type")
            state.add_type(kind)
            search.loss(kind != gold)
            continue
        if state.types is None:
            state.finish_types()
            search.loss(sum([len(set(golds)) for (start, end), golds in links.items() if end - start > reach]))
            continue
        types, first, second = state.types, state.first, state.second
        if second >= len(types) or second - first > reach:
            break
        link, golds = UNRELATED, links.get((first, second), ())
        if allowed := setup.get((types[first], types[second])):
            # After a wrong type the gold link may be out of reach, and then the best is to add none.
            oracle = None if gold_types[first] is None else [each for each in golds if each in allowed] or [UNRELATED]
            link = search.predict(for_link, oracle, allowed, learner="link")
        if link == UNRELATED:
            search.loss(len(set(golds)) if golds else 0)
        else:
            kind, forward = link
            state.add_relation(first if forward else second, second if forward else first, kind)
            search.loss(len(set(golds) ^ {link}))
        state.next_pair()
    return types.copy(), state.relations()


def _context(state: State, types: list[str]) -> list[str]:
    """Features of the decisions so far: the types in and around a pair, and the relations that touch it."""
    first, second, counts = state.first, state.second, state.counts
    pair, inner = f"{types[first]} {types[second]}", types[first + 1 : second]
    features = [f"types={pair}", f"inner={pair} {inner if len(inner) < 3 else 'many'}"]
    features += [f"skips={pair} {kind}" for kind in sorted(set(inner))]
    left, right = repr(types[first - 1]) if first else "", repr(types[second + 1]) if second + 1 < len(types) else ""
    features += [f"outer left={pair} [{left}]", f"outer right={pair} [{right}]"]
    features.append(f"rivals={pair} {min(counts[types[first]], 3)} {min(counts[types[second]], 3)}")
    ones, others = _roles(state, first), _roles(state, second)
    features += [f"role={pair} 0 {role}" for role in ones.values()]
    features += [f"role={pair} 1 {role}" for role in others.values()]
    features += [f"chain={role} {others[via]}" for via, role in ones.items() if via in others]
    features.append(f"found={min(state.n_found, 2)}")
    return features


def _roles(state: State, mention: int) -> dict[int, str]:
    """A mention's role towards each of its partners."""
    as_head, as_tail = state.ties(mention)
    roles = {tail: f"{kind}>" for tail, kind in as_head}
    for head, kind in as_tail:
        roles[head] = f"{kind}<"
    return roles


def _fault(count: int, types: Sequence[str], related: Sequence[Relation]) -> str | None:
    if len(types) != count:
        return f"{len(types)} types for {count} mentions; give one for each"
    for head, tail, kind in related:
        if head == tail or head not in range(count) or tail not in range(count) or not kind:
            return f"the relation {(head, tail, kind)} needs a type and two of the {count} mentions, counted from 0"
    return None
