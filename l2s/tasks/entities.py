# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Named entities. An item is a list of words, and its labels and output are lists of tags.

Whatever scheme the data use, the decisions are IOB2 tags.
"""

from collections import Counter
from functools import lru_cache
from typing import Any

from l2s import features
from l2s.algorithms import AggreVaTe
from l2s.errors import L2SError, located
from l2s.features import Example
from l2s.learners import Linear
from l2s.metrics import span_scores
from l2s.search.search import Search
from l2s.spans import scheme_of, spans, tags_of
from l2s.task import task

TEMPLATES = features.words.extend(
    *("suffix5", "prefix4", "case[-2]", "case[-1]", "case", "case[1]", "case[2]"),
    *("case[-2]+case[-1]+case", "case[-1]+case+case[1]", "case+case[1]+case[2]+case[3]"),
)


def learn_scheme(X: list[Any], y: list[Any] | None) -> dict[str, Any]:
    """The data's scheme, the tags that may follow each tag, and the cost of a false alarm."""
    if y is None:
        raise L2SError("there is nothing to learn from: give the entity tags as y")
    mentions: Counter[tuple[str, ...]] = Counter()
    for item, (words, tags) in enumerate(zip(X, y, strict=True)):
        with located(f"item {item}"):
            mentions.update([(kind, *words[start:end]) for start, end, kind in spans(tags)])
    suffixes = [f"-{kind}" if kind else "" for kind in sorted({mention[0] for mention in mentions})]
    opening = ("O", *["B" + suffix for suffix in suffixes])
    follows = {prefix + suffix: (*opening, "I" + suffix) for suffix in suffixes for prefix in "BI"}
    # An entity raises F1 if its chance of being right is above half of F1, so the harder the corpus, the
    # bolder the tagger should be. It is hard to the extent that its names do not recur.
    recurring = 1 - len(mentions) / max(1, mentions.total())
    return {"scheme": scheme_of(y), "follows": {"O": opening, **follows}, "false_alarm": max(0.02, recurring**2)}


def prepare(words: Any, tags: Any) -> list[Example]:
    return TEMPLATES(words, None if tags is None else tags_of(spans(tags), len(tags), "IOB2"))


@task(
    prepare=prepare,
    setup=learn_scheme,
    markov=True,
    metrics=span_scores,
    defaults={"algorithm": AggreVaTe(), "epochs": 5, "learner": Linear(rate=0.6, margin=2, dropout=0.2)},
)
def ner(search: Search, examples: list[Example]) -> list[str]:
    """Tag each word from left to right. The loss is the entities missed, plus a share of the false ones."""
    follows, false_alarm = search.setup["follows"], search.setup["false_alarm"]
    tags, tag, intact = [], "O", None  # intact: the open entity has matched a gold one so far
    for example in examples:
        allowed, gold = follows[tag], example.label
        if gold is None:
            tag = search.predict(example, None, allowed)
        else:
            oracle, costs = advice(allowed, gold, intact, false_alarm)
            tag = search.predict(example, oracle, allowed, costs=costs, state=intact)
            search.loss(costs[tag])
            intact = None if gold == "O" else tag == gold and bool(intact or gold[0] == "B")
        tags.append(tag)
    scheme = search.setup["scheme"]
    return tags if scheme == "IOB2" else tags_of(spans(tags), len(tags), scheme)


@lru_cache(maxsize=4096)
def advice(allowed: tuple[str, ...], gold: str, intact: bool | None, false_alarm: float) -> tuple[str, Any]:
    """A best tag, and the loss that each allowed tag makes certain. After it, the best tags lose nothing more."""
    costs = {}
    for tag in allowed:
        spoils = bool(intact) and (tag[0] == "I") != (gold[0] == "I")  # the open entity ends early or late
        misses, invents = tag != gold and gold[0] == "B", tag != gold and tag[0] == "B"
        costs[tag] = spoils + misses + false_alarm * (spoils + invents)
    # An entity that is wrong already costs the same wherever it ends: let it end with the gold one.
    return gold if gold in allowed else allowed[-1] if gold[0] == allowed[-1][0] == "I" else "O", costs
