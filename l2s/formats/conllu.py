"""CoNLL-U, the format of Universal Dependencies, read and written without loss."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from l2s.errors import FormatError, L2SError
from l2s.formats.accents import composed
from l2s.formats.scanning import Rows, first_unfit
from l2s.formats.streams import StrPath, blocks, display_name, writing
from l2s.structures import trees

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WIDTH = len(COLUMNS)
_MAY_HAVE_SPACES = ("form", "lemma", "misc")
_EMPTY_NODE = re.compile(r"\n[0-9]+\.[^\n]*")
_RANGE = re.compile("([0-9]{1,9})-([0-9]{1,9})")
_SENT_ID = re.compile(r"^#\s*sent_id\s*=\s*(.*\S)", re.MULTILINE)
_DECLARATION = re.compile(r"^#\s*global\.columns\s*=(.*)", re.MULTILINE)


class Sentence:
    """One sentence. Its words and columns leave out multiword tokens and empty nodes; its text keeps them.

    `Sentence(text)` parses comments and rows, without blank lines; `source` and `line` are for messages.
    """

    __slots__ = ("_filled", "_line", "_rows", "_source", "_text", "words")

    columns: tuple[str, ...] = COLUMNS
    """The names of the file's columns, in its order."""

    def __init__(self, text: str, source: str = "<sentence>", line: int = 1) -> None:
        if text and text[-1] != "\n":
            text += "\n"
        self._text, self._source, self._line = text, source, line
        self._rows = rows = Rows(text)
        self._filled: dict[int, Sequence[str]] = {}  # by column
        if rows.fault >= 0:
            raise self._row_error()
        self.words: list[str] = rows.column(1)
        if not all(self.words):
            raise FormatError(f"{self.where(self.words.index(''))}: FORM is empty; write the word, or _")

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Sentence:
        """A sentence with these words, and `_` in every other column."""
        blanks = "\t_" * (_WIDTH - 1) + "\n"
        sentence = cls("".join([f"{number}{blanks}" for number in range(1, len(words) + 1)]))
        sentence.fill("form", words)
        return sentence

    def column(self, name: str) -> list[str]:
        """Each word's value in a column, as written."""
        index = _index(name)
        return list(self._filled[index]) if index in self._filled else self._rows.column(index)

    def labels(self, name: str) -> list[str]:
        """Each word's value in a column that must be annotated, in NFC and without stray spaces around it."""
        values = self.column(name)
        if " " in "".join(values):
            values = [value.strip(" ") for value in values]
        if "_" in values or not all(values):
            index = next(i for i, value in enumerate(values) if value in ("_", ""))
            cure = f"fill in column {self.columns.index(name) + 1}" if name in self.columns else "add that column"
            raise FormatError(
                f"{self.where(index)}: the word {reprlib.repr(self.words[index])} has no {name.upper()}; "
                f"{cure}, or use a file that is annotated with it"
            )
        return composed(values)

    def heads(self) -> list[int]:
        """Each word's head, in a tree that may have several roots."""
        cells = map(str.strip, self.column("head"))
        heads: list[Any] = [int(cell) if cell.isdecimal() and len(cell) < 10 else cell for cell in cells]
        if fault := trees.forest_fault(heads):
            name = f"sentence {match[1]}" if (match := _SENT_ID.search(self._text)) else "the sentence"
            raise FormatError(f"{self.where(fault[0])}: {name} is not a tree: {fault[1]}; mend its HEAD column")
        return heads

    def fill(self, name: str, values: Sequence[str]) -> None:
        """Set a column, with one value for each word."""
        index, count = _index(name), len(self.words)
        if index == 0:
            raise L2SError(f"{self.where()}: ID cannot be filled, since it follows from the order of words")
        if len(values) != count:
            raise FormatError(
                f"{self.where()}: {len(values)} {name.upper()} values for {count} words; give one for each"
            )
        if (bad := first_unfit(values, "\t" if name in _MAY_HAVE_SPACES else " ")) >= 0:
            spaces = "" if name in _MAY_HAVE_SPACES else "a space, "
            raise FormatError(
                f"{self.where(bad)}: cannot write {reprlib.repr(values[bad])} as {name.upper()}; in CoNLL-U it must "
                f"not be empty, or hold {spaces}a tab or a line break, so rename it or use a column file"
            )
        if name == "form":
            self.words = list(values)
        self._filled[index] = list(values)

    def clear_enhanced(self) -> None:
        """Remove the enhanced graph, which a new tree contradicts: DEPS, and the empty nodes."""
        self._filled[_index("deps")] = ["_"] * len(self.words)
        if _EMPTY_NODE.search("\n" + self._text):
            self._text = _EMPTY_NODE.sub("", "\n" + self._text)[1:]
            self._rows = Rows(self._text)

    @property
    def origin(self) -> tuple[str, int]:
        """The file's name, and the number of the sentence's first line."""
        return self._source, self._line

    def where(self, word_index: int = 0) -> str:
        """The place of a word, counted from 0, as `file:line`."""
        return self._place(self._rows.start(word_index))

    def __str__(self) -> str:
        return self._rows.filled(self._filled)

    def __repr__(self) -> str:
        return f"<Sentence at {self.where()}: {reprlib.repr(self.words)}>"

    def _place(self, position: int, rows_on: int = 0) -> str:
        line = self._line + self._text.count("\n", 0, position) + rows_on
        return f"{self._source}:{line}"

    def _row_error(self) -> FormatError:
        number = self._rows.fault
        *before, row = [line.split("\t") for line in self._text[self._rows.first :].split("\n")[: number + 1]]
        if row[0].startswith("#"):
            problem = "a comment after a word; put a blank line before it, or move it above the words"
        elif row[0][:1].isdigit() and " " in row[0] and len(row) < _WIDTH <= len(" ".join(row).split()):
            problem = f"spaces in place of tabs; CoNLL-U needs {_WIDTH} columns with a tab between each"
        elif len(row) != _WIDTH:
            cure = "complete the row, with a tab between each two" if len(row) < _WIDTH else "remove the extra tabs"
            problem = (
                f"expected {_WIDTH} tab-separated columns, found {len(row)}; "
                f"{cure}, or give --format if this is not CoNLL-U"
            )
        elif (ends := _RANGE.fullmatch(row[0])) and int(ends[1]) >= int(ends[2]):
            problem = (
                f"ID {row[0]!r} is no range, since a range must span two words or more; mend it, or delete the row"
            )
        elif before and row[0].partition("-")[0] == "1":
            problem = "the IDs start again at 1; put a blank line between sentences"
        else:
            problem = (
                f"ID {reprlib.repr(row[0])} where word {sum(each[0].isdigit() for each in before) + 1} is due; number "
                "each sentence's words 1, 2, 3, ..., with a range such as 1-2 right before all of its words"
            )
        return FormatError(f"{self._place(self._rows.first, number)}: {problem}")


class PlusSentence(Sentence):
    """A sentence of CoNLL-U Plus, which has the `columns` that its file declares. Those that it lacks read as `_`."""

    __slots__ = ("_cells", "_comments", "columns")

    def __init__(self, text: str, columns: tuple[str, ...], source: str = "<sentence>", line: int = 1) -> None:
        lines = text.removesuffix("\n").split("\n")
        # Where FORM comes first, a row too may begin with #.
        rows = (i for i, each in enumerate(lines) if each[0] != "#" or (columns[0] != "id" and "\t" in each))
        first = next(rows, len(lines))
        self.columns, self._comments = columns, "".join(f"{each}\n" for each in lines[:first])
        self._cells = [each.split("\t") for each in lines[first:]]
        plain = self._comments
        for number, row in enumerate(self._cells, 1):
            if len(row) != len(columns):
                raise FormatError(
                    f"{source}:{line + first + number - 1}: expected the {len(columns)} tab-separated columns of "
                    f"global.columns, found {len(row)}; mend the row, or that comment"
                )
            cells = {"id": str(number), **dict(zip(columns, row, strict=True))}
            plain += "\t".join([cells.get(name, "_") for name in COLUMNS]) + "\n"
        super().__init__(plain, source, line)

    def fill(self, name: str, values: Sequence[str]) -> None:
        if values and name in COLUMNS and name not in self.columns:
            raise FormatError(
                f"{self.where()}: the file has no {name.upper()} to write in; add it to global.columns and to the rows"
            )
        super().fill(name, values)

    def clear_enhanced(self) -> None:
        if "id" in self.columns:
            self._cells = [row for row in self._cells if "." not in row[self.columns.index("id")]]
        super().clear_enhanced()

    def __str__(self) -> str:
        text = self._comments
        for row, line in zip(self._cells, super().__str__()[len(text) :].split("\n"), strict=False):
            cells = dict(zip(COLUMNS, line.split("\t"), strict=True))
            text += "\t".join(map(cells.get, self.columns, row, strict=False)) + "\n"
        return text + "\n"


def read(path: StrPath, encoding: str | None = None) -> Iterator[Sentence]:
    """Stream the sentences of a file. A block of comments alone is a sentence with no words."""
    source, columns = display_name(path), Sentence.columns
    for block in blocks(path, encoding):
        text = block.text
        if "global.columns" in text and (declared := _DECLARATION.search(text)):
            columns = tuple(declared[1].lower().split())
            if "form" not in columns or len(set(columns)) < len(columns):
                raise FormatError(f"{source}:{block.line}: global.columns must name FORM, and no column twice")
        yield (
            Sentence(text, source, block.line)
            if columns == COLUMNS
            else PlusSentence(text, columns, source, block.line)
        )


def write(path: StrPath, sentences: Iterable[Sentence], encoding: str | None = None) -> None:
    """Write sentences, each with one closing blank line. They may be streaming from the same file."""
    with writing(path, encoding) as stream:
        stream.writelines(map(str, sentences))


def _index(name: str) -> int:
    try:
        return COLUMNS.index(name)
    except ValueError:
        raise L2SError(f"CoNLL-U has no column {name!r}; choose from {', '.join(COLUMNS)}") from None
