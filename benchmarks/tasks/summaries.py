"""Picking sentences for a summary of at most 60 words, under ROUGE-1. The oracle is greedy, so it can be beaten."""

import math
import re
from collections import Counter
from functools import partial
from statistics import fmean

import l2s
from tasks import Problem, gum, mean_of

WORDS, SENTENCES = 60, 25
PERSONAL, COMMON = {"i", "we", "you"}, {"a", "and", "in", "of", "the", "to"}


def tokenise(text):
    return re.findall(r"\w+", text.lower())


def rouge(gold, words):
    return 2 * (gold & Counter(words)).total() / (gold.total() + len(words))


def prepare(sentences, gold):
    counts = Counter(word for words in sentences for word in words if len(word) > 3)
    frequent, title = {word for word, _ in counts.most_common(15)}, counts.keys() & sentences[0]
    described = []
    for i, words in enumerate(sentences):
        features = {
            f"position={i.bit_length()}": 1,
            f"length={len(words) // 6}": 1,
            "frequency": fmean(math.log1p(counts[word]) for word in words),
            "frequent": len(frequent.intersection(words)) / len(words),
            "title": len(title.intersection(words)) / len(words),
            "personal": fmean(word in PERSONAL for word in words),
            "common": fmean(word in COMMON for word in words),
        }
        described.append((words, features))
    return described, gold


def candidates(summary, sentences):
    """Stopping, and then each sentence."""
    said = set(summary)
    additions = [features | {"repeats": len(said.intersection(words)) / len(words)} for words, features in sentences]
    return [["stop", f"stop at={len(summary) // 10}"], *additions]


def greedy(summary, sentences, gold):
    scores = [rouge(gold, summary), *(rouge(gold, summary + words) for words, _ in sentences)]
    return scores.index(max(scores))


@l2s.task(prepare=prepare, history=0)
def summarise(search, item):
    sentences, gold = item
    summary = []
    while sentences := [each for each in sentences if len(summary) + len(each[0]) <= WORDS]:
        oracle = gold and partial(greedy, summary, sentences, gold)
        if not (choice := search.choose(partial(candidates, summary, sentences), oracle)):
            break
        summary += sentences.pop(choice - 1)[0]
    search.loss(lambda: 1 - rouge(gold, summary))
    return summary


def read(*splits):
    X, y = [], []
    for split in splits:
        for document in gum.documents(split):
            X.append([words for each in document if (words := tokenise(" ".join(each.words)))][:SENTENCES])
            # A summary may open with its author in brackets.
            y.append(Counter(tokenise(re.search(r"meta::summary1? = (\(\w+\) )?(.*)", str(document[0]))[2])))
    return X, y


def problem():
    return Problem("Summaries, greedy oracle: ROUGE-1", summarise, read("train"), mean_of(rouge, *read("dev", "test")))
