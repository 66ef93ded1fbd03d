"""Mentions of entities in a document, and the chains that they form."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

__all__ = ["Discourse", "Mention", "chains_of", "crossings"]


class Mention(NamedTuple):
    """The words from `start` to before `end`, counted from 0 in the document."""

    start: int
    end: int
    entity: Any
    """Equal for the mentions of one chain."""

    type: str | None = None
    title: str | None = None


class Discourse(NamedTuple):
    """A document, as the item of a coreference task."""

    tokens: list[Any]
    """Each is a word, or `(word, tag, fine tag, head, relation)`, or the start of that. Heads count as in CoNLL-U."""

    starts: Sequence[int] = (0,)
    """The place of each sentence's first token."""

    spans: Sequence[tuple[int, int]] | None = None
    """The mentions, as (start, end). None has the model find them."""

    candidates: Mapping[str, Sequence[str]] | None = None
    """The titles that a mention may have, by its words with a space between each two."""

    @classmethod
    def of(cls, sentences: Iterable[Iterable[Any]], spans: Any = None, candidates: Any = None) -> Discourse:
        """From a list of tokens for each sentence."""
        tokens, starts = list[Any](), []
        for sentence in filter(None, map(list, sentences)):
            starts.append(len(tokens))
            tokens += sentence
        return cls(tokens, starts, spans, candidates)


def chains_of(mentions: Iterable[Sequence[Any]]) -> list[list[Any]]:
    """The mentions of each entity."""
    found: dict[Any, list[Any]] = {}
    for mention in mentions:
        found.setdefault(mention[2], []).append(mention)
    return list(found.values())


def crossings(spans: Sequence[Sequence[int]]) -> dict[int, list[int]]:
    """For each span that overlaps an earlier one with neither inside the other, the places of those."""
    found, unclosed = {}, list[int]()
    for place in sorted(range(len(spans)), key=lambda place: (spans[place][0], -spans[place][1])):
        start, end = spans[place][:2]
        unclosed = [other for other in unclosed if spans[other][1] > start]
        if crossed := [other for other in unclosed if spans[other][1] < end]:
            found[place] = crossed
        unclosed.append(place)
    return found
