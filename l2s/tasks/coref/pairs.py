# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""The features of a mention with each of its possible antecedents."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from l2s.features import Example, Templates, vectors_of
from l2s.tasks.coref.text import Phrase, Text, named

LEVELS, TERMS = 12, 128  # into which a cosine is cut, and that are features
SKETCH = Templates(
    *named("likeness+Kind+Kind[a] Form+Form[a] distance+Form Relation[a]+Kind likeness+distance"),
    places=["m", "a"],
    values=["likeness", "distance"],
    vectors=[],
)
PAIR = Templates(
    *named("""
    match match+Kind+Kind[a] match+First match+First+First[a] match+Fine+Fine[a] match+sentences+Kind match+rank+Kind
    match+lower match+overlap overlap+Kind+Kind[a] overlap+First match+Length+Length[a] match+Inner+Inner[a] gap+Kind
    sentences+Form gap+Form rank+Form rank+Kind+sentences nest+Kind+match nest+Form nest+Relation+Relation[a]
    Form+Form[a] Form+Form[a]+quotes Kind+Kind[a]+sentences Form+suffix1[a] Form+lower[a] Form+First[a]
    suffix1+suffix1[a]+match Relation+Relation[a]+Kind Relation[a]+Form+sentences Form+Before[a] Form+After[a]
    Form+Governor[a] Kind+Length[a] lower+lower[a] lower[a]+Kind lower+Kind[a] First+Kind[a]+sentences
    Governor+lower[a] tie tie+Kind+Kind[a] tie+Form tie+match between between+Kind+Kind[a] between+First
    between+Fine+Fine[a] shared shared+Kind+Kind[a] shared+First shared+match size+Kind size+Form size+match+Kind
    Form+pronoun Form+origin within+Kind within+Form+nest exact+match exact+match+Kind exact+Form exact+First+match
    """),
    places=["m", "a"],
    values=[
        *("match", "gap", "sentences", "nest", "rank", "overlap", "quotes", "tie", "between"),
        *("shared", "size", "pronoun", "origin", "within", "exact"),
    ],
    vectors=[],
)
OPENING = Templates(
    *named("""
    lower Kind Form First First+Form Before After Before+Kind After+Kind Relation+Form Length+Kind Inner+First
    Modifier Governor+Relation suffix3 lower+After lower+Before lower+Relation lower+Governor Words seen+Kind
    seen+First seen+Form place+Kind seen+Length Last
    """),
    values=["seen", "place"],
)
LABELS = Templates(
    *named("ours+theirs ours+theirs+Kind same+Kind+Kind[a] same+match Form+theirs same+sentences+First"),
    places=["m", "a"],
    values=["ours", "theirs", "same", "match", "sentences"],
    vectors=[],
)


class Entity:
    """A chain so far."""

    def __init__(self, first: Phrase) -> None:
        self.first, self.latest, self.size, self.pronoun = first, first, 0, ""
        self.texts: set[int] = set()
        self.stems: set[int] = set()
        self.content: set[int] = set()

    def add(self, phrase: Phrase) -> None:
        self.latest, self.size = phrase, self.size + 1
        if phrase.is_pronoun:
            self.pronoun = phrase.form
        else:
            self.texts.add(phrase.text)
            self.stems.add(phrase.stem)
            self.content.update(phrase.content)


class Pairs:
    """What no decision changes. `types` and `titles` are by phrase, if another part has given them."""

    def __init__(self, text: Text, types: list[Any] | None, titles: list[Any] | None) -> None:
        self.text, self.phrases, self.types, self.titles = text, text.phrases, types, titles
        self.sketch, self.pair, self.opening = SKETCH.read(text.rows), PAIR.read(text.rows), OPENING.read(text.encoded)
        self.labels: Any = None if types is None else LABELS.read(text.rows)
        vectors = vectors_of(text.encoded)
        self.directions: Any = None if vectors is None else _directions(vectors)


class Candidates:
    """For one mention: a new entity, and then its `antecedents`, the nearest first. Features are made on demand."""

    def __init__(self, pairs: Pairs, index: int, antecedents: list[int], entities: list[Entity]) -> None:
        self.pairs, self.index, self.antecedents, self.entities = pairs, index, antecedents, entities
        self.phrase = pairs.phrases[index]
        self.matches = [match(self.phrase, pairs.phrases[each]) for each in antecedents]
        seen = [0] * 8
        self.ranks = []  # how many nearer ones match as well
        for each in self.matches:
            self.ranks.append(min(seen[each], 4))
            seen[each] += 1
        self.best = max(self.matches, default=0)

    def __len__(self) -> int:
        return len(self.antecedents) + 1

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def sketches(self) -> list[Example | None]:
        found: list[Example | None] = [None]
        at, phrase, phrases = self.pairs.sketch.at, self.phrase, self.pairs.phrases
        for place, index in enumerate(self.antecedents):
            other = phrases[index]
            entity = self.entities[index]
            likeness = (
                self.matches[place]
                + 8 * self.ranks[place]
                + 40 * (entity.latest is other)
                + 80 * (nest(phrase, other) > 0)
            )
            distance = bucket(self.index - index) * 3 + min(phrase.sentence - other.sentence, 2)
            found.append(at(self.index, index, likeness, distance))
        return found

    def __getitem__(self, option: int) -> Any:
        if option:
            return self.joining(option - 1)
        found, types = self.pairs.opening.at(self.index, self.best, bucket(self.index)), self.pairs.types
        return found if types is None else [found, f"opens {types[self.index]} {self.phrase.kind}"]

    def joining(self, place: int) -> Any:
        pairs, phrase, index, matched = self.pairs, self.phrase, self.antecedents[place], self.matches[place]
        other, entity = pairs.phrases[index], self.entities[index]
        sentences, latest = bucket(phrase.sentence - other.sentence), entity.latest
        both = len(phrase.content & other.content)
        overlap = min(both, 3) + 4 * min(len(phrase.content) - both, 2) + 12 * min(len(other.content) - both, 2)
        shared = (
            (phrase.text in entity.texts) + 2 * (phrase.stem in entity.stems) + 4 * (phrase.content <= entity.content)
        )
        found = pairs.pair.at(
            *(self.index, index, matched, bucket(self.index - index), sentences, nest(phrase, other)),
            *(2 * self.ranks[place] + (latest is other), overlap, 2 * phrase.is_quoted + other.is_quoted),
            *(tie(phrase, other), self.between(other), shared, bucket(entity.size), entity.pronoun, entity.first.form),
            nest(phrase, latest) + 4 * (latest.parent == phrase.parent >= 0),
            (phrase.letters == other.letters)
            + 2 * (phrase.modifier == other.modifier)
            + 4 * (phrase.governor == other.governor),
        )
        more: list[Any] = []
        if pairs.types is not None:
            ours, theirs = pairs.types[self.index], pairs.types[index]
            more.append(pairs.labels.at(self.index, index, ours, theirs, ours == theirs, matched, sentences))
        if pairs.titles is not None:
            more.append(agreement(pairs.titles[self.index], pairs.titles[index]))
        if pairs.directions is not None:
            more.append(self.similarity(index, matched))
        return [found, *more] if more else found

    def between(self, other: Phrase) -> str:
        """The words between two mentions, if there are few."""
        if not 0 <= self.phrase.start - other.end <= 2:
            return "far"
        return " ".join(self.pairs.text.words.lower[other.end : self.phrase.start])

    def similarity(self, index: int, matched: int) -> Example:
        """Of the encoder's vectors: the cosines of the heads and of the spans, and the first terms of the former."""
        product = self.pairs.directions[self.index] * self.pairs.directions[index]
        kinds, (heads, spans) = f"{self.phrase.kind} {self.pairs.phrases[index].kind}", product.sum(axis=1).tolist()
        cosines = f"heads {int(LEVELS * heads)}", f"spans {int(LEVELS * spans)}"
        return Example([product[0, :TERMS], *[f"{each} {other}" for each in cosines for other in (kinds, matched)]])


def agreement(one: Any, other: Any) -> str:
    """Of the titles of two mentions in a chain. The parts that choose links and titles both have this feature."""
    return f"titles {one is None} {other is None} {one == other}"


def match(phrase: Phrase, other: Phrase) -> int:
    """How alike two mentions' words are, from 0 to 7."""
    if phrase.text == other.text:
        return 7
    if phrase.is_pronoun or other.is_pronoun:
        return 0
    if phrase.stem == other.stem:
        return 6 if phrase.content <= other.content else 5
    if phrase.letters == other.initials or phrase.initials == other.letters:
        return 4
    if phrase.content.isdisjoint(other.content):
        return 0
    return 3 if phrase.stem in other.content else 2 if other.stem in phrase.content else 1


def nest(phrase: Phrase, other: Phrase) -> int:
    """0 if the earlier mention has ended; else where in it the later one lies."""
    return (
        0 if other.end <= phrase.start else 1 if phrase.start == other.start else 2 if phrase.head < other.head else 3
    )


def tie(phrase: Phrase, other: Phrase) -> str:
    """How the tree joins their heads, if closely."""
    if phrase.parent == other.head:
        return f"under {phrase.relation}"
    if other.parent == phrase.head:
        return f"over {other.relation}"
    return f"{other.relation} {phrase.relation}" if phrase.parent == other.parent >= 0 else ""


def bucket(count: int) -> int:
    """Exact up to 4, and then by doubling."""
    found = min(count, 4)
    while count > 4:
        found, count = found + 1, count // 2
    return found


def _directions(vectors: Any) -> Any:
    """Each half of each row at length 1."""
    halves = (vectors + np.float32(0.5)).reshape(len(vectors), 2, -1)
    return halves / np.linalg.norm(halves, axis=2, keepdims=True)
