"""Plain text: one sentence a line, split on white space."""

from collections.abc import Iterator

from l2s.formats.streams import StrPath, lines


def read(path: StrPath, encoding: str | None = None) -> Iterator[list[str]]:
    """Stream the words of each line that has any."""
    return filter(None, map(str.split, lines(path, encoding)))
