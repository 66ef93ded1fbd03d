"""One text, in which each word has a fixed tag, cut into items of any length. The task promises no merging."""

import random

import l2s
from tasks import Problem, accuracy

TOKENS, VOCABULARY, TAGS = 8000, 500, 4


@l2s.task(prepare=lambda words, _: [l2s.Example([f"word={word}"], word % TAGS) for word in words])
def tag(search, examples):
    tags = []
    for example in examples:
        tags.append(search.predict(example, oracle=example.label))
        search.loss(tags[-1] != example.label)
    return tags


def problem(length, skip=None):
    rng = random.Random(0)
    X = [[rng.randrange(VOCABULARY) for _ in range(length)] for _ in range(TOKENS // length)]
    y = [[word % TAGS for word in words] for words in X]
    return Problem(f"Items of {length:,} steps: accuracy", tag, (X,), accuracy(X, y), skip)
