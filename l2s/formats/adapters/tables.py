"""Tags and entities in column files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from l2s.errors import FormatError
from l2s.formats import columns, text
from l2s.formats.adapters.base import Adapter, EntityTags, as_tags, entity_types, leak, require_few, with_words
from l2s.formats.streams import StrPath


class ColumnTags(Adapter):
    options: ClassVar[tuple[str, ...]] = ("word_column", "tag_column", "feature_columns")
    cure: ClassVar[str] = "name the tags' column with --tag-column"

    def read(self, path: StrPath, encoding: str | None) -> Iterator[columns.Sentence]:
        column = self.layout.word_column
        problem = (
            f"every word in column {column} is _ or blank; restore the words, or name their column with --word-column"
        )
        return with_words(columns.read(path, encoding, column), problem)

    def labels(self, sentence: columns.Sentence) -> list[str]:
        if (number := self.layout.tag_column or sentence.width) in self._features(sentence).values():
            raise leak(sentence, str(number))
        return sentence.labels(self.layout.tag_column)

    def feature(self, sentence: Any, name: str) -> list[str]:
        cells: list[str] = sentence.column(self._features(sentence)[name])
        return cells

    def _features(self, sentence: columns.Sentence) -> dict[str, int]:
        return {
            name: column_number(sentence, name, sentence.header, sentence.width) for name in self.layout.feature_columns
        }

    def fill(self, sentence: columns.Sentence, output: Any) -> None:
        sentence.append(as_tags(output, sentence.words))

    def place(self, first: columns.Sentence) -> tuple[str, str]:
        column = self.layout.tag_column or first.width
        return f"column {column}", "name the column that has its kind of tags with --tag-column"

    def review(self, first: columns.Sentence, y: Sequence[list[str]]) -> None:
        require_few(first, y, self.place(first)[0], "words", self.cure)

    def review_training(self, first: columns.Sentence, y: Sequence[list[str]]) -> None:
        [blank, *_] = self.labels(first)
        if blank in ("O", "_", "-") and all(tag == blank for tags in y for tag in tags):
            raise FormatError(
                f"{first.where()}: every tag in {self.place(first)[0]} is {blank}, so there is nothing to learn; "
                f"use a file that is annotated, or {self.cure}"
            )


@dataclass(frozen=True)
class ColumnEntities(ColumnTags):
    _tags: EntityTags = field(default_factory=EntityTags, init=False)

    def labels(self, sentence: columns.Sentence) -> list[str]:
        return self._tags.checked(sentence, super().labels(sentence), f"mend it, or {self.cure}")

    def review(self, first: columns.Sentence, y: Sequence[list[str]]) -> None:
        self._tags.review(y, f"mend the tags, or {self.cure}")
        super().review(first, y)

    def review_training(self, first: columns.Sentence, y: Sequence[list[str]]) -> None:
        super().review_training(first, y)
        if all(tag in ("O", "-") for tags in y for tag in tags):
            raise FormatError(
                f"{first.where()}: every tag in {self.place(first)[0]} is O or unknown, so there is nothing to learn; "
                f"use a file that is annotated, or {self.cure}"
            )

    def tags(self, labels: list[str]) -> Iterable[str]:
        return entity_types(labels)


class TextColumns(ColumnTags):
    options = ()

    def read(self, path: StrPath, encoding: str | None) -> Iterator[columns.Sentence]:
        return map(columns.Sentence.from_words, text.read(path, encoding))


def column_number(sentence: Any, name: str, header: Sequence[str], width: int) -> int:
    """A feature column's number, counted from 1."""
    names = [each.lower() for each in header]
    number = names.index(name.lower()) + 1 if name.lower() in names else int(name[:9]) if name.isdecimal() else 0
    if not 1 <= number <= width:
        known = ", ".join(header) or f"1 to {width}"
        raise FormatError(
            f"{sentence.where()}: there is no column {name!r:.40} for features; the columns are {known:.100}"
        )
    return number
