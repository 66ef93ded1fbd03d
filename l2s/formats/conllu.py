"""CoNLL-U, the format of Universal Dependencies, read and written without loss."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence

from l2s.errors import FormatError, L2SError
from l2s.formats.accents import composed
from l2s.formats.scanning import Rows, first_unfit
from l2s.formats.streams import StrPath, blocks, display_name, writing

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WIDTH = len(COLUMNS)


class Sentence:
    """One sentence. Its words and columns leave out multiword tokens and empty nodes; its text keeps them.

    `Sentence(text)` parses comments and rows, without blank lines; `source` and `line` are for messages.
    """

    __slots__ = ("_filled", "_line", "_rows", "_source", "_text", "words")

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
    def from_words(cls, words: Sequence[str]) -> "Sentence":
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
            raise FormatError(
                f"{self.where(index)}: the word {reprlib.repr(self.words[index])} has no {name.upper()}; "
                f"fill in column {_index(name) + 1}, or use a file that is annotated with it"
            )
        return composed(values)

    def fill(self, name: str, values: Sequence[str]) -> None:
        """Set a column, with one value for each word."""
        index, count = _index(name), len(self.words)
        if index == 0:
            raise L2SError(f"{self.where()}: ID cannot be filled, since it follows from the order of words")
        if len(values) != count:
            raise FormatError(
                f"{self.where()}: {len(values)} {name.upper()} values for {count} words; give one for each"
            )
        if (bad := first_unfit(values, "\t")) >= 0:
            raise FormatError(
                f"{self.where(bad)}: cannot write {reprlib.repr(values[bad])} as {name.upper()}; "
                "a value must not be empty, or hold a tab or a line break"
            )
        if name == "form":
            self.words = list(values)
        self._filled[index] = list(values)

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
        elif row[0][:1].isdigit() and len(row) < _WIDTH <= len(" ".join(row).split()):
            problem = f"spaces in place of tabs; CoNLL-U needs {_WIDTH} columns with a tab between each"
        elif len(row) != _WIDTH:
            cure = "complete the row" if len(row) < _WIDTH else "remove the extra tabs"
            problem = (
                f"expected {_WIDTH} tab-separated columns, found {len(row)}; "
                f"{cure}, or give --format if this is not CoNLL-U"
            )
        elif before and row[0].partition("-")[0] == "1":
            problem = "the IDs start again at 1; put a blank line between sentences"
        else:
            problem = (
                f"ID {reprlib.repr(row[0])} where word {sum(each[0].isdigit() for each in before) + 1} is due; number "
                "each sentence's words 1, 2, 3, ..., with a range such as 1-2 right before all of its words"
            )
        return FormatError(f"{self._place(self._rows.first, number)}: {problem}")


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
