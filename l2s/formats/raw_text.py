"""The raw text of a treebank, and where its sentences and tokens lie in it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple

from l2s.formats import conllu
from l2s.formats.streams import StrPath

MOST_SENTENCES = 50
"""In one paragraph, for a treebank that marks none."""

RAW_SHARE = 0.1  # of the sentences, in which some tokens touch

_TEXT = re.compile(r"^#\s*text\s*=(.*)", re.MULTILINE)
_RANGE = re.compile(r"^([0-9]+)-([0-9]+)\t([^\t]*)\t.*\t(.*)", re.MULTILINE)
_OPENING = re.compile(r"^#\s*new(par|doc)\b", re.MULTILINE)

Sentences = list[list[tuple[Any, ...]]]


def read(path: StrPath, encoding: str | None = None) -> Iterator[tuple[str, Sentences]]:
    """Stream a CoNLL-U file's paragraphs, as items and labels of `l2s.tasks.segment`."""
    return paragraphs(map(spelling, conllu.read(path, encoding)))


class Spelling(NamedTuple):
    """What a sentence says of its raw text."""

    opens_paragraph: bool
    text: str  # with any space that follows it
    tokens: list[tuple[str, tuple[str, ...]]]  # each one's form and, if it has several, its words


def spelling(sentence: conllu.Sentence) -> Spelling:
    """Its text is its `# text`, or else what `SpaceAfter` implies."""
    lines, words = str(sentence), sentence.words
    tokens, notes = [(word.strip(), tuple[str, ...]()) for word in words], sentence.column("misc")
    for match in reversed(list(_RANGE.finditer(lines))) if sentence.columns == conllu.COLUMNS else ():
        first, last = int(match[1]) - 1, int(match[2])
        tokens[first:last], notes[first:last] = [(match[3].strip(), tuple(words[first:last]))], [match[4]]
    spaces = ["" if "SpaceAfter=No" in note else " " for note in notes]
    given = _TEXT.search(lines)
    text = (
        given[1].strip() + spaces[-1]
        if given and words
        else "".join(map(add, [form for form, _ in tokens], spaces, strict=False))
    )
    return Spelling(bool(_OPENING.search(lines)), text, tokens)


def paragraphs(spellings: Iterable[Spelling]) -> Iterator[tuple[str, Sentences]]:
    """A sentence whose tokens do not spell its text is left out."""
    text, found = "", Sentences()
    for opens_paragraph, own, tokens in spellings:
        if found and (opens_paragraph or len(found) == MOST_SENTENCES):
            yield text.rstrip(), found
            text, found = "", []
        if placed := _placed(tokens, own, len(text)):
            text += own
            found.append(placed)
    if found:
        yield text.rstrip(), found


def is_raw(y: Iterable[Sentences]) -> bool:
    """Whether tokens touch, as they do not in text that was tokenised already."""
    touching = [any(one[1] == other[0] for one, other in pairwise(each)) for sentences in y for each in sentences]
    return sum(touching) > RAW_SHARE * len(touching)


def _placed(tokens: list[tuple[str, tuple[str, ...]]], text: str, base: int) -> list[tuple[Any, ...]]:
    placed, end = list[tuple[Any, ...]](), 0
    for form, words in tokens:
        start = text.find(form, end)
        if not form or start < 0 or text[end:start].strip():
            return []
        end = start + len(form)
        placed.append((base + start, base + end, words) if words else (base + start, base + end))
    return [] if text[end:].strip() else placed
