# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""The features of mentions and of pairs of them. They read words alone, in any language."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, islice, pairwise
from typing import Any
from unicodedata import normalize

from l2s.features import Example, vectors_of

Mention = tuple[int, int]
_MARGIN = 3
_RUNS = re.compile(r"(.)\1+")


class Text:
    """A sentence and its mentions. Each one's features are computed once."""

    def __init__(self, words: Sequence[str], mentions: Sequence[Mention]) -> None:
        vectors = vectors_of(words)
        words = ["<s>"] * _MARGIN + [normalize("NFC", word) for word in words] + ["</s>"] * _MARGIN
        self._spans = [(start + _MARGIN, end + _MARGIN) for start, end in mentions]
        self._words, self._shapes = words, [_shape(word) for word in words]
        self._lower = [word.casefold() for word in words]
        self._masked = self._lower.copy()  # a mention is one "@", and then empty strings
        for start, end in self._spans:
            self._masked[start:end] = ["@"] + [""] * (end - start - 1)
        self._pairs: dict[tuple[int, int], Example] = {}
        # What each word adds between two mentions is the same for every pair.
        self._between = {word: f"between={word[:5]}" for word in self._masked}
        self._marks = {word: "w" if word[:1].isalnum() else word[:1] for word in self._between}
        self._count = f"mentions={min(len(mentions), 6)}"
        self._sides: dict[Mention, tuple[Example, ...]] = {}
        meanings = [[] if vectors is None else [vectors[start:end].mean(axis=0)] for start, end in mentions]
        self.mentions = [Example(self._mention(*span) + more) for span, more in zip(self._spans, meanings, strict=True)]

    def between(self, first: int, second: int) -> str:
        """The few words between two mentions, or else only that they are far apart."""
        (_, start), (end, _) = self._in_order(first, second)
        words = list(islice(filter(None, map(self._masked.__getitem__, range(start, end))), 4))
        return " ".join(words) if len(words) <= 3 else "far"

    def pair(self, first: int, second: int) -> Example:
        if (example := self._pairs.get((first, second))) is None:
            example = self._pairs[first, second] = Example(self._pair(first, second))
        return example

    def _in_order(self, first: int, second: int) -> tuple[Mention, Mention]:
        one, other = self._spans[first], self._spans[second]
        return (one, other) if one <= other else (other, one)

    def _side(self, span: Mention) -> tuple[Example, ...]:
        """What a mention adds to any pair: the words before it, after it, and in it as the first and the second."""
        if (side := self._sides.get(span)) is None:
            start, end = span
            side = self._sides[span] = (
                _stems("before", *self._masked[start - _MARGIN : start]),
                _stems("after", *self._masked[end : end + _MARGIN]),
                *_as_either(" ".join(self._shapes[start:end]), *self._lower[start:end]),
            )
        return side

    def _mention(self, start: int, end: int) -> list[str]:
        lower, shapes, masked = self._lower, self._shapes, self._masked
        shape, last = " ".join(shapes[start:end]), end - 1
        features = [f"name={' '.join(lower[start:end])}", f"shape={shape}", f"length={min(end - start, 5)}"]
        features += [f"first={lower[start]}", f"last={lower[last]}"]
        features += [f"first shape={shapes[start]}", f"last shape={shapes[last]}"]
        features += [f"ending={lower[last][-size:]}" for size in (1, 2, 3, 4)]
        for i in range(start, end):
            features += [f"word={lower[i]}", f"word shape={shapes[i]}", f"size={shapes[i]} {min(len(lower[i]), 9)}"]
            marked = f"<{lower[i]}>"
            features += [f"gram={marked[at : at + n]}" for n in (3, 4) for at in range(len(marked) - n + 1)]
        for side, near, far in (("left", start - 1, start - 2), ("right", end, end + 1)):
            features += [f"{side}={lower[near]}", f"{side} shape={shapes[near]}", f"{side} far={lower[far]}"]
            features += [f"{side} two={masked[near]} {masked[far]}", f"{side} ending={lower[near][-2:]}"]
            features += [f"{side} shapes={shapes[near]} {shapes[far]}", f"{side} with={lower[near]} {shape}"]
        features += [f"around={lower[start - 1]} {lower[end]}", f"shapes={shapes[start - 1]} {shape} {shapes[end]}"]
        features += [f"before={word}" for word in masked[start - _MARGIN : start]]
        features += [f"after={word}" for word in masked[end : end + _MARGIN]]
        return list(dict.fromkeys(features))

    def _pair(self, first: int, second: int) -> list[Any]:
        earlier, later = self._in_order(first, second)
        (start, middle), (resume, end) = earlier, later
        (before, _, as_first, _), (_, after, _, as_second) = self._side(earlier), self._side(later)
        lower, gap = self._lower, [word for word in self._masked[middle:resume] if word]
        outline = "".join([mark for mark, _ in groupby([self._marks[word] for word in gap])])
        left, right, one, other = lower[start - 1], lower[end], lower[middle - 1], lower[end - 1]
        features: list[Any] = [_size(len(gap).bit_length(), min(gap.count("@"), 4)), f"outline={outline}"]
        features += [f"gap={' '.join(gap)}", *_ends(*gap[:1], *gap[-1:]), _two("opens", *gap[:2])]
        features += [_two("closes", *gap[-2:]), f"outline opens={outline[:3]}", f"outline closes={outline[-3:]}"]
        features += dict.fromkeys([self._between[word] for word in gap])
        if len(gap) <= 8:
            features += dict.fromkeys([f"bigram={left} {right}" for left, right in pairwise(gap)])
        features += [_stems("late", *gap[-4:]), _stems("early", *gap[:4]), before, after]
        features += [f"left={left}", f"right={right}", f"left outline={left} {outline}"]
        features += [f"right outline={right} {outline}", as_first, as_second]
        return [*features, f"names={one} {other}", "same=True" if one == other else "same=False", self._count]


# The pairs of a sentence share these parts, so each is hashed once.
@lru_cache(maxsize=256)
def _stems(name: str, *words: str) -> Example:
    return Example(list(dict.fromkeys([f"{name}={word[:5]}" for word in words])))


@lru_cache(maxsize=256)
def _two(name: str, *words: str) -> str:
    return f"{name} two={list(words)}"


@lru_cache(maxsize=256)
def _size(distance: int, skipped: int) -> Example:
    return Example([f"distance={distance}", f"skipped={skipped}", f"both={distance} {skipped}"])


def _ends(*words: str) -> tuple[str, str, str]:
    opens, closes = (f"[{words[0]!r}]", f"[{words[1]!r}]") if words else ("[]", "[]")
    return f"opens={opens}", f"closes={closes}", f"ends={opens} {closes}"


def _as_either(shape: str, *words: str) -> list[Example]:
    names = [*dict.fromkeys([f"={word}" for word in words]), f" shape={shape}"]
    return [Example([role + name for name in names]) for role in ("first", "second")]


@lru_cache(maxsize=16_384)
def _shape(word: str) -> str:
    classes = ("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word)
    return _RUNS.sub(r"\1\1", "".join(classes))
