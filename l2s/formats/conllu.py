"""CoNLL-U, the format of Universal Dependencies, read and written without loss."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from l2s.errors import FormatError, L2SError
from l2s.formats.streams import StrPath, blocks, display_name, writing

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WIDTH = len(COLUMNS)
_STRIDE = _WIDTH - 1
_COMMENTS = re.compile(r"(?:#.*\n)*")
_RANGE = re.compile(r"([1-9][0-9]{0,8})-([1-9][0-9]{0,8})")


class Sentence:
    """One sentence. Its words and columns leave out multiword tokens and empty nodes; its text keeps them.

    `Sentence(text)` parses comments and rows, without blank lines; `source` and `line` are for messages.
    """

    # The rows are split at tabs only, into one flat list: a column is a strided slice, and one join gives the
    # text back. The price is that a row's MISC, its line feed and the next row's ID share one cell, a "seam".
    __slots__ = ("_cells", "_comments", "_line", "_others", "_source", "words")

    def __init__(self, text: str, source: str = "<sentence>", line: int = 1) -> None:
        if text and text[-1] != "\n":
            text += "\n"
        start = match.end() if (match := _COMMENTS.match(text)) else 0
        self._source, self._line, self._comments = source, line, text[:start]
        body = text[start:]
        rows = body.count("\n")
        self._cells = cells = body.split("\t")
        if len(cells) != rows * _STRIDE + 1:
            raise self._row_error(body)

        # If each seam holds one of the line feeds, every row has the right width.
        seams = cells[_STRIDE::_STRIDE]
        self._others: Sequence[int] = ()  # the rows of multiword tokens and empty nodes
        if rows and not (cells[0] == "1" and all(map(str.endswith, seams, _seam_ends(rows)))):
            others = _other_rows([cells[0]] + [seam.partition("\n")[2] for seam in seams[:-1]])
            if isinstance(others, int):
                raise self._row_error(body)
            self._others = others
        self.words: list[str] = self._without_others(cells[1::_STRIDE])
        if not all(self.words):
            raise FormatError(f"{self.where(self.words.index(''))}: FORM is empty; write the word, or _")

    @classmethod
    def from_words(cls, words: Sequence[str]) -> "Sentence":
        """A sentence with these words, and `_` in every other column."""
        blanks = "\t_" * _STRIDE + "\n"
        sentence = cls("".join([f"{number}{blanks}" for number in range(1, len(words) + 1)]))
        sentence.fill("form", words)
        return sentence

    def column(self, name: str) -> list[str]:
        """Each word's value in a column, as written."""
        if name == "id":
            return [str(number) for number in range(1, len(self.words) + 1)]
        values = self._without_others(self._cells[_index(name) :: _STRIDE])
        return [seam.partition("\n")[0] for seam in values] if name == "misc" else values

    def labels(self, name: str) -> list[str]:
        """Each word's value in a column that must be annotated, without stray spaces around it."""
        values = [value.strip(" ") for value in self.column(name)]
        if "_" in values or not all(values):
            index = next(i for i, value in enumerate(values) if value in ("_", ""))
            raise FormatError(
                f"{self.where(index)}: the word {reprlib.repr(self.words[index])} has no {name.upper()}; "
                f"fill in column {_index(name) + 1}, or use a file that is annotated with it"
            )
        return values

    def fill(self, name: str, values: Sequence[str]) -> None:
        """Set a column, with one value for each word."""
        index, count = _index(name), len(self.words)
        if index == 0:
            raise L2SError(f"{self.where()}: ID cannot be filled, since it follows from the order of words")
        if len(values) != count:
            raise FormatError(
                f"{self.where()}: {len(values)} {name.upper()} values for {count} words; give one for each"
            )
        if _breaks_row("".join(values)) or not all(values):
            bad = next(i for i, value in enumerate(values) if not value or _breaks_row(value))
            raise FormatError(
                f"{self.where(bad)}: cannot write {reprlib.repr(values[bad])} as {name.upper()}; "
                "a value must not be empty, or hold a tab or a line break"
            )
        if name == "form":
            self.words = list(values)
        cells = self._cells
        if name == "misc":
            seams = self._without_others(cells[index::_STRIDE])
            values = [value + seam[seam.index("\n") :] for value, seam in zip(values, seams, strict=True)]
        if self._others:
            values = list(values)
            for row in self._others:
                values.insert(row, cells[row * _STRIDE + index])
        cells[index::_STRIDE] = values

    def where(self, word_index: int = 0) -> str:
        """The place of a word, counted from 0, as `file:line`."""
        if not self.words:
            return f"{self._source}:{self._line}"
        row = word_index
        for other in self._others:
            row += other <= row
        return self._place(row)

    def __str__(self) -> str:
        rows = "\t".join(self._cells)
        return f"{self._comments}{rows}\n"

    def __repr__(self) -> str:
        return f"<Sentence at {self.where()}: {reprlib.repr(self.words)}>"

    def _place(self, row: int) -> str:
        line = self._line + self._comments.count("\n") + row
        return f"{self._source}:{line}"

    def _without_others(self, values: list[str]) -> list[str]:
        for row in reversed(self._others):
            del values[row]
        return values

    def _row_error(self, body: str) -> FormatError:
        rows = [line.split("\t") for line in body[:-1].split("\n")]
        for number, row in enumerate(rows):
            if row[0].startswith("#"):
                problem = "a comment after a word; put a blank line before it, or move it above the words"
            elif len(row) == _WIDTH:
                continue
            elif row[0][:1].isdigit() and len(row) < _WIDTH <= len(" ".join(row).split()):
                problem = f"spaces in place of tabs; CoNLL-U needs {_WIDTH} columns with a tab between each"
            else:
                cure = "complete the row" if len(row) < _WIDTH else "remove the extra tabs"
                problem = (
                    f"expected {_WIDTH} tab-separated columns, found {len(row)}; "
                    f"{cure}, or give --format if this is not CoNLL-U"
                )
            return FormatError(f"{self._place(number)}: {problem}")
        bad = _other_rows([row[0] for row in rows])
        assert isinstance(bad, int)
        found = rows[bad][0]
        if bad and (found == "1" or found.startswith("1-")):
            problem = "the IDs start again at 1; put a blank line between sentences"
        else:
            expected = sum(row[0].isdigit() for row in rows[:bad]) + 1
            problem = (
                f"ID {reprlib.repr(found)} where word {expected} is due; number each sentence's words "
                "1, 2, 3, ..., with a range such as 1-2 right before all of its words"
            )
        return FormatError(f"{self._place(bad)}: {problem}")


def read(path: StrPath, encoding: str | None = None) -> Iterator[Sentence]:
    """Stream the sentences of a file. A block of comments alone is a sentence with no words."""
    source = display_name(path)
    for block in blocks(path, encoding):
        yield Sentence(block.text, source, block.line)


def write(path: StrPath, sentences: Iterable[Sentence], encoding: str | None = None) -> None:
    """Write sentences, each with one closing blank line. They may be streaming from the same file."""
    with writing(path, encoding) as stream:
        stream.writelines(map(str, sentences))


def _index(name: str) -> int:
    try:
        return COLUMNS.index(name)
    except ValueError:
        raise L2SError(f"CoNLL-U has no column {name!r}; choose from {', '.join(COLUMNS)}") from None


def _breaks_row(value: str) -> bool:
    return "\t" in value or "\n" in value or "\r" in value


@lru_cache(maxsize=256)
def _seam_ends(count: int) -> tuple[str, ...]:
    """How the seams of `count` rows end when every row is a word."""
    return (*(f"\n{number}" for number in range(2, count + 1)), "\n")


def _other_rows(ids: list[str]) -> list[int] | int:
    """The rows of multiword tokens and empty nodes among IDs, or else the first row with a bad ID."""
    others = []
    words = nodes = range_end = range_row = 0
    for row, cell in enumerate(ids):
        if cell == str(words + 1):
            words += 1
            nodes = 0
            continue
        if (match := _RANGE.fullmatch(cell)) and range_end < int(match[1]) == words + 1 < int(match[2]):
            range_end, range_row = int(match[2]), row
        elif cell == f"{words}.{nodes + 1}":
            nodes += 1
        else:
            return row
        others.append(row)
    return others if range_end <= words else range_row
