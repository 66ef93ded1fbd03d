"""Reading a lexicon. docs/features.md gives the forms."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from l2s.errors import FormatError, L2SError
from l2s.extra.lexicons import normal
from l2s.formats import streams
from l2s.formats.accents import composed

type Source = str | os.PathLike[str] | Mapping[str, object] | Iterable[str]
type Pairs = list[tuple[str, str]]

_TYPE_FIRST = re.compile(r"[A-Z][A-Z_]+ \S")
_QUOTED = re.compile(r'^"([^"]*)"$')
_NUMBER_LAST = re.compile(r"\S+ \d+$")


def read(source: Source) -> tuple[str, dict[str, str]]:
    """One of `lexicons.KINDS`, and its entries."""
    if isinstance(source, str | os.PathLike):
        pairs = _of_file(source)
    else:
        given = source.items() if isinstance(source, Mapping) else ((each, "listed") for each in source)
        pairs = [(phrase, str(kind)) for phrase, kind in given]
        if not pairs or not all(isinstance(phrase, str) for phrase, _ in pairs):
            raise L2SError(f"a lexicon is a file, or one or more phrases as strings, and not {source!r:.60}")
    kinds = {kind for _, kind in pairs}
    if all(map(str.isdecimal, kinds)) and not any(" " in phrase for phrase, _ in pairs):
        are_paths = set("".join(kinds)) <= {"0", "1"} and max(map(len, kinds)) > 1
        words = composed([word for word, _ in pairs])
        return "paths" if are_paths else "clusters", dict(zip(words, (kind for _, kind in pairs), strict=True))
    types: dict[str, set[str]] = {}
    for phrase, kind in pairs:
        types.setdefault(normal(phrase), set()).add(kind)
    return "phrases", {phrase: "|".join(sorted(kinds)) for phrase, kinds in types.items() if phrase}


def _of_file(path: str | os.PathLike[str]) -> Pairs:
    name, lines = streams.display_name(path), [line for line in map(str.strip, streams.lines(path)) if line]
    if not lines or lines[0].startswith(('{"', "[{", '["')) or lines[0] in ("{", "["):
        raise FormatError(f"{name}: a lexicon has a phrase on each line, with any type after a tab")
    rows = [cells for row in _rows(lines, name) if (cells := [cell.strip() for cell in row if cell.strip()])]
    if not rows:
        raise FormatError(f"{name}: the lexicon has no phrases")
    if all(row[1:] for row in rows) and len({row[0] for row in rows}) <= len({row[1] for row in rows}) * 2 / 3:
        rows = [row[1::-1] for row in rows]  # the types, being fewer, come first
    untyped = Path(name).name.partition(".")[0]
    return list(zip([row[0] for row in rows], composed([(*row, untyped)[1] for row in rows]), strict=True))


def _rows(lines: list[str], name: str) -> Iterable[list[str]]:
    is_csv = name.lower().removesuffix(".gz").endswith(".csv")
    counts = {mark: sum(mark in line for line in lines) for mark in "\t,;"}
    if (mark := max(counts, key=counts.__getitem__) if is_csv else "\t") == "\t" and counts[mark]:
        return ([_QUOTED.sub(r"\1", cell) for cell in line.split("\t")] for line in lines)
    marks = [mark] * (is_csv and counts[mark] > 0) + [
        each for each in ";," if all(re.search(rf"{each}[^\s\d]", line) for line in lines)
    ]
    if marks:
        try:
            return list(csv.reader(lines, delimiter=marks[0]))
        except csv.Error as error:
            raise FormatError(f"{name}: {error}") from None
    is_split = any(
        all(map(pattern.match, lines)) and 2 * len({line.split()[place] for line in lines}) < len(lines)
        for pattern, place in ((_TYPE_FIRST, 0), (_NUMBER_LAST, 1))
    )
    if is_split:  # and not phrases such as "UN Women" or "Apollo 11", whose first words or numbers seldom recur
        return (line.split(None, 1) for line in lines)
    return ([line] for line in lines)
