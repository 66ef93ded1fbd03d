"""CSV and TSV with a header: a token a row, and a column or empty rows to say where sentences end."""

import csv
import io
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from l2s.errors import FormatError
from l2s.formats import headers, streams
from l2s.formats.accents import composed
from l2s.formats.streams import StrPath

LONGEST = 10_000
"""Rows in one sentence."""

TITLE_LINES = 20  # that may stand above the header
_UNITS = re.compile(r"\b(doc|document|file|article)", re.IGNORECASE)


class Header(NamedTuple):
    """A file's columns, counted from 0."""

    names: list[str]
    delimiter: str
    words: int
    units: list[int]  # those whose change of value begins a sentence
    line: int

    def named(self, row: list[str]) -> dict[int, str]:
        """A row's sentence and document, as far as it gives them."""
        return {i: " ".join(row[i].split()) for i in self.units if i < len(row) and row[i].strip()}


def find_header(lines: Iterable[str]) -> Header | None:
    """The first line that names the words and, unless there is none other, another column."""
    for number, line in enumerate(islice(lines, TITLE_LINES), 1):
        for delimiter in "\t,;|":
            names = [name.strip() for name in _cells(line, delimiter)]
            words = [i for i, name in enumerate(names) if headers.names_words(name)]
            if words and names[1:] and all(len(name) < 40 for name in names):
                column = min(words, key=lambda i: names[i].lower() == "text")
                units = [i for i, name in enumerate(names) if headers.names_sentences(name) or _UNITS.match(name)]
                return Header(names, delimiter, column, units, number)
    return None


class Sentence:
    """The rows of one sentence. Its text also has those that are no tokens: a title, the header, or empty ones."""

    def __init__(self, header: Header, source: str) -> None:
        self.header, self._source = header, source
        self.written: list[list[str]] = []
        self._rows: list[list[str]] = []
        self._lines: list[int] = []
        self.words: list[str] = []

    def add(self, row: list[str], line: int) -> None:
        width, place = len(self.header.names), f"{self._source}:{line}"
        if len(row) <= self.header.words or any(row[width:]):
            raise FormatError(
                f"{place}: expected the header's {width} columns, found {len(row)}; "
                f"mend the row, and put a cell that holds {self.header.delimiter!r} in quotation marks"
            )
        if "\n" in (word := row[self.header.words]).strip():
            raise FormatError(f'{place}: the word runs over several lines; write a lone quotation mark as """"')
        if len(self._rows) == LONGEST:
            raise FormatError(
                f"{place}: no sentence has ended for {LONGEST:,} rows; "
                "add a column named sentence, or put an empty row after each"
            )
        self._rows.append([*row[:width], *[""] * (width - len(row))])
        self.written.append(self._rows[-1])
        self._lines.append(line)
        self.words.append(word.strip() or word)

    def column(self, index: int) -> list[str]:
        """Each word's value in a column, in NFC."""
        return composed([row[index].strip() for row in self._rows])

    def fill(self, values: Sequence[str]) -> None:
        """Add a last column."""
        for row in self.written:
            if [name.strip() for name in row] == self.header.names:
                row.append(headers.ADDED)
        for row, value in zip(self._rows, values, strict=True):
            row.append(value)

    def where(self, word_index: int = 0) -> str:
        return f"{self._source}:{self._lines[word_index] if self._lines else self.header.line}"

    def __str__(self) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.header.delimiter, lineterminator="\n").writerows(self.written)
        return text.getvalue()

    def __repr__(self) -> str:
        return f"<Sentence at {self.where()}: {reprlib.repr(self.words)}>"


def read(path: StrPath, encoding: str | None = None) -> Iterator[Sentence]:
    """Stream the sentences of a file. An empty cell in the sentences' column goes on with the value above it."""
    source, lines = streams.display_name(path), streams.lines(path, encoding)
    top = list(islice(lines, TITLE_LINES))
    if (header := find_header(top)) is None:
        raise FormatError(
            f"{source}:1: it seems to be CSV, but no header names the words' column; "
            "begin it with one such as sentence,word,tag, or give --format if it is not"
        )
    _require_words(top[header.line :], header, source)
    sentence, units = Sentence(header, source), dict.fromkeys(header.units, "")
    sentence.written += [_cells(line, header.delimiter) for line in top[: header.line]]
    is_numbered = any(map(headers.names_sentences, header.names))  # so an empty row ends nothing
    for line, row in _rows(chain(top[header.line :], lines), header, source):
        is_token = any(map(str.strip, row)) and [name.strip() for name in row] != header.names
        named = header.named(row) if is_token else {}
        if sentence.words and not ((is_token or is_numbered) and named.items() <= units.items()):
            yield sentence
            sentence = Sentence(header, source)
        if is_token:
            units |= named
            sentence.add(row, line)
        else:
            sentence.written.append(row)
    yield sentence


def needs_units(lines: list[str], header: Header) -> bool:
    """Whether only a column says where sentences end, which a column file would say with blank lines."""
    rows = [_cells(line, header.delimiter) if line.strip() else [] for line in lines[header.line :]]
    return any(one and other and header.named(one) != header.named(other) for one, other in pairwise(rows))


def _require_words(lines: list[str], header: Header, source: str) -> None:
    rows = (_cells(line, header.delimiter) for line in lines)
    sizes = [len(row[header.words].split()) for row in rows if len(row) > header.words]
    if sum(sizes) >= 2 * len(sizes) > 0:
        raise FormatError(
            f"{source}:{header.line}: the column {header.names[header.words]!r} holds sentences, and not words; "
            'write a word a row, or each text as a line of JSON such as {"text": "..."}'
        )


def _rows(lines: Iterator[str], header: Header, source: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line."""
    if header.delimiter == "\t":
        yield from enumerate((_cells(line, "\t") for line in lines), header.line + 1)
        return
    reader, start = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True), header.line + 1
    try:
        for row in reader:
            yield start, row
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        raise FormatError(
            f'{source}:{start}: not valid CSV ({error}); write a lone quotation mark as """", and close every other'
        ) from None


def _cells(line: str, delimiter: str) -> list[str]:
    """The cells of one line. Many files with tabs quote nothing, and there a quotation mark is a token."""
    plain = line.removesuffix("\n").split(delimiter)
    try:
        cells = next(csv.reader([line], delimiter=delimiter, strict=True), []) if '"' in line else plain
    except csv.Error:
        return plain
    return plain if delimiter == "\t" and len(cells) != len(plain) else [] if cells == [""] else cells
