# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Named entities. An item is a list of words, and its labels and output are lists of tags.

Whatever scheme the data use, the decisions are BILOU tags: to know where an entity ends helps to find it.
"""

from functools import lru_cache
from typing import Any

from l2s import features
from l2s.algorithms import AggreVaTe
from l2s.errors import L2SError
from l2s.features import Example
from l2s.learners import Linear
from l2s.metrics import span_scores
from l2s.search.search import Search
from l2s.spans import scheme_of, spans, tags_of
from l2s.task import task

TEMPLATES = features.words.extend("suffix5", "prefix4", "case", "case[-1]", "case[1]", "case[-1]+case+case[1]")

# Predicting an entity raises F1 if its chance of being right is above half of F1. These put the bar at a quarter.
MISS, FALSE_ALARM = 1.0, 1 / 3


def learn_scheme(X: list[Any], y: list[Any] | None) -> dict[str, Any]:
    """The data's scheme, and the tags that may follow each tag, inside a sentence and at its end."""
    if y is None:
        raise L2SError("there is nothing to learn from: give the entity tags as y")
    types = set()
    for item, tags in enumerate(y):
        try:
            types |= {kind for _, _, kind in spans(tags)}
        except L2SError as error:
            raise L2SError(f"item {item}: {error}") from None
    suffixes = [f"-{kind}" if kind else "" for kind in sorted(types)]
    opening = ("O", *[prefix + suffix for suffix in suffixes for prefix in "BU"])
    inside = {prefix + suffix: opening for suffix in suffixes for prefix in "LU"} | {"O": opening}
    inside |= {prefix + suffix: ("I" + suffix, "L" + suffix) for suffix in suffixes for prefix in "BI"}
    at_end = {tag: tuple([each for each in allowed if not is_open(each)]) for tag, allowed in inside.items()}
    return {"scheme": scheme_of(y), "inside": inside, "at_end": at_end}


def prepare(words: Any, tags: Any) -> list[Example]:
    return TEMPLATES(words, None if tags is None else tags_of(spans(tags), len(tags), "BILOU"))


@task(
    prepare=prepare,
    setup=learn_scheme,
    markov=True,
    metrics=span_scores,
    defaults={"algorithm": AggreVaTe(), "epochs": 6, "learner": Linear(dropout=0.3)},
)
def ner(search: Search, examples: list[Example]) -> list[str]:
    """Tag each word from left to right, with only the tags that keep the sequence valid."""
    setup, last = search.setup, len(examples) - 1
    inside, at_end = setup["inside"], setup["at_end"]
    tags, tag, intact = [], "O", False  # intact: the open entity has matched a gold one so far
    for i, example in enumerate(examples):
        allowed, gold = (inside if i < last else at_end)[tag], example.label
        if gold is None:
            tag = search.predict(example, None, allowed)
        else:
            oracle, costs = advice(allowed, intact, gold, "O" if i == last else examples[i + 1].label)
            tag = search.predict(example, oracle, allowed, costs=costs, state=intact if gold[0] in "IL" else None)
            matches = tag == gold and (intact or gold[0] in "BU")
            if not matches and (gold[0] in "LU" or tag[0] in "LU"):
                search.loss(MISS * (gold[0] in "LU") + FALSE_ALARM * (tag[0] in "LU"))
            intact = matches and is_open(tag)
        tags.append(tag)
    return tags_of(spans(tags), len(tags), setup["scheme"])


@lru_cache(maxsize=4096)
def advice(allowed: tuple[str, ...], intact: bool, gold: str, next_gold: str) -> tuple[str, dict[str, float]]:
    """A best tag, and the loss that each allowed tag makes unavoidable."""
    between = allowed[0] == "O"
    alive = intact or (between and gold[0] in "BU")  # the gold entity here can still be found
    costs = {}
    for tag in allowed:
        if alive and tag == gold:
            costs[tag] = 0.0
        else:
            spoils = intact or (between and tag != "O")  # it opens a wrong entity, or makes the open one wrong
            overruns = is_open(tag) and next_gold[0] in "BU"
            costs[tag] = MISS * (alive + overruns) + FALSE_ALARM * spoils
    # An entity that is wrong already costs the same wherever it ends: end it with the gold one, or else now.
    return min(allowed, key=lambda tag: (costs[tag], is_open(tag) != is_open(gold))), costs


def is_open(tag: str) -> bool:
    return tag[0] in "BI"
