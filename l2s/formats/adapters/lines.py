"""Tags and entities in lines of word/TAG."""

from collections.abc import Iterator
from typing import Any, ClassVar

from l2s.formats import slashed
from l2s.formats.adapters.base import as_tags
from l2s.formats.adapters.tables import ColumnEntities, ColumnTags
from l2s.formats.streams import StrPath


class SlashedTags(ColumnTags):
    options: ClassVar[tuple[str, ...]] = ()
    cure = "use a file whose tags are of the task's kind"

    def read(self, path: StrPath, encoding: str | None) -> Iterator[Any]:
        return slashed.read(path, encoding)

    def labels(self, sentence: Any) -> list[str]:
        return list(sentence.labels())

    def fill(self, sentence: Any, output: Any) -> None:
        sentence.fill(as_tags(output, sentence.words))

    def place(self, first: Any) -> tuple[str, str]:
        return "what follows each slash", self.cure


class SlashedEntities(ColumnEntities, SlashedTags):
    pass
