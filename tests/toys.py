"""Small tasks and data that several test files use."""

import random

import l2s


def tagging(search, examples):
    tags = []
    for ex in examples:
        tags.append(search.predict(ex, oracle=ex.label))
        search.loss(tags[-1] != ex.label)
    return tags


@l2s.task(prepare=l2s.features.words, history=2, markov_order=0)
def tag(search, examples):
    return tagging(search, examples)


@l2s.task(history=0)
def classify(search, item):
    features, label = item
    guess = search.predict(features, oracle=label)
    search.loss(guess != label)
    return guess


LEXICON = {
    "DET": ["the", "a"],
    "NOUN": ["cat", "dog", "can", "fish"],
    "VERB": ["sees", "can", "fish", "eats"],
}


def sentences(count, seed=0):
    """Words and tags in which "can" and "fish" need their context."""
    rng = random.Random(seed)
    y = [["DET", "NOUN", "VERB"] + ["DET", "NOUN"] * rng.randrange(3) for _ in range(count)]
    return [[rng.choice(LEXICON[tag]) for tag in tags] for tags in y], y
