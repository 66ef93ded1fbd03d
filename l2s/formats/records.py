"""JSON Lines and JSON arrays: records that are written back in the form that they came in."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from l2s.errors import FormatError
from l2s.formats import streams
from l2s.formats.streams import Source, StrPath

LONGEST = 500_000_000
"""Characters in a line, or in an array, which is read whole."""

_PAIR = re.compile(r'\[\s*"')  # as in ["text", {"entities": []}], which is one record and no array of them
_GAP = re.compile(r"\s*")


@dataclass
class Record:
    """One value, and the text around it. An empty array has one record, whose value is None."""

    value: Any
    where: str
    before: str = ""
    after: str = "\n"

    @property
    def fields(self) -> dict[str, Any]:
        """The object itself, or that of a pair of a text and an object."""
        fields: dict[str, Any] = self.value[1] if isinstance(self.value, list) else self.value
        return fields

    def __str__(self) -> str:
        text = "" if self.value is None else json.dumps(self.value, ensure_ascii=False)
        return self.before + text.encode(errors="backslashreplace").decode() + self.after  # half a character stays so


def read(path: StrPath, encoding: str | None = None) -> Iterator[Record]:
    """The records of a file. Lines stream; an array, or objects that span lines, are read whole."""
    source, lines = streams.display_name(path), enumerate(streams.lines(path, encoding, LONGEST), 1)
    filled = ((number, line) for number, line in lines if line.strip())
    if (first := next(filled, None)) is None:
        return
    if not _is_array(first[1]) and first[1].rstrip().endswith(("}", "]")):
        for number, line in chain([first], filled):
            yield from _values(line, source, number)
        return
    parts, size = [first[1]], 0
    for _, line in lines:
        parts.append(line)
        if (size := size + len(line)) > LONGEST:
            raise FormatError(f"{source}: the JSON is over {LONGEST:,} characters long; write it as JSON Lines")
    yield from _values("".join(parts), source, first[0])


def first(source: Source) -> Record | None:
    """The first record, if the start of the file holds a whole one."""
    try:
        return next(_values("\n".join(source.head(100_000)), "", 1), None)
    except FormatError:
        return None


def _is_array(text: str) -> bool:
    return text.lstrip().startswith("[") and not _PAIR.match(text.lstrip())


def _values(text: str, source: str, line: int) -> Iterator[Record]:
    """The records of an array, or of values that follow one another. The text begins on `line`."""
    decoder, is_array, opening, count = json.JSONDecoder(), _is_array(text), line, 0
    at, counted, before = _skipped(text, text.index("[") + 1 if is_array else 0), 0, "[\n" * is_array
    is_over = is_array and text.startswith("]", at)
    if is_over:
        yield Record(None, source, "[", "]\n")
    while not is_over:
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
            at = _skipped(text, at)
            if is_array and not text.startswith((",", "]"), at):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
        except json.JSONDecodeError as error:
            raise FormatError(
                f"{source}:{opening + error.lineno - 1}: not valid JSON: {error.msg} at column {error.colno}; "
                "mend it there, or copy the file again if it is cut"
            ) from None
        except RecursionError, ValueError:
            raise FormatError(f"{source}:{line}: the JSON is nested too deeply, or has a huge number") from None
        count += 1
        where = f"{source}:{line}: record {count}" if is_array else f"{source}:{line}"  # an array may be one line
        is_over = text.startswith("]", at) if is_array else at == len(text)
        yield Record(_checked(value, where), where, before, "\n" if not is_array else "\n]\n" if is_over else ",\n")
        at, before = at if is_over else _skipped(text, at + is_array), ""
    if is_array and text[at + 1 :].strip():
        raise FormatError(f"{source}:{line}: more text follows the array; keep one array, or write JSON Lines")


def _skipped(text: str, at: int) -> int:
    return match.end() if (match := _GAP.match(text, at)) else at


def _checked(value: Any, where: str) -> Any:
    if isinstance(value, dict) or (isinstance(value, list) and list(map(type, value)) == [str, dict]):
        return value
    raise FormatError(f'{where}: {json.dumps(value):.60} is not a record; write an object with a "text" or "tokens"')
