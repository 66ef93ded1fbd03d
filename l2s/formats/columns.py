"""CoNLL-style column files: one token a line and blank lines between sentences, read and written without loss."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

from l2s.errors import FormatError
from l2s.formats import headers
from l2s.formats.accents import composed
from l2s.formats.column_lines import DOCSTART, SPACE, Shape, is_boundary, is_markup, is_token
from l2s.formats.scanning import first_unfit
from l2s.formats.streams import Block, StrPath, blocks, display_name, writing

__all__ = ["DOCSTART", "Sentence", "read", "write"]

_FIRST_ROWS = 20  # that show whether the very first is a header


class Sentence:
    """One sentence. Its words and columns leave out headers, comments, markup and -DOCSTART-; its text keeps them.

    Columns are counted from 1, and None is the last.
    """

    __slots__ = ("_added", "_block", "_cells", "_lines", "_rows", "_shape", "_source", "_word_column", "words")

    def __init__(self, block: Block, shape: Shape, source: str = "<sentence>", word_column: int = 1) -> None:
        self._block, self._shape, self._source, self._word_column = block, shape, source, word_column
        self._lines = lines = block.lines
        self._added: list[list[str]] = []  # the columns that were appended
        self._rows: Sequence[int] = range(len(lines))  # which lines are tokens
        if _may_have_other_lines(block.text) or (shape.header and shape.header in block.text):
            self._rows = _token_rows(lines, shape)
            lines = [lines[row] for row in self._rows]
        self._cells = self._split(lines)  # row after row
        self.words: list[str] = self.column(word_column)

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Sentence:
        """A sentence of one column. Every word is a token, whatever it begins with."""
        sentence = cls(Block("_\n" * len(words), 1, "\n"), Shape("\t", 1, 1))
        sentence._lines, sentence._cells, sentence.words = list(words), list(words), list(words)
        return sentence

    @property
    def width(self) -> int:
        """How many columns each row has."""
        return self._shape.width + len(self._added)

    @property
    def header(self) -> list[str]:
        """The names of the file's columns, if a row gives them. Some tools write none for a first column of numbers."""
        names = self._shape.split(self._shape.header) if self._shape.header else []
        return names and [""] * (self._shape.width - len(names)) + names

    def column(self, number: int | None = None) -> list[str]:
        """Each word's value in a column."""
        number = self.width if number is None else number
        if self._rows and not 1 <= number <= self.width:
            raise FormatError(
                f"{self.where()}: there is no column {number}, as the rows have {self.width}; "
                "check --word-column and --tag-column, which count from 1"
            )
        width = self._shape.width
        return (
            list(self._added[number - width - 1]) if self._rows and number > width else self._cells[number - 1 :: width]
        )

    def labels(self, number: int | None = None) -> list[str]:
        """Each word's value in a column that must hold tags, in NFC."""
        values = self.column(number)
        if values and (number or self.width) == self._word_column:
            cure = "use a file with a column of tags" if self.width == 1 else "name theirs with --tag-column"
            raise FormatError(f"{self.where()}: column {self._word_column} holds the words, not tags; {cure}")
        if not all(map(str.strip, set(values))):
            index, column = [*map(str.strip, values)].index(""), number or self.width
            raise FormatError(f"{self.where(index)}: the tag is empty; fill in column {column}")
        return composed(values)

    def append(self, values: Sequence[str]) -> None:
        """Add a last column, with one value for each word. A -DOCSTART- row repeats its own last value."""
        shape, lines = self._shape, self._lines
        if len(values) != len(self.words):
            raise FormatError(f"{self.where()}: {len(values)} values for {len(self.words)} words; give one for each")
        if (bad := first_unfit(values, shape.separator)) >= 0:
            raise FormatError(
                f"{self.where(bad)}: cannot write {reprlib.repr(values[bad])} as a column; "
                "a value must not be empty, or hold the file's separator or a line break"
            )
        separator, added = shape.separator, zip(self._rows, values, strict=True)
        if (
            lines[0].startswith(DOCSTART)
            and 0 not in self._rows
            and len(cells := shape.split(lines[0])) == self.width > 1
        ):
            lines[0] = f"{lines[0].rstrip(SPACE)}{separator}{cells[-1]}"
        if shape.header and len(self._rows) < len(lines):
            for row in [row for row, line in enumerate(self._block.lines) if line == shape.header]:
                lines[row] = f"{lines[row].rstrip(SPACE)}{separator}{headers.ADDED}"
        for row, value in added:
            lines[row] = f"{lines[row].rstrip(SPACE)}{separator}{value}"
        self._added.append(list(values))

    def where(self, word_index: int = 0) -> str:
        """The place of a word, counted from 0, as `file:line`."""
        return f"{self._source}:{self._block.line + (self._rows[word_index] if self._rows else 0)}"

    def __str__(self) -> str:
        block = self._block
        return block.leading + "\n".join(self._lines) + "\n" * block.text.endswith("\n") + block.separator

    def __repr__(self) -> str:
        return f"<Sentence at {self.where()}: {reprlib.repr(self.words)}>"

    def _split(self, rows: list[str]) -> list[str]:
        separator, width, first, _ = self._shape
        text = separator.join(rows)
        cells = text.split(separator)
        tidy = all(cells) and ("\t" if separator == " " else " ") not in text
        if tidy and set(map(str.count, rows, repeat(separator))) == {width - 1}:
            return cells
        cells = []
        for index, row in enumerate(map(self._shape.split, rows)):
            if len(row) != width and (completed := self._shape.with_blank_word(rows[index], rows)):
                row = completed
            elif len(row) != width:
                if separator == "\t" and len(row) < width <= rows[index].count("\t") + 1:
                    raise FormatError(
                        f"{self.where(index)}: column {len(row) + 1} is empty; fill it in, or delete the row"
                    )
                kind = "space" if separator == " " else "tab"
                raise FormatError(
                    f"{self.where(index)}: expected {width} {kind}-separated columns as on line {first}, found "
                    f"{len(row)}; mend the row, or give --format if this is not a column file"
                )
            cells += row
        return cells


def read(path: StrPath, encoding: str | None = None, word_column: int = 1) -> Iterator[Sentence]:
    """Stream the sentences of a file. Comments, markup or -DOCSTART- alone are a sentence with no words."""
    source = display_name(path)
    shape, pieces = _find_shape(blocks(path, encoding))
    for block in pieces:
        for piece in _divided(block, shape) if _may_have_other_lines(block.text) else (block,):
            yield Sentence(piece, shape, source, word_column)


def write(path: StrPath, sentences: Iterable[Sentence], encoding: str | None = None) -> None:
    """Write sentences, each with the blank lines that it had. They may be streaming from the same file."""
    with writing(path, encoding) as stream:
        stream.writelines(map(str, sentences))


def _may_have_other_lines(text: str) -> bool:
    return "#" in text or "<" in text or DOCSTART in text


def _divided(block: Block, shape: Shape) -> Iterator[Block]:
    """Cut before each line that ends a sentence, such as -DOCSTART- or `</s>`."""
    lines, start, leading = block.lines, 0, block.leading
    for row in range(1, len(lines)):
        if lines[row][0] in "#<-" and is_boundary(lines, row, shape):
            yield Block("\n".join(lines[start:row]) + "\n", block.line + start, "", leading)
            start, leading = row, ""
    yield Block(
        "\n".join(lines[start:]) + "\n" * block.text.endswith("\n"), block.line + start, block.separator, leading
    )


def _find_shape(pieces: Iterator[Block]) -> tuple[Shape, Iterator[Block]]:
    """The shape of the first lines that can only be rows, and all of the blocks again."""
    seen, rows, shape = [], list[tuple[str, int]](), Shape("\t", 1, 1)
    for block in pieces:
        seen.append(block)
        for number, line in enumerate(block.lines, block.line):
            if is_markup(line):
                continue
            if not line.startswith(("#", DOCSTART)):
                rows.append((line, number))
            elif not line.startswith(("# ", "## ", DOCSTART)):
                shape = Shape.of(line, number)
        if len(rows) > 1:
            break
    return _shape_of(rows[:_FIRST_ROWS]) if rows else shape, chain(seen, pieces)


def _shape_of(rows: list[tuple[str, int]]) -> Shape:
    top, first, second = rows[0][0], Shape.of(*rows[0]), Shape.of(*rows[:2][-1])
    if headers.is_header(second.split(top), [second.split(line) for line, _ in rows if line != top]):
        return second._replace(header=top)
    return second if (top.endswith("\t") or top[0] == " ") and first.width < second.width else first


def _token_rows(lines: list[str], shape: Shape) -> list[int]:
    rows: list[int] = []
    for row, line in enumerate(lines):
        if (line[0] not in "#<-" and line != shape.header) or is_token(lines, row, shape, not rows):
            rows.append(row)
    return rows
