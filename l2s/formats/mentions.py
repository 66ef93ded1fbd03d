"""Coreference in brackets: CorefUD's `Entity=` in CoNLL-U, and the last column of CoNLL-2012."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from l2s.errors import FormatError
from l2s.structures.chains import Discourse, Mention, chains_of, crossings

_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")


@dataclass
class Marked:
    """A mention as a file has it. A discontinuous one has several parts."""

    mention: Mention
    parts: list[tuple[int, int]]  # the first and last row of each
    fields: list[str] = field(default_factory=list)  # of its opening bracket


class Document(ABC):
    """One document's lines. Its rows are those of words and of empty nodes."""

    def __init__(self, lines: list[str], places: list[str], rows: list[int], sentences: list[list[Any]]) -> None:
        self._lines, self._places, self._rows = lines, places, rows
        self._discourse = Discourse.of([token for token in each if token is not None] for each in sentences)
        self.words: list[str] = [token[0] for token in self._discourse.tokens]
        self._before = [0]  # by row, how many words precede it
        self._word_rows = []
        for row, token in enumerate(token for each in sentences for token in each):
            self._before.append(self._before[-1] + (token is not None))
            self._word_rows += [row] * (token is not None)
        self._marked = self._read()

    @property
    def mentions(self) -> list[Mention]:
        """As their brackets open. One on an empty node has no words, and a discontinuous one spans its gaps."""
        return [each.mention for each in self._marked]

    @property
    def sentences(self) -> list[list[str]]:
        """The words of each."""
        return [self.words[start:end] for start, end in pairwise([*self._discourse.starts, len(self.words)])]

    def discourse(self) -> Discourse:
        """The tokens and any mentions' spans, with nothing that gives their entities away."""
        return self._discourse._replace(spans=[each[:2] for each in self.mentions] or None)

    def fill(self, mentions: Sequence[Mention]) -> None:
        """Write these in place of the document's own. A mention with the span of the old one keeps its rows."""
        if (mentions := [Mention(*each) for each in mentions]) == self.mentions:
            return
        is_kept = [each[:2] for each in mentions] == [each[:2] for each in self.mentions]
        if not is_kept:
            if bad := [each for each in mentions if not 0 <= each.start < each.end <= len(self.words)]:
                raise FormatError(f"{self.where()}: {bad[0][:2]} is not a span of the {len(self.words)} words")
            for chain in chains_of(mentions):
                if crossed := crossings(chain):
                    place = self.where(chain[min(crossed)].start)
                    raise FormatError(f"{place}: two mentions of one entity cross, which brackets cannot show")
            rows = self._word_rows
            self._marked = [Marked(each, [(rows[each.start], rows[each.end - 1])]) for each in mentions]
        for marked, mention in zip(self._marked, mentions, strict=True):
            marked.mention = mention
        self._write()

    def where(self, word_index: int = 0) -> str:
        return self._places[self._rows[self._word_rows[word_index]] if self.words else 0]

    def __str__(self) -> str:
        return "".join(self._lines)

    @abstractmethod
    def _cell(self, line: str) -> str:
        """The brackets of a row."""

    @abstractmethod
    def _with_cell(self, line: str, brackets: list[str]) -> str: ...

    @abstractmethod
    def _mention(self, start: int, end: int, entity: str, fields: list[str]) -> Mention: ...

    @abstractmethod
    def _fields(self, marked: Marked, number: int) -> list[str]:
        """Those of an opening bracket, the entity's name first. `number` counts the entities from 1."""

    def _read(self) -> list[Marked]:
        found: list[Marked] = []
        unclosed = defaultdict[str, list[Marked]](list)
        unfinished: dict[str, Marked] = {}  # each entity's latest discontinuous mention
        for row, number in enumerate(self._rows):
            cell = self._cell(self._lines[number])
            if _BRACKET.sub("", cell):
                raise FormatError(f"{self._places[number]}: {cell!r:.60} is not made of brackets such as (1 and 1)")
            for opened, alone, closed in _BRACKET.findall(cell):
                fields = opened.split("-")
                entity, _, part = (name := closed or fields[0]).partition("[")
                if opened and (part.startswith("1/") or not part or entity not in unfinished):
                    found.append(marked := Marked(Mention(0, 0, entity), [], fields))
                    unfinished |= {entity: marked} if part else {}
                if opened:
                    unclosed[name].append(marked := unfinished[entity] if part else marked)
                    marked.parts.append((row, row))
                if closed and not unclosed[name]:
                    raise FormatError(f"{self._places[number]}: {closed:.40}) closes a mention that is not open")
                if closed or alone:
                    parts = unclosed[name].pop().parts
                    parts[-1] = parts[-1][0], row
        if left := [(each.parts[-1][0], name) for name, marks in unclosed.items() for each in marks]:
            row, name = min(left)
            raise FormatError(f"{self._places[self._rows[row]]}: ({name:.40} opens a mention that never closes")
        for each in found:
            start, end = self._before[each.parts[0][0]], self._before[each.parts[-1][1] + 1]
            each.mention = self._mention(start, end, each.mention.entity, each.fields)
        return found

    def _write(self) -> None:
        numbers: dict[Any, int] = {}
        parts = []
        for marked in self._marked:
            name, *fields = self._fields(marked, numbers.setdefault(marked.mention.entity, len(numbers) + 1))
            for index, (first, last) in enumerate(marked.parts, 1):
                parts.append(
                    (first, last, f"{name}[{index}/{len(marked.parts)}]" if marked.parts[1:] else name, fields)
                )
        cells = brackets(parts)
        for row, number in enumerate(self._rows):
            self._lines[number] = self._with_cell(self._lines[number], cells.get(row, []))


def brackets(parts: Iterable[tuple[int, int, str, Sequence[str]]]) -> dict[int, list[str]]:
    """By row, the brackets of spans that are each (first row, last row, name, further fields)."""
    closing, opening, alone = (defaultdict[int, list[str]](list) for _ in range(3))
    for first, last, name, fields in sorted(parts, key=lambda part: (part[0], -part[1])):
        text = "-".join([name, *fields]).rstrip("-")
        if first == last:
            alone[first].append(f"({text})")
        else:
            opening[first].append(f"({text}")
            closing[last].insert(0, f"{name})")
    rows = sorted({*closing, *opening, *alone})
    # A closing bracket right after an opening one would read as the end of its fields.
    return {
        row: closing[row] + opening[row] + alone[row] if opening[row] else alone[row] + closing[row] for row in rows
    }


def grouped(blocks: Iterable[Any], opens: Callable[[Any], Any]) -> Iterator[list[Any]]:
    """The blocks of each document. `opens(block)` says whether one begins with it."""
    held: list[Any] = []
    for block in blocks:
        if held and opens(block):
            yield held
            held = []
        held.append(block)
    if held:
        yield held
