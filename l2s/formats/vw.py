"""Vowpal Wabbit's text format: one example a line and empty lines between sequences, read and written without loss."""

import re
import reprlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from l2s._util.validation import require_integer
from l2s.errors import FormatError
from l2s.features import Example
from l2s.formats import streams, vw_lines
from l2s.formats.streams import StrPath
from l2s.formats.vw_labels import FirstWords, LabelField, LabelFields, SetFields
from l2s.formats.vw_names import Names
from l2s.structures.labels import Label

__all__ = ["LONGEST", "Label", "Sentence", "read", "write"]

LONGEST = 100_000
"""Lines in one sequence."""

UNBROKEN_CURE = "put an empty line after each sequence or, if each line stands alone, use the task `classify`"
_is_writable = lru_cache(4096)(re.compile(r"(?!'|\S+:[+-]?[0-9.]+\Z)[^\s|]+", re.ASCII).fullmatch)
_FIRST_LINES = 1000  # whose labels show what kind the file has


class Sentence:
    """Consecutive lines, and the empty ones after them. Its features are hashed only when they are asked for."""

    __slots__ = ("_fields", "_line", "_separator", "_source", "_values", "words")

    def __init__(self, lines: list[str], fields: list[LabelField], separator: str, source: str, line: int) -> None:
        self.words = lines
        """The lines as they were read, which take the place of other formats' words."""
        self._fields, self._separator, self._source, self._line = fields, separator, source, line
        self._values: Sequence[str] | None = None

    def labels(self) -> list[Label]:
        """Each line's label, as it was read."""
        return [field.label for field in self._fields]

    def examples(self, labels: Iterable[Any] | None = None, named: bool = False) -> list[Example]:
        """An `Example` for each line, with its `Label` or one of `labels`. If `named`, traces name its features."""
        labels = self.labels() if labels is None else self._one_each(labels)
        return vw_lines.examples(self.words, labels, named, self._source, self._line)

    def fill(self, values: Sequence[str]) -> None:
        """Put a value in place of each line's label or list of labels. Weights and tags stay."""
        values = self._one_each(values)
        if not all(map(_is_writable, values)):
            bad = next(i for i, value in enumerate(values) if not _is_writable(value))
            raise FormatError(
                f"{self.where(bad)}: cannot write {reprlib.repr(values[bad])} as a label; "
                "it must not be empty, begin with ', hold a space or a bar, or end as a cost does"
            )
        self._values = values

    def fill_sets(self, sets: Sequence[Sequence[str]]) -> None:
        """The same for lines that were read as `sets`. An empty one leaves its line with no label."""
        self.fill([",".join(each) or "_" for each in sets])
        self._values = list(map(",".join, sets))

    def where(self, word_index: int = 0) -> str:
        """The place of a line, counted from 0, as `file:line`."""
        return f"{self._source}:{self._line + word_index}"

    def __str__(self) -> str:
        if self._values is None:
            return "".join(self.words) + self._separator
        return vw_lines.relabelled(self.words, self._fields, self._values) + self._separator

    def __repr__(self) -> str:
        return f"<Sentence at {self.where()}: {len(self.words)} lines>"

    def _one_each(self, values: Iterable[Any]) -> list[Any]:
        if len(values := list(values)) != len(self.words):
            raise FormatError(f"{self.where()}: {len(values)} values for {len(self.words)} lines; give one for each")
        return values


def read(
    path: StrPath,
    encoding: str | None = None,
    size: int | None = None,
    costs: bool = False,
    classes: Collection[str] = (),
    sets: bool = False,
) -> Iterator[Sentence]:
    """Stream the sequences of a file, or pieces of them of at most `size` lines. Empty lines alone have no words.

    With `costs`, the file is cost-sensitive from its start, so `1 2` lists two labels and is no label and weight.
    `classes` are those of the model that it is read for, and settle whether a word such as `-1` is one.
    With `sets`, each line has any number of labels, with commas between.
    """
    if size is not None:
        require_integer("size", size, 1)
    source, rest, line = streams.display_name(path), streams.lines(path, encoding), 1
    first = list(islice(rest, _FIRST_LINES))
    names = Names(vw_lines.label_fields([each for each in first if "|" in each], FirstWords(), source, 1), classes)
    known = SetFields() if sets else LabelFields(names, costs)
    for lines, blank in vw_lines.runs(chain(first, rest), size or LONGEST + 1):
        fields = vw_lines.label_fields(lines, known, source, line)
        if size is None and len(lines) > LONGEST:
            raise FormatError(f"{source}:{line}: over {LONGEST:,} lines follow with no empty line; {UNBROKEN_CURE}")
        yield Sentence(lines, fields, "".join(blank), source, line)
        line += len(lines) + len(blank)


def write(path: StrPath, sentences: Iterable[Sentence], encoding: str | None = None) -> None:
    """Write sentences, each with the empty lines that it had. They may be streaming from the same file."""
    with streams.writing(path, encoding) as stream:
        stream.writelines(map(str, sentences))
