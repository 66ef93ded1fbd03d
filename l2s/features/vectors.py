"""Sentences that carry features of their own, as an encoder or `ExtraFeatures` makes them."""

from collections.abc import Iterable, Sequence
from typing import Any

from l2s.errors import L2SError

Extra = tuple[tuple[str, ...], Sequence[Any]]
"""Some templates, and the tokens that they read."""


class Encoded(list[Any]):
    """A sentence's tokens. `Templates` add its `extras` and its `vectors`, an int8 array with a row for each token."""

    extras: Sequence[Extra] = ()

    def __init__(self, tokens: Iterable[Any], vectors: Any, extras: Sequence[Extra] = ()) -> None:
        list.__init__(self, tokens)
        self.vectors, self.extras = vectors, extras


def vectors_of(tokens: Any) -> Any:
    """A sentence's vectors, or None."""
    return tokens.vectors if isinstance(tokens, Encoded) else None


def like(sentence: Any, tokens: list[Any]) -> list[Any]:
    """Other tokens for the same words, with all that the sentence carries."""
    return Encoded(tokens, sentence.vectors, sentence.extras) if isinstance(sentence, Encoded) else tokens


def sentence_of(x: Any) -> Any:
    """An item is a list of tokens, or a tuple that begins with one."""
    return x[0] if isinstance(x, tuple) and x and isinstance(x[0], list) else x


def with_sentence(x: Any, sentence: list[Any]) -> Any:
    return sentence if sentence_of(x) is x else (sentence, *x[1:])


def words_of(x: Any, item: int) -> list[str]:
    try:
        if type(x) is list and "".join(x):  # the quickest check that all are strings
            return x
    except TypeError:
        pass
    tokens = sentence_of(x)
    if hasattr(tokens, "__len__") and not isinstance(tokens, str):
        words = [token[0] if isinstance(token, tuple | list) and token else token for token in tokens]
        if all(isinstance(word, str) for word in words):
            return words
    raise L2SError(f"item {item}: an encoder or extra features need a list of words, and not {x!r:.60}")
