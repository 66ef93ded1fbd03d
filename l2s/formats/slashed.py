"""A sentence a line, as word/TAG word/TAG."""

import reprlib
from collections.abc import Iterator, Sequence

from l2s.errors import FormatError
from l2s.formats import streams
from l2s.formats.accents import composed
from l2s.formats.scanning import first_unfit
from l2s.formats.streams import StrPath


class Sentence:
    """One line. A tag follows the last slash, so a word may hold slashes too."""

    def __init__(self, line: str, place: str) -> None:
        self._line, self._place = line, place
        parts = [each.rpartition("/") for each in line.split()]
        self.words, self._tags = [word for word, _, _ in parts], [tag for _, _, tag in parts]
        if not (all(self.words) and all(self._tags)):
            bad = next("".join(each) for each in parts if not all(each))
            raise FormatError(
                f"{place}: {reprlib.repr(bad)} is not word/TAG; mend it, or give --format if the file has no such tags"
            )

    def labels(self) -> list[str]:
        return composed(self._tags)

    def fill(self, tags: Sequence[str]) -> None:
        """Put these in place of the line's tags."""
        if first_unfit(tags, " ") >= 0 or first_unfit(tags, "/") >= 0:
            raise FormatError(f"{self._place}: a tag holds a space or a slash, so word/TAG cannot; give --to columns")
        self._line = " ".join(map("/".join, zip(self.words, tags, strict=True))) + "\n"

    def where(self, word_index: int = 0) -> str:
        return self._place

    def __str__(self) -> str:
        return self._line


def read(path: StrPath, encoding: str | None = None) -> Iterator[Sentence]:
    """Stream the lines of a file. An empty one is a sentence with no words."""
    source = streams.display_name(path)
    return (Sentence(line, f"{source}:{number}") for number, line in enumerate(streams.lines(path, encoding), 1))
