"""What `Model.annotate` returns. Offsets count the characters of the original string, and an end is excluded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

from l2s.prose import picture
from l2s.structures.spans import Span


class Token(NamedTuple):
    """One word. A field that the model does not predict is None."""

    text: str
    start: int
    end: int
    tag: str | None = None
    fine_tag: str | None = None
    head: int | None = None  # counted from 1 in the sentence; 0 for the root
    relation: str | None = None


class Entity(NamedTuple):
    text: str
    start: int
    end: int
    label: str


class Sentence:
    """One sentence: the `cuts` that a segmenter made in `source`, which begins at the offset `base`."""

    def __init__(self, source: str, base: int, cuts: list[tuple[Any, ...]], opens_paragraph: bool = False) -> None:
        self.source, self.base, self.cuts, self.opens_paragraph = source, base, cuts, opens_paragraph
        self.fields: dict[str, Sequence[Any]] = {}
        """By word, the values of some fields of `Token`."""
        self.spans: list[Span] = []
        """The entities, by word."""
        self.scores: list[float] | None = None
        """For each of those, the chance that it is right, if scores were asked for."""
        self.word_scores: list[float] | None = None
        """The same for each word's arc, or else its tag."""
        self.chains: list[tuple[int, int]] | None = None
        """From a coreference model, for each of those: the number of its chain, and how many mentions that has."""

    @classmethod
    def from_words(cls, words: Sequence[str], text: str | None = None) -> Sentence:
        """The words where they stand in `text`, if they all do; or else in a text of themselves with spaces between."""
        text, cuts, end = " ".join(words) if text is None else text, [], 0
        for word in words:
            if (start := text.find(word, end)) < 0:
                return cls.from_words(words)
            cuts.append((start, end := start + len(word)))
        return cls(text, 0, cuts, opens_paragraph=True)

    @property
    def start(self) -> int:
        return int(self.base + self.cuts[0][0])

    @property
    def end(self) -> int:
        return int(self.base + self.cuts[-1][1])

    @property
    def text(self) -> str:
        return self.source[self.cuts[0][0] : self.cuts[-1][1]]

    @cached_property
    def words(self) -> list[str]:
        source = self.source
        try:
            return [source[start:end] for start, end in self.cuts]
        except ValueError:  # some token has several words
            return [word for cut in self.cuts for word in (cut[2] if cut[2:] else [source[cut[0] : cut[1]]])]

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        """Each word's start and end. The words of a token such as "del", which do not spell it, each have its own."""
        base = self.base
        if len(self.words) == len(self.cuts):
            return [(base + start, base + end) for start, end in self.cuts]
        return [(base + start, base + end) for cut in self.cuts for start, end in self._places(*cut)]

    @cached_property
    def tokens(self) -> list[Token]:
        fields = (self.fields.get(name, repeat(None)) for name in Token._fields[3:])
        return list(map(Token._make, zip(self.words, *zip(*self.offsets, strict=True), *fields, strict=False)))

    @cached_property
    def entities(self) -> list[Entity]:
        places = [(self.offsets[first][0], self.offsets[stop - 1][1], label) for first, stop, label in self.spans]
        return [Entity(self.source[a - self.base : b - self.base], a, b, label) for a, b, label in places]

    def __repr__(self) -> str:
        return f"<Sentence {self.start}:{self.end} {self.text!r:.60}>"

    def _places(self, start: int, end: int, words: Sequence[str] = ()) -> Iterator[tuple[int, int]]:
        spells = "".join(words) == self.source[start:end]
        for word in words or [""]:
            yield start, start + len(word) if spells else end
            start += len(word) * spells


@dataclass
class Document:
    """A text and its sentences. Jupyter shows it as a picture."""

    text: str
    sentences: list[Sentence]

    @cached_property
    def tokens(self) -> list[Token]:
        return list(chain.from_iterable(each.tokens for each in self.sentences))

    @cached_property
    def entities(self) -> list[Entity]:
        return list(chain.from_iterable(each.entities for each in self.sentences))

    @cached_property
    def scores(self) -> list[float]:
        """Those of `entities`, if they were asked for."""
        return list(chain.from_iterable(each.scores or () for each in self.sentences))

    @cached_property
    def chains(self) -> list[list[Entity]]:
        """From a coreference model, the mentions of each thing."""
        found: dict[int, list[Entity]] = {}
        for each in self.sentences:
            for entity, (number, _) in zip(each.entities, each.chains or (), strict=False):
                found.setdefault(number, []).append(entity)
        return list(found.values())

    def __repr__(self) -> str:
        return f"<Document of {len(self.sentences):,} sentences: {self.text!r:.60}>"

    def _repr_html_(self) -> str:
        return picture.fragment(self.sentences)
