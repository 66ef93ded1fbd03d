# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Named entities. An item is a list of tokens, and its labels and output are lists of tags.

Whatever scheme the data use, the decisions are IOB2 tags.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import Any

from l2s.algorithms import CRF, AggreVaTe
from l2s.confidence import Entities
from l2s.data import paired, unzipped, window
from l2s.errors import L2SError, located
from l2s.features import Example, words
from l2s.learners import Linear
from l2s.metrics import span_scores
from l2s.model import Model
from l2s.search import Search
from l2s.structures.entity_tags import NOTATIONS, UNKNOWN, USUAL, fault, is_tag, notation_of
from l2s.structures.spans import SCHEMES, elected, reach, respelled, spans, tags_of, votes_for_schemes
from l2s.task import Description, Spelling, task
from l2s.tasks.extra_columns import WithColumns, count_columns, is_count, keep_columns
from l2s.tasks.sequence import sequence

TEMPLATES = words.extend(
    *("suffix5", "prefix4", "case[-1]", "case", "case[1]", "case[2]"),
    *("case[-2]+case[-1]+case", "case[-1]+case+case[1]", "case+case[1]+case[2]+case[3]"),
    *("lower[-2]+lower[-1]", "lower[1]+lower[2]", "lower[-1]+lower[1]", "case[-1]+lower", "lower+case[1]"),
    *("case[-2]+lower[-1]+case", "lower[-2]+case[-1]+case", "case+lower[1]+case[2]", "case+case[1]+lower[2]"),
)

TRAINER = CRF(margin=1.5, weighted=False)
MOST_EDGES, MOST_ITEM_EDGES = 300_000_000, 2_000_000  # of the lattices that a CRF trains on by default
PILOT = 0.5  # of a stream's window: the tokens that measure the price of a false alarm
PRIOR_F1, PRIOR_ENTITIES = 0.5, 5  # what is assumed where few entities are held out


def learn_scheme(X: Sequence[Any], y: Sequence[Any] | None) -> dict[str, Any]:
    """The data's scheme and extra columns, the tags that may follow each tag, and the cost of a false alarm."""
    if y is None:
        raise L2SError("there is nothing to learn from: give the entity tags as y")
    setup = {"scheme": "IOB2", "votes": {}, "follows": {"O": ("O",)}, "false_alarm": price(PRIOR_F1)}
    for item, tags in enumerate(y):
        with located(f"item {item}"):
            setup = with_tags(setup, tags)
    if found := fault(Counter(chain.from_iterable(y))):
        item = next(item for item, tags in enumerate(y) if found[0] in list(tags))
        raise L2SError(f"item {item}: {found[1]}; mend the tags, or use the task `pos` if they mark no entities")
    setup["columns"] = count_columns(X)
    return setup | {"false_alarm": price(held_out_f1(setup, X, y))}


def update_scheme(setup: dict[str, Any], X: Sequence[Any], y: Sequence[Any]) -> dict[str, Any]:
    keep_columns(setup.get("columns"), X)
    [tags] = y
    setup = with_tags(setup, tags)
    notation = setup.get("notation", USUAL)
    if odd := [tag for tag in tags if (notation_of([tag]) or notation) != notation]:
        raise L2SError(f"{odd[0]!r:.60} is not an entity tag like the model's; write it as {notation} is written")
    return setup


def with_tags(setup: dict[str, Any], tags: Sequence[str | None]) -> dict[str, Any]:
    """The setup, with one more sentence's types and its say in the scheme. The first entity sets the notation."""
    if not (suffixes := {f"-{kind}" if kind else "" for _, _, kind in spans(tags)}):
        return setup
    follows, votes = setup["follows"], Counter(setup.get("votes", {setup["scheme"]: 10**9}))
    votes.update(votes_for_schemes(list(tags)))
    if len(follows) == 1 and (notation := notation_of(tags) or USUAL) != USUAL:
        setup = setup | {"notation": notation}
    if any("B" + suffix not in follows for suffix in suffixes):
        ordered = sorted(suffixes | {tag[1:] for tag in follows["O"][1:]})
        opening = ("O", *["B" + suffix for suffix in ordered])
        follows = {"O": opening} | {prefix + suffix: (*opening, "I" + suffix) for suffix in ordered for prefix in "BI"}
    return setup | {"scheme": elected(votes), "votes": dict(votes), "follows": follows}


def price(f1: float) -> float:
    """An entity raises F1 if its chance is above half of F1. This cost of a false one, against 1 for a miss, agrees."""
    return f1 / (2 - f1)


def held_out_f1(setup: dict[str, Any], X: Sequence[Any], y: Sequence[Any]) -> float:
    """Of a pilot on the first items. It holds out their last fifth in one piece, since a document's names recur."""
    X, y = unzipped(pair for _, pair in window(enumerate(paired(X, y)), PILOT))
    cut = 4 * len(X) // 5
    f1, count = 0.0, 0
    with suppress(L2SError):  # there is too little to learn from, or a fault that the real training will report
        pilot = Model(replace(ner, setup=lambda X, y: setup), AggreVaTe(), 2, progress=False, calibrated=False)
        pilot.fit(X[:cut], y[:cut])
        f1, count = span_scores(y[cut:], pilot.predict(X[cut:]))["f1"], sum(len(spans(tags)) for tags in y[cut:])
    return (f1 * count + PRIOR_F1 * PRIOR_ENTITIES) / (count + PRIOR_ENTITIES)


def in_iob2(tags: list[Any]) -> list[Any]:
    """With None for an unknown tag, and the prefix ? for one after it that may either open an entity or continue it."""
    entities = spans(tags)
    gold = tags_of(entities, len(tags), "IOB2")
    if None not in tags and "-" not in tags:
        return gold
    for entity in entities:
        if reach(tags, entity)[0]:
            gold[entity[0]] = "?" + gold[entity[0]][1:]
    return [None if tag in UNKNOWN else known for tag, known in zip(tags, gold, strict=True)]


class Advised(WithColumns):
    """Each token's features, labelled with the reference's advice."""

    def __call__(self, tokens: Any, tags: Any = None, setup: Any = None) -> list[Example]:
        if tags is not None:
            gold, opening, cost = in_iob2(list(tags)), setup["follows"]["O"], setup["false_alarm"]
            tags = [tag and advice(before, tag, opening, cost) for before, tag in pairwise(["O", *gold])]
        return WithColumns.__call__(self, tokens, tags, setup)

    def columns(self, setup: Any) -> int | None:
        return int(setup.get("columns") or 0)


prepare = Advised(TEMPLATES)


def spelling(setup: dict[str, Any]) -> Spelling | None:
    scheme, notation = setup["scheme"], setup.get("notation", USUAL)
    if (scheme, notation) == ("IOB2", USUAL):
        return None
    return Spelling(partial(respelled, scheme, notation=notation), "before" if scheme == "IOB1" else "after")


def greedy_if_large(X: Sequence[Any], y: Sequence[Any] | None) -> AggreVaTe | None:
    """A CRF's time grows with the square of the types. On so much data it also gains the least."""
    types, tokens, longest = set[str](), 0, 0
    with suppress(L2SError, TypeError):  # a fault that `setup` will report
        for tags in () if y is None else y:
            types.update([kind for _, _, kind in spans(tags)])
            tokens, longest = tokens + len(tags), max(longest, len(tags))
    edges = (2 * len(types) + 1) * (len(types) + 2)
    return AggreVaTe() if edges * tokens > MOST_EDGES or edges * longest > MOST_ITEM_EDGES else None


def follows(setup: dict[str, Any]) -> dict[str | None, Any]:
    return {None: setup["follows"]["O"], **setup["follows"]}


def is_sound(setup: Any) -> bool:
    follows = setup["follows"]
    return (
        setup["scheme"] in SCHEMES
        and setup.get("notation", USUAL) in NOTATIONS
        and type(setup["false_alarm"]) is float
        and is_count(setup.get("columns"))
        and type(follows) is dict
        and "O" in follows
        and all(map(is_tag, follows))
        and all(type(tags) in (tuple, list) and set(tags) <= follows.keys() for tags in follows.values())
    )


@task(
    prepare=prepare,
    setup=learn_scheme,
    update=update_scheme,
    spelling=spelling,
    markov_order=1,
    metrics=span_scores,
    defaults={
        "algorithm": TRAINER,
        "for_data": greedy_if_large,
        "epochs": 4,
        "learner": Linear(rate=0.6, margin=2, dropout=0.1),
        "beam": {"algorithm": TRAINER, "exact": TRAINER, "epochs": 5, "learner": Linear(rate=1, dropout=0.2)},
    },
)
@Description("spans", is_sound=is_sound, for_features=sequence, units=Entities(), follows=follows)
def ner(search: Search, examples: list[Example]) -> list[str]:
    """Tag each word from left to right, with only the tags that may follow the last."""
    setup, predict = search.setup, search.predict
    follows, scheme, notation = setup["follows"], setup["scheme"], setup.get("notation", USUAL)
    tags, tag = [], "O"
    for example in examples:
        if example.label is None:
            tag = predict(example, None, follows[tag])
        else:
            oracle, costs = example.label[tag]
            tag = predict(example, oracle, follows[tag], costs=costs)
            search.loss(costs[tag])
        tags.append(tag)
    return tags if scheme == "IOB2" and notation == USUAL else tags_of(spans(tags), len(tags), scheme, notation)


class Advice(dict[str, tuple[str, dict[str, float]]]):
    """For one gold tag and the one before it: by the last tag, a best next tag and the loss that each brings.

    A missed entity costs 1, and a false one `false_alarm`. Both are charged at the tag that makes them
    certain, so from any state the best tags lose nothing more.
    """

    def __init__(self, before: str | None, gold: str, opening: tuple[str, ...], false_alarm: float) -> None:
        self.before, self.gold, self.opening, self.false_alarm = before, gold, opening, false_alarm

    def __missing__(self, last: str) -> tuple[str, dict[str, float]]:
        before, gold, costs = self.before, self.gold, {}
        allowed = self.opening if last == "O" else (*self.opening, "I" + last[1:])
        if before is None:  # so the tag is judged on its own
            good = [tag for tag in allowed if tag == gold or (gold[0] == "?" and tag != "O" and tag[1:] == gold[1:])]
            costs = {tag: (tag not in good) * ((gold != "O") + self.false_alarm * (tag != "O")) for tag in allowed}
            return self.setdefault(last, (good[-1] if good else "O", costs))
        is_right = last != "O" and (last == before or (before[0] == "?" and last[1:] == before[1:]))
        for tag in allowed:
            spoils = is_right and (tag[0] == "I") != (gold[0] == "I")  # it ends too early or late
            misses, invents = tag != gold and gold[0] == "B", tag != gold and tag[0] == "B"
            costs[tag] = spoils + misses + self.false_alarm * (spoils + invents)
        # An entity of the wrong type costs the same wherever it ends: let it end with the gold one.
        oracle = gold if gold in allowed else allowed[-1] if gold[0] == "I" and last != "O" else "O"
        return self.setdefault(last, (oracle, costs))


advice = lru_cache(maxsize=4096)(Advice)
