"""The columns of CoNLL-2012: a word in the fourth, its tag in the fifth, and its mentions' brackets in the last."""

import re
from collections.abc import Iterator
from typing import Any

from l2s.errors import FormatError
from l2s.formats import mentions, streams
from l2s.formats.accents import composed
from l2s.formats.streams import StrPath
from l2s.structures.chains import Mention

BEGINNING = re.compile(r"#\s*begin document")
_LAST = re.compile(r"\S+(?=\s*$)")


class Document(mentions.Document):
    def __init__(self, numbered: list[tuple[int, str]], source: str) -> None:
        lines, places, rows = [line for _, line in numbered], [f"{source}:{number}" for number, _ in numbered], []
        sentences: list[list[Any]] = [[]]
        for place, line in enumerate(lines):
            if not (cells := line.split()):
                sentences.append([])
            elif not line.startswith("#"):
                if len(cells) < 5 or not cells[2].isdecimal():
                    raise FormatError(
                        f"{places[place]}: a row of CoNLL-2012 has the document, the part, the word's number, "
                        "the word, and at the end its mentions; mend it, or give --format if this is another format"
                    )
                rows.append(place)
                sentences[-1].append(tuple(composed(cells[3 : 5 if cells[5:] and cells[4] not in "-_" else 4])))
        super().__init__(lines, places, rows, sentences)

    def _cell(self, line: str) -> str:
        cell = line.split()[-1]
        # A bar between an opening bracket and a closing one is all that keeps them apart.
        return "" if cell in "-_" else "".join(sorted(cell.split("|"), key=lambda each: each[:1] == "("))

    def _with_cell(self, line: str, brackets: list[str]) -> str:
        return _LAST.sub("|".join(brackets) or "-", line)

    def _mention(self, start: int, end: int, entity: str, fields: list[str]) -> Mention:
        return Mention(start, end, entity)

    def _fields(self, marked: mentions.Marked, number: int) -> list[str]:
        return [str(number - 1)]


def read(path: StrPath, encoding: str | None = None) -> Iterator[Document]:
    """Stream the documents of a file. Each begins at `#begin document`."""
    lines = enumerate(streams.lines(path, encoding), 1)
    for numbered in mentions.grouped(lines, lambda each: BEGINNING.match(each[1])):
        yield Document(numbered, streams.display_name(path))


def is_shown(source: streams.Source) -> bool:
    """Whether a file opens as this format does."""
    return any(map(BEGINNING.match, source.head(5)))
