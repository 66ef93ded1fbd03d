"""The lines of a column file: what its rows look like, and which lines are comments or markup."""

import re
from typing import NamedTuple

from l2s.structures.entity_tags import is_tag

DOCSTART = "-DOCSTART-"
SPACE = " \t\v\f"
_CELL = re.compile(f"[^{SPACE}]+")
_HASHES = re.compile("#+")
_COMMENT = re.compile("#+ ")
_METADATA = re.compile(r"#+ [^\t=]+ = ")
_DOCUMENT = re.compile(r"#+ ?((new)?doc|(begin|end) document)\b(?![-'])")
_MARKUP = re.compile(r"""<[/?!]?[A-Za-z](?:"[^"]*"|[^<>"])*>\s*|<!--.*-->\s*""")
_DIVISION = re.compile(r"</?(s|p|doc|document|text|sent|sentence|par|div|head|title|corpus)[\s>]", re.IGNORECASE)
_NEARBY = 100  # lines on each side, whose rows a comment is compared with


class Shape(NamedTuple):
    """What every row of a file must look like."""

    separator: str
    width: int
    line: int  # of the row that set the shape
    header: str = ""  # the line that names the columns, if there is one

    @classmethod
    def of(cls, row: str, line: int) -> Shape:
        row = row.rstrip(SPACE)
        separator = " " if " " in row.lstrip(SPACE) and "\t" not in row else "\t"
        return cls(separator, len(row.split("\t") if separator == "\t" else _CELL.findall(row)), line)

    def split(self, row: str) -> list[str]:
        if self.separator == "\t" and self.width > 1:
            return [cell.strip(" ") or cell for cell in row.rstrip(SPACE).split("\t")]
        return _CELL.findall(row)

    def with_blank_word(self, row: str, rows: list[str]) -> list[str] | None:
        """The cells of a row whose word is a space or empty; None for an indented word that lacks its tag."""
        cells = self.split(row)
        if self.separator != " " or row[0] != " " or len(cells) != self.width - 1:
            return None
        ends = (other[-1] for other in map(self.split, rows) if len(other) == self.width)
        return [" " * row.startswith("  "), *cells] if is_tag(cells[-1]) or cells[-1] in ends else None


def is_markup(line: str) -> bool:
    """Whether the whole line is one XML tag. A token such as `<b>` has other columns after it."""
    return _MARKUP.fullmatch(line) is not None


def is_token(lines: list[str], row: int, shape: Shape, is_first: bool) -> bool:
    """Whether a line is a row. `is_first` says that none of the lines before it is."""
    line = lines[row]
    if line.startswith("#"):
        # Among tokens, a short row such as `#topic` has been cut.
        may_be_comment = is_first or _COMMENT.match(line) or _DOCUMENT.match(line) or _HASHES.fullmatch(line[1:])
        return not (may_be_comment and _is_comment(lines, row, shape))
    if is_markup(line):
        # With no column of tags to tell them apart, a bare `<unk>` or `<URL>` is a word.
        return shape.width == 1 and line.strip("<>" + SPACE).isalnum() and not _DIVISION.match(line)
    return not line.startswith(DOCSTART) and line != shape.header


def is_boundary(lines: list[str], row: int, shape: Shape) -> bool:
    """Whether a line ends the sentence before it, though no blank line does."""
    line = lines[row]
    opens = line.startswith(DOCSTART) or _DIVISION.match(line) or _DOCUMENT.match(line)
    return bool(opens) and not is_token(lines, row, shape, False)


def _is_comment(lines: list[str], row: int, shape: Shape) -> bool:
    """Whether a line that begins with `#` is unlike the rows around it."""
    cells = shape.split(line := lines[row])
    if len(cells) != shape.width or _METADATA.match(line) or _COMMENT.match(cells[0]):
        return True
    names_document = shape.width > 1 and _DOCUMENT.fullmatch(cells[0])
    if is_tag(cells[-1]) or not (names_document or (shape.separator == " " and _HASHES.fullmatch(cells[0]))):
        return False
    # `# newdoc` and `# O` both have two columns, but only one of them ends as the rows do.
    nearby = lines[max(0, row - _NEARBY) : row + _NEARBY]
    ends = [shape.split(other)[-1] for other in nearby if not (other.startswith("#") or is_markup(other))]
    looks = (_is_prose, _has_digit) if names_document else (_is_prose,)
    return any(look(cells[-1]) and not any(map(look, ends)) for look in looks)


def _is_prose(cell: str) -> bool:
    return cell[0].islower() or cell[0].isdigit()


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
