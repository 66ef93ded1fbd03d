"""The entities and relations of Roth and Yih's corpus, as `.corp` rows or as JSON, read and written without loss."""

import json
import re
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any
from unicodedata import normalize

from l2s.errors import FormatError
from l2s.formats.accents import composed
from l2s.formats.streams import Block, StrPath, blocks, display_name, writing
from l2s.structures import spans

Relation = tuple[int, int, str]
"""The head's and the tail's place among the mentions, and the relation's type."""

LONGEST_LINE = 200_000_000  # a whole corpus in JSON is often one line

_WIDTH, _TYPE, _ROW, _WORD = 9, 1, 2, 5  # of a `.corp` row
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")


class Sentence(ABC):
    """One sentence of either form. Joining `str(sentence)` over a file's sentences gives the file."""

    words: list[str]
    mentions: list[tuple[int, int]]  # each one's first word, and the word after its last
    types: list[str]  # one for each mention
    relations: list[Relation] | None  # None if the file leaves them out

    def __init__(self, source: str, line: int) -> None:
        self._source, self._line = source, line

    def fill(self, types: Sequence[str], relations: Iterable[Relation]) -> None:
        """Replace the mentions' types and the relations."""
        if len(types) != len(self.mentions):
            raise FormatError(f"{self.where()}: {len(types)} types for {len(self.mentions)} mentions; give one each")
        self.types, self.relations = list(types), self._checked(relations)
        self._render(self.relations)

    def where(self) -> str:
        """The place where the sentence begins, as `file:line`."""
        return f"{self._source}:{self._line}"

    def _checked(self, relations: Iterable[Relation]) -> list[Relation]:
        relations, places = list(relations), range(len(self.mentions))
        for head, tail, kind in relations:
            if not (type(head) is type(tail) is int and head in places and tail in places and head != tail):
                raise FormatError(
                    f"{self.where()}: the {kind} relation of {reprlib.repr(' '.join(self.words))} links {head!r} to "
                    f"{tail!r}; name two different mentions out of its {len(places)}, counted from 0 in plain integers"
                )
        return relations

    @abstractmethod
    def _render(self, relations: list[Relation]) -> None:
        """Bring the text up to date."""


class _CorpSentence(Sentence):
    """A block of rows, in which a whole mention takes one row, and then any block of relations."""

    def __init__(self, source: str, block: Block) -> None:
        super().__init__(source, block.line)
        self._leading, self._text = block.leading, block.text + block.separator
        self._rows = [line.split("\t") for line in block.lines]
        self._numbers: list[str] = []  # each mention's row number
        self.words, self.mentions, self.types, self.relations = [], [], [], []
        for line, row in enumerate(self._rows, block.line):
            if len(row) != _WIDTH:
                raise FormatError(
                    f"{source}:{line}: expected {_WIDTH} tab-separated columns, found {len(row)}; "
                    "mend the row or, if the file is JSON, delete what stands before its first bracket"
                )
            words = [row[_WORD]]
            if row[_TYPE] != "O":
                words = [word for word in row[_WORD].split("/") if word] or words
                self.mentions.append((len(self.words), len(self.words) + len(words)))
                self.types.append(normalize("NFC", row[_TYPE]))
                self._numbers.append(row[_ROW])
            self.words += ["," if word == "COMMA" else word for word in words]

    def add_relations(self, block: Block) -> None:
        self._text += block.text + block.separator
        places = {number: place for place, number in enumerate(self._numbers)}
        relations = list(self.relations or ())
        for line, row in enumerate(map(str.split, block.lines), block.line):
            if len(row) != 3 or row[0] == row[1] or row[0] not in places or row[1] not in places:
                raise FormatError(
                    f"{self._source}:{line}: {reprlib.repr(' '.join(row))} is not a relation; "
                    "write the row numbers of two entities of the sentence above, and then a type"
                )
            relations.append((places[row[0]], places[row[1]], normalize("NFC", row[2])))
        self.relations = relations

    def _render(self, relations: list[Relation]) -> None:
        for row, kind in zip([row for row in self._rows if row[_TYPE] != "O"], self.types, strict=True):
            row[_TYPE] = kind
        links = [f"{self._numbers[head]}\t{self._numbers[tail]}\t{kind}" for head, tail, kind in relations]
        self._text = "\n".join([*map("\t".join, self._rows), "", *links, "", ""])

    def __str__(self) -> str:
        return self._leading + self._text


class _JsonSentence(Sentence):
    """One object of the array, with the brackets, commas and white space around it."""

    def __init__(self, source: str, line: int, record: Any, before: str, text: str, after: str) -> None:
        super().__init__(source, line)
        self._record, self._before, self._text, self._after = record, before, text, after
        try:
            self.words, tags, links = record["tokens"], record["tags"], record.get("relations")
            relations = [(link["head"], link["tail"], link["type"]) for link in links or ()]
            valid = all(isinstance(each, str) for each in self.words + tags + [kind for _, _, kind in relations])
        except KeyError, TypeError:
            valid = False
        if not valid or len(tags) != len(self.words) or not all(map(spans.is_tag, tags)):
            raise FormatError(
                f'{self.where()}: {reprlib.repr(text)} is not a sentence; give it "tokens", as many BILOU "tags", '
                'and "relations" that each have a "head", a "tail" and a "type"'
            )
        if "\\u" in text and (half := _SURROGATE.search(json.dumps(record, ensure_ascii=False))):
            raise FormatError(f"{self.where()}: {half[0]!r} is half of a character; complete or remove that escape")
        found = spans.spans(composed(tags))
        self.mentions, self.types = [(start, end) for start, end, _ in found], [kind for _, _, kind in found]
        relations = [(head, tail, normalize("NFC", kind)) for head, tail, kind in relations]
        self.relations = None if links is None else self._checked(relations)

    def _render(self, relations: list[Relation]) -> None:
        tags = list(self._record["tags"])
        for (start, end), kind in zip(self.mentions, self.types, strict=True):
            tags[start:end] = [f"{tag[0]}-{kind}" if kind else tag[0] for tag in tags[start:end]]
        links = [{"head": head, "tail": tail, "type": kind} for head, tail, kind in relations]
        self._text = json.dumps({**self._record, "tags": tags, "relations": links}, ensure_ascii=self._text.isascii())

    def __str__(self) -> str:
        return self._before + self._text + self._after


def read(path: StrPath, encoding: str | None = None) -> Iterator[Sentence]:
    """The sentences of a file, which is JSON if it opens with a bracket. Rows stream, and JSON is read whole."""
    pieces = blocks(path, encoding, LONGEST_LINE)
    if first := next(pieces, None):
        form = _read_json if first.text.lstrip().startswith(("[", "{")) else _read_corp
        yield from form(display_name(path), chain([first], pieces))


def write(path: StrPath, sentences: Iterable[Sentence], encoding: str | None = None) -> None:
    """Write all of one file's sentences, in the form that they were read from."""
    with writing(path, encoding) as stream:
        stream.writelines(map(str, sentences))


def _read_corp(source: str, pieces: Iterator[Block]) -> Iterator[Sentence]:
    sentence = _CorpSentence(source, next(pieces))
    for block in pieces:
        if len(block.lines[0].split()) <= 3:
            sentence.add_relations(block)
        else:
            yield sentence
            sentence = _CorpSentence(source, block)
    yield sentence


def _read_json(source: str, pieces: Iterator[Block]) -> Iterator[Sentence]:
    text = "".join(block.leading + block.text + block.separator for block in pieces)
    try:
        records = json.loads(text)
    except json.JSONDecodeError as error:
        raise FormatError(
            f"{source}:{error.lineno}: not valid JSON: {error.msg} at column {error.colno}; "
            "mend it there, or copy the file again if it is cut"
        ) from None
    except RecursionError, ValueError:
        raise FormatError(
            f"{source}:1: the JSON is nested too deeply, or has a number of thousands of digits; "
            "check that this is a conll04 file"
        ) from None
    if not (isinstance(records, list) and records and all(isinstance(record, dict) for record in records)):
        raise FormatError(f"{source}:1: there are no sentences in it; write one array with an object for each")
    decoder, start = json.JSONDecoder(), text.index("{")
    before = text[:start]
    line = 1 + before.count("\n")
    for record in records:
        _, end = decoder.raw_decode(text, start)
        following = match.end() if (match := _BETWEEN_OBJECTS.match(text, end)) else end
        yield _JsonSentence(source, line, record, before, text[start:end], text[end:following])
        before, start, line = "", following, line + text.count("\n", start, following)
