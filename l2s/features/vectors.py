"""Sentences whose words have vectors, as an encoder makes them."""

from collections.abc import Iterable
from typing import Any


class Encoded(list[Any]):
    """A sentence's tokens. `vectors` is an int8 array with a row for each, which `Templates` add to their features."""

    def __init__(self, tokens: Iterable[Any], vectors: Any) -> None:
        super().__init__(tokens)
        self.vectors = vectors


def vectors_of(tokens: Any) -> Any:
    """A sentence's vectors, or None."""
    return tokens.vectors if isinstance(tokens, Encoded) else None


def like(sentence: Any, tokens: list[Any]) -> list[Any]:
    """Other tokens for the same words, with the sentence's vectors if it has any."""
    return tokens if (vectors := vectors_of(sentence)) is None else Encoded(tokens, vectors)
