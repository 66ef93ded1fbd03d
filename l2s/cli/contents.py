"""What the first lines of a file show of its format."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import Literal

from l2s.formats.columns import DOCSTART
from l2s.formats.streams import Source

LINES = 500
_SHORTEST_TABLE = 10  # rows; fewer lines of text have one length by chance
_JSON = re.compile(r'(\[\s*)*(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"[,\]])')
_XML = re.compile(r"<\?xml |<!doctype ", re.IGNORECASE)
_SLASHED = re.compile(r".+/[^a-z0-9/][^a-z/]{0,11}")


def first_lines(source: Source) -> list[str]:
    """Without comments, -DOCSTART- and the spaces at their ends. A blank line is empty."""
    lines = [line.strip() for line in "\n".join(source.head(LINES)).removesuffix("\n").split("\n")]
    rows = [line for line in lines if not line.startswith(("#", DOCSTART))]
    return rows if any(rows) else [line for line in lines if not line.startswith(("# ", DOCSTART))]


def foreign(lines: list[str], suffix: str) -> str | None:
    """The name of the format, if it is one that would pass for text or for columns."""
    rows = [line for line in lines if line]
    if not rows or all("\t" in row for row in rows):
        return None
    if _JSON.match("\n".join(rows[:5])):
        return "JSON" if rows[0].startswith("[") or rows[0] == "{" else "JSON Lines"
    if _XML.match(rows[0]):
        return "XML"
    if any(_is_delimited(rows, delimiter, suffix) for delimiter in ",;|"):
        return "CSV"
    if " " in rows[0] and all(_SLASHED.fullmatch(word) for row in rows for word in row.split()):
        return "word/TAG text"
    return None


def text_or_table(lines: list[str], known: Collection[str]) -> Literal["text", "table", "list"] | None:
    """Whether the lines are sentences, rows, or a list of single words; None if they leave a doubt.

    Rows have one width, and sentences have many. `known` are the tags of the model that is to read them.
    """
    rows = [line.split() for line in lines if line]
    if 2 * sum("\t" in line for line in lines) >= len(rows):
        return "table"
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


def _is_code(cell: str) -> bool:
    return cell.isascii() and cell == cell.upper()


def _is_delimited(rows: list[str], delimiter: str, suffix: str) -> bool:
    """In prose a comma has a space after it, or digits around it."""
    tight = re.compile(rf"[^\d\s][{delimiter}]\S|\S[{delimiter}][^\d\s]")
    packed = [bool(tight.search(row.split()[0])) for row in rows]
    if not (suffix == ".csv" or 2 * sum(packed) > len(rows) or (packed[0] and " " not in rows[0])):
        return False
    try:
        [(width, count)] = Counter(map(len, csv.reader(rows, delimiter=delimiter))).most_common(1)
    except csv.Error:
        return False
    return width > 1 and 2 * count > len(rows)
