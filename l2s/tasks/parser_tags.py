# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Where the parser's tags come from: the input, or a tagger of its own."""

from random import Random
from typing import Any

from l2s.errors import L2SError
from l2s.model import Model
from l2s.tasks.tagging import pos

BLANK = "_"
FOLDS = 5
MOST_TAG_PAIRS = 300  # past this, fine tags are too slow to learn, and too sparse to help
BLANKED_SHARE = 0.1


def learn_tags(X: list[Any], y: list[Any]) -> tuple[dict[str, Any], list[Any]]:
    """What `tagged` needs, and the sentences with the tags to train on."""
    if any(not isinstance(token, str) for tokens in X for token in tokens):
        # Some sentences lose their fine tags, so that input with only coarse ones is parsed well too.
        random, setup = Random(0), {"tagger": None, "reads_tags": True}
        return setup, [[token[:2] for token in tokens] if random.random() < BLANKED_SHARE else tokens for tokens in X]
    tags = [[tuple(arc[2:4]) for arc in arcs] for arcs in y]
    kinds = {pair for pairs in tags for pair in pairs}
    if kinds <= {()}:
        return {"tagger": None, "reads_tags": False}, X
    if () in kinds:
        raise L2SError("some words of y have tags after their head and relation, and some have none")
    if len(kinds) > MOST_TAG_PAIRS:
        tags = [[(pair[0], BLANK) for pair in pairs] for pairs in tags]
    training = [Guessed(words, guess) for words, guess in zip(X, jackknifed(X, tags), strict=True)]
    return {"tagger": Model(pos, progress=False).fit(X, tags), "reads_tags": False}, training


class Guessed(list[str]):
    """The words of a training sentence, with the tags of a tagger that never saw it."""

    def __init__(self, words: list[str], tags: list[Any]) -> None:
        super().__init__(words)
        self.tags = tags


def jackknifed(X: list[Any], tags: list[Any]) -> list[Any]:
    """Tags with the mistakes of unseen text. Folds are contiguous, since one document's sentences share words."""
    guessed = []
    for fold in range(FOLDS):
        start, end = fold * len(X) // FOLDS, (fold + 1) * len(X) // FOLDS
        others = X[:start] + X[end:]
        if start < end and any(others):
            guessed += Model(pos, epochs=4, progress=False).fit(others, tags[:start] + tags[end:]).predict(X[start:end])
        else:
            guessed += tags[start:end]
    return guessed


def tagged(tokens: Any, setup: dict[str, Any]) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
    """Each token as (word, tag, fine tag), and each one's predicted tags, if any."""
    if isinstance(tokens, str):
        raise L2SError(f"a sentence is a list of tokens, not {tokens!r:.60}; X is a list of such lists")
    if setup["reads_tags"]:
        for token in tokens:
            if not isinstance(token, (tuple, list)) or len(token) < 2 or token[1] in (BLANK, "", None):
                raise L2SError(f"the token {token!r:.60} has no tag, but this parser reads (word, tag) pairs")
        return [token if len(token) > 2 else (*token, BLANK) for token in tokens], [()] * len(tokens)
    if not all(isinstance(token, str) for token in tokens):
        raise L2SError("this parser was trained on words alone, so each token must be a string")
    if isinstance(tokens, Guessed):
        tags = tokens.tags
    else:
        tags = setup["tagger"].predict([tokens])[0] if setup["tagger"] else [()] * len(tokens)
    return [(word, *pair, BLANK, BLANK)[:3] for word, pair in zip(tokens, tags, strict=True)], tags
