# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""A document's mentions, with all that the features read of each."""

from typing import Any

import numpy as np

from l2s.errors import L2SError
from l2s.features import Encoded, vectors_of
from l2s.structures.chains import Discourse, crossings
from l2s.structures.trees import BLANK
from l2s.tasks.coref.words import NO_TREE, Words

MOST_WORDS = 12  # of a mention, that count as its content
STEM = 5  # letters
QUOTES = frozenset('"“”„«»「」')


class Phrase:
    """One mention. Equal strings have equal numbers, which are quicker to compare."""

    def __init__(self, start: int, end: int, head: int) -> None:
        self.start, self.end, self.head = start, end, head
        self.sentence = self.parent = self.text = self.stem = self.initials = self.letters = 0
        self.is_pronoun = self.is_quoted = False
        self.content: frozenset[int] = frozenset()
        self.kind = self.form = self.relation = self.modifier = self.governor = BLANK


class Text:
    """Its phrases are in the order of the text, the longer first. `order` gives the place of each among the spans."""

    def __init__(self, discourse: Discourse, vocabulary: dict[str, Any]) -> None:
        self.discourse, self.vocabulary = discourse, vocabulary
        self.words = words = require_sound(discourse)
        spans = () if discourse.spans is None else discourse.spans
        self.order = sorted(range(len(spans)), key=lambda place: (spans[place][0], -spans[place][1]))
        self.crossed = crossings([spans[place] for place in self.order])
        self.phrases: list[Phrase] = []
        self.rows: list[tuple[Any, ...]] = []
        """For templates, each phrase's head word and `COLUMNS`."""
        self._numbers: dict[str, int] = {}
        self._quoted = _quoted(words)
        for place in self.order:
            self.add(spans[place][0], spans[place][1])
        self.encoded = _with_vectors(self.rows, self.phrases, vectors_of(discourse.tokens))

    def __reduce__(self) -> tuple[Any, ...]:
        return Text, (self.discourse, self.vocabulary)

    def add(self, start: int, end: int) -> None:
        words, function_words = self.words, self.vocabulary["function words"]
        lower, size = words.lower, len(words.lower)
        head = words.head(start, end, function_words) if start < end else min(start, size - 1)
        phrase, word = Phrase(start, end, head), words.text[head] if start < end else ""
        content = [each for each in lower[start : min(end, start + 2 * MOST_WORDS)] if each not in function_words]
        capitals = "".join(
            [each[:1] for each in words.text[start : min(end, start + MOST_WORDS)] if each[:1].isupper()]
        )
        phrase.sentence, phrase.parent, phrase.is_quoted = (
            words.sentences[head],
            words.parents[head],
            self._quoted[head],
        )
        phrase.is_pronoun = start == end or (end - start == 1 and lower[head] in self.vocabulary["pronouns"])
        phrase.text, phrase.stem = (
            self.number(" ".join(content or lower[start:end])),
            self.number(word.casefold()[:STEM]),
        )
        phrase.content = frozenset([self.number(each[:STEM]) for each in content[:MOST_WORDS]])
        phrase.initials, phrase.letters = (
            self.number(capitals) if capitals[1:] else -1,
            self.number(word.replace(".", "")),
        )
        is_first = head == words.bounds[phrase.sentence]
        phrase.kind = "pronoun" if phrase.is_pronoun else _case(word, is_first)
        first = (
            lower[start]
            if start < head and (lower[start] in function_words or lower[start] in self.vocabulary["pronouns"])
            else ""
        )
        phrase.form = word.casefold() if phrase.is_pronoun else f"{phrase.kind} {words.fine[head]}"
        after, phrase.relation = lower[end] if end < size else "", words.relations[head]
        phrase.modifier = lower[head - 1] if head > start else ""
        phrase.governor = lower[phrase.parent] if phrase.parent >= 0 else "" if phrase.parent != NO_TREE else after
        before, inner = lower[start - 1] if start else "", lower[head + 1] if head + 1 < end else ""
        self.phrases.append(phrase)
        self.rows.append(
            (
                *(word, phrase.kind, phrase.form, words.fine[head], phrase.relation, first, before, after),
                *(phrase.governor, (end - start).bit_length(), inner, phrase.modifier),
                *(lower[end - 1] if start < end else "", " ".join(content[:4])),
            )
        )

    def number(self, string: str) -> int:
        return self._numbers.setdefault(string, len(self._numbers))


def require_sound(discourse: Discourse) -> Words:
    words = Words(discourse.tokens, discourse.starts)
    for span in () if discourse.spans is None else discourse.spans:
        is_pair = (
            hasattr(span, "__len__") and len(span) == 2 and all(isinstance(each, int | np.integer) for each in span)
        )
        if not (is_pair and words.text and 0 <= span[0] <= span[1] <= len(words.text)):
            raise L2SError(f"the mention {span!r:.60} is not a span of {len(words.text)} words; give (start, last + 1)")
    return words


def _with_vectors(rows: list[Any], phrases: list[Phrase], vectors: Any) -> list[Any]:
    """The rows with a vector each, if an encoder has given the words any: the head's, and then the span's mean."""
    if vectors is None or not phrases:
        return rows
    spans = [vectors[each.start : each.end] if each.start < each.end else vectors[[each.head]] for each in phrases]
    means = np.rint([span.mean(axis=0) for span in spans]).astype(np.int8)
    return Encoded(rows, np.hstack([vectors[[each.head for each in phrases]], means]))


COLUMNS = (
    "kind",
    "form",
    "fine",
    "relation",
    "first",
    "before",
    "after",
    "governor",
    "length",
    "inner",
    "modifier",
    "last",
    "words",
)


def named(templates: str) -> list[str]:
    """Templates in which a column goes by its name in `COLUMNS`, with a capital."""
    for number, name in enumerate(COLUMNS, 1):
        templates = templates.replace(name.title(), f"column{number}")
    return templates.split()


def _case(word: str, is_first: bool) -> str:
    if word[:1].isupper():
        return "capitals" if word[1:2].isupper() else "opening" if is_first else "name"
    return "number" if word[:1].isdigit() else "word"


def _quoted(words: Words) -> list[bool]:
    """By word, whether it follows an odd number of quotation marks. One that stays open counts for four sentences."""
    found, opened = [], -1
    for i, word in enumerate(words.text):
        if opened >= 0 and words.sentences[i] > opened + 3:
            opened = -1
        if word in QUOTES:
            opened = words.sentences[i] if opened < 0 else -1
        found.append(opened >= 0)
    return found
