# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Named entities. An item is a list of words, and its labels and output are lists of tags.

Whatever scheme the data use, the decisions are IOB2 tags.
"""

from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Any

from l2s import features
from l2s.algorithms import CRF, AggreVaTe
from l2s.errors import L2SError, located
from l2s.features import Example
from l2s.items import paired
from l2s.learners import Linear
from l2s.metrics import span_scores
from l2s.search.search import Search
from l2s.spans import scheme_of, spans, tags_of
from l2s.task import task

TEMPLATES = features.words.extend(
    *("suffix5", "prefix4", "case[-1]", "case", "case[1]", "case[2]"),
    *("case[-2]+case[-1]+case", "case[-1]+case+case[1]", "case+case[1]+case[2]+case[3]"),
    *("lower[-2]+lower[-1]", "lower[1]+lower[2]", "lower[-1]+lower[1]", "case[-1]+lower", "lower+case[1]"),
    *("case[-2]+lower[-1]+case", "lower[-2]+case[-1]+case", "case+lower[1]+case[2]", "case+case[1]+lower[2]"),
)


def learn_scheme(X: list[Any], y: list[Any] | None) -> dict[str, Any]:
    """The data's scheme, the tags that may follow each tag, and the cost of a false alarm."""
    if y is None:
        raise L2SError("there is nothing to learn from: give the entity tags as y")
    mentions: Counter[tuple[str, ...]] = Counter()
    for item, (words, tags) in enumerate(paired(X, y)):
        with located(f"item {item}"):
            mentions.update([(kind, *words[start:end]) for start, end, kind in spans(tags)])
    suffixes = [f"-{kind}" if kind else "" for kind in sorted({mention[0] for mention in mentions})]
    opening = ("O", *["B" + suffix for suffix in suffixes])
    follows = {prefix + suffix: (*opening, "I" + suffix) for suffix in suffixes for prefix in "BI"}
    # An entity raises F1 if its chance of being right is above half of F1, so the harder the corpus, the
    # bolder the tagger should be. It is hard to the extent that its names do not recur.
    recurring = 1 - len(mentions) / max(1, mentions.total())
    return {"scheme": scheme_of(y), "follows": {"O": opening, **follows}, "false_alarm": max(0.02, recurring**2)}


def prepare(words: Any, tags: Any, setup: dict[str, Any]) -> list[Example]:
    """Each word's features, labelled with the reference's advice."""
    if tags is None:
        return TEMPLATES(words)
    gold, opening, false_alarm = tags_of(spans(tags), len(tags), "IOB2"), setup["follows"]["O"], setup["false_alarm"]
    return TEMPLATES(words, [advice(before, tag, opening, false_alarm) for before, tag in pairwise(["O", *gold])])


@task(
    prepare=prepare,
    setup=learn_scheme,
    markov=True,
    metrics=span_scores,
    defaults={
        "algorithm": AggreVaTe(),
        "epochs": 4,
        "learner": Linear(rate=0.6, margin=2, dropout=0.1),
        "beam": {"algorithm": CRF(), "epochs": 8, "learner": Linear(rate=0.5)},
    },
)
def ner(search: Search, examples: list[Example]) -> list[str]:
    """Tag each word from left to right, with only the tags that may follow the last."""
    follows, scheme, predict = search.setup["follows"], search.setup["scheme"], search.predict
    tags, tag = [], "O"
    for example in examples:
        if example.label is None:
            tag = predict(example, None, follows[tag])
        else:
            oracle, costs = example.label[tag]
            tag = predict(example, oracle, follows[tag], costs=costs)
            search.loss(costs[tag])
        tags.append(tag)
    return tags if scheme == "IOB2" else tags_of(spans(tags), len(tags), scheme)


class Advice(dict[str, tuple[str, dict[str, float]]]):
    """For one gold tag and the one before it: by the last tag, a best next tag and the loss that each brings.

    A missed entity costs 1, and a false one `false_alarm`. Both are charged at the tag that makes them
    certain, so from any state the best tags lose nothing more.
    """

    def __init__(self, before: str, gold: str, opening: tuple[str, ...], false_alarm: float) -> None:
        self.before, self.gold, self.opening, self.false_alarm = before, gold, opening, false_alarm

    def __missing__(self, last: str) -> tuple[str, dict[str, float]]:
        gold, costs = self.gold, {}
        allowed = self.opening if last == "O" else (*self.opening, "I" + last[1:])
        for tag in allowed:
            spoils = last == self.before != "O" and (tag[0] == "I") != (gold[0] == "I")  # it ends too early or late
            misses, invents = tag != gold and gold[0] == "B", tag != gold and tag[0] == "B"
            costs[tag] = spoils + misses + self.false_alarm * (spoils + invents)
        # An entity of the wrong type costs the same wherever it ends: let it end with the gold one.
        oracle = gold if gold in allowed else allowed[-1] if gold[0] == "I" and last != "O" else "O"
        return self.setdefault(last, (oracle, costs))


advice = lru_cache(maxsize=4096)(Advice)
