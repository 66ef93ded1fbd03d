"""What the first lines of a file show of its format."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import Literal
from unicodedata import category

from l2s.formats import spreadsheets
from l2s.formats.column_lines import DOCSTART, is_markup
from l2s.formats.streams import Source

LINES = 500
_SHORTEST_TABLE = 10  # rows; fewer lines of text have one length by chance
_JSON = re.compile(r'(\[\s*)*(\{\s*"[^"\n]*"\s*:|\[\s*"([^"\n]|\\")*"[,\]])')
_CONLLU = re.compile(r"[0-9][0-9.-]*(\t[^\t]*){5}\t([0-9]+|_)(\t[^\t]*){3}$")  # or CoNLL-X
_VW = re.compile(r"(-?[0-9][0-9.:eE -]* )?\|\S* \S[^|]*(\|\S* \S[^|]*)*$")
_ENDING = re.compile(r"[^\W\d_]{2}[.,;:!?…]+[\"'”’»)]*$")
_XML = re.compile(r"<\?xml |<!doctype ", re.IGNORECASE)
_SLASHED = re.compile(r".+/([^a-z0-9/][^a-z/]{0,19}|[BIESLU]-\w+)")
_SHORTEST_SLASHED = 8  # words, if their tags are in lower case, as "and/or" might be


def first_lines(source: Source) -> list[str]:
    """Without comments, markup, -DOCSTART- and the spaces at their ends. A blank line is empty."""
    lines = [line.strip() for line in "\n".join(source.head(LINES)).removesuffix("\n").split("\n")]
    rows = [line for line in lines if not (line.startswith(("#", DOCSTART)) or is_markup(line))]
    return rows if any(rows) else [line for line in lines if not line.startswith(("# ", DOCSTART))]


def shown(source: Source) -> str | None:
    """The format, if it is one that shows in the first lines whatever the file's name. XML is among them."""
    if _XML.match("".join(source.head(1)).lstrip()) and not any("\t" in line for line in first_lines(source)):
        return "XML"
    rows = [line for line in first_lines(source) if line]
    if not rows:
        return None
    if _JSON.match("\n".join(rows[:5])) and not all("\t" in row for row in rows):
        return "json"
    if all(_CONLLU.match(row) for row in rows[:-1] or rows) and rows[0].startswith("1"):
        return "conllu"
    header = spreadsheets.find_header(source.head(spreadsheets.TITLE_LINES))
    if header and header.delimiter == "\t":
        return "csv" if spreadsheets.needs_units(source.head(LINES), header) else None
    if "\t" in rows[0] and all("\t" in row for row in rows):
        return None
    if any(_is_delimited(rows, delimiter) for delimiter in ",;|"):
        return "csv"
    if all(_VW.match(row) for row in rows):
        return "vw"
    words = " ".join(rows).split()
    is_slashed = _SLASHED.fullmatch if len(words) < _SHORTEST_SLASHED else re.compile(r".+/[^/]{1,20}").fullmatch
    return "slashed" if len(words) > len(rows) and all(map(is_slashed, words)) else None


def may_be_conllu(source: Source) -> bool:
    """Whether the first row opens with an ID, or a comment names other columns."""
    first = next(filter(None, first_lines(source)), "1")
    return first[0].isdigit() or any("global.columns" in line for line in source.head(LINES))


def text_or_table(lines: list[str], known: Collection[str]) -> Literal["text", "table", "list"] | None:
    """Whether the lines are sentences, rows, or a list of single words; None if they leave a doubt.

    Rows have one width, and sentences have many. `known` are the tags of the model that is to read them.
    """
    rows = [line.split() for line in lines if line]
    if 2 * sum("\t" in line for line in lines) >= len(rows):
        return "table"
    if 2 * sum(map(_is_prose, filter(None, lines))) > len(rows):
        return "text"
    broken = "" in lines and any(map(all, pairwise(lines)))  # into sentences
    if all(len(row) == 1 for row in rows):
        return "table" if broken else "list" if rows[1:] else "text"
    tagged = [row for row in rows if row[1:] and row[-1] in known and any(map(str.isalnum, row[-1]))]
    if not rows[1:]:
        if all(cell in known or _is_code(cell) for cell in rows[0][1:]) and any(map(str.isalpha, "".join(rows[0][1:]))):
            return "table" if tagged else None
        return "text"
    if 2 * len(tagged) > len(rows):
        return "table"
    if 2 * sum(len(this) == len(following) for this, following in pairwise(rows)) < len(rows) and not is_even(lines):
        return "text"
    coded = [row for row in rows if not _is_code(row[0]) and all(map(_is_code, row[1:])) and row[-1][0].isalpha()]
    if is_even(lines) and (2 * len(coded) > len(rows) or (broken and len(rows) >= _SHORTEST_TABLE)):
        return "table"
    return None


def is_even(lines: list[str]) -> bool:
    """Whether the lines have one width, so that they could be read as rows."""
    return len({len(line.split()) for line in lines if line}) == 1


def _is_prose(line: str) -> bool:
    """A row of a table has few cells or short ones, and its last is no word with a mark of punctuation after it."""
    cells = line.split()
    if len(cells) == 1:  # perhaps in a script without spaces
        return len(line) > 5 and category(line[0]) == "Lo" and any(category(each) == "Po" for each in line)
    lower = sum(cell.islower() and cell.isalpha() for cell in cells)
    return bool(_ENDING.search(line)) or (len(cells) > 5 and 2 * lower > len(cells))


def _is_code(cell: str) -> bool:
    return cell.isascii() and cell == cell.upper()


def _is_delimited(rows: list[str], delimiter: str) -> bool:
    """In prose a comma has a space after it, or digits around it."""
    tight = re.compile(rf"[^\d\s][{delimiter}]\S|\S[{delimiter}][^\d\s]")
    packed = [bool(tight.search(row.split()[0])) for row in rows]
    if not (2 * sum(packed) > len(rows) or (packed[0] and " " not in rows[0]) or spreadsheets.find_header(rows[:1])):
        return False
    try:
        [(width, count)] = Counter(map(len, csv.reader(rows, delimiter=delimiter))).most_common(1)
    except csv.Error:
        return False
    return width > 1 and 2 * count > len(rows)
