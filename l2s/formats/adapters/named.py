"""Tags and entities in files whose columns have names: spreadsheets, and records with lists of tokens."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from l2s.errors import FormatError
from l2s.formats import headers, records, spreadsheets, token_lists
from l2s.formats.adapters.base import as_tags, leak
from l2s.formats.adapters.tables import ColumnEntities, ColumnTags, column_number
from l2s.formats.streams import StrPath

_PARTS_OF_SPEECH = ("upos", "pos", "postag", "pos_tag", "pos_tags", "xpos")


class SheetTags(ColumnTags):
    options: ClassVar[tuple[str, ...]] = ("column", "tag_column", "feature_columns")
    cure = "name the tags' column with --column"
    wants_entities: ClassVar[bool] = False

    def read(self, path: StrPath, encoding: str | None) -> Iterator[Any]:
        return spreadsheets.read(path, encoding)

    def labels(self, sentence: Any) -> list[str]:
        tags: list[str] = sentence.column(index := self._index(sentence))
        for name in self.layout.feature_columns:
            if self._place(sentence, name) == index:
                raise leak(sentence, name)
        if not all(tags):
            name = sentence.header.names[index]
            raise FormatError(f"{sentence.where(tags.index(''))}: the tag is empty; fill in the column {name!r}")
        return tags

    def feature(self, sentence: Any, name: str) -> list[str]:
        cells: list[str] = sentence.column(self._place(sentence, name))
        return cells

    def _place(self, sentence: spreadsheets.Sentence, name: str) -> int:
        return column_number(sentence, name, sentence.header.names, len(sentence.header.names)) - 1

    def fill(self, sentence: Any, output: Any) -> None:
        sentence.fill(as_tags(output, sentence.words))

    def place(self, first: Any) -> tuple[str, str]:
        return f"the column {first.header.names[self._index(first)]!r}", self.cure

    def _index(self, sentence: spreadsheets.Sentence) -> int:
        """The column that the user named; or else the only one whose name suits the task."""
        header, layout = sentence.header, self.layout
        names = [name.lower() for name in header.names]
        if layout.tag_column or layout.column:
            found = [
                i for i, name in enumerate(names) if i + 1 == layout.tag_column or name == str(layout.column).lower()
            ]
        else:
            others = [
                i for i, name in enumerate(names) if name and not headers.names_other(name) and i not in header.units
            ]
            tags = [i for i in others if headers.names_tags(names[i])] or others
            suited = [i for i in tags if (names[i] in (*_PARTS_OF_SPEECH, "chunk")) != self.wants_entities]
            found = [i for i in suited if names[i] == "upos"] or [i for i in suited if names[i] != "chunk"] or tags
        if len(found) != 1 or found == [header.words]:
            raise FormatError(f"{sentence.where()}: the columns are {', '.join(header.names):.100}; {self.cure}")
        return found[0]


class SheetEntities(ColumnEntities, SheetTags):
    wants_entities = True


class Listed(NamedTuple):
    record: records.Record
    words: list[str]

    def where(self, word_index: int = 0) -> str:
        return self.record.where


class ListTags(ColumnTags):
    """For training and scoring. `l2s predict` has its own way with records."""

    options: ClassVar[tuple[str, ...]] = ("column", "labels")
    cure = "name the tags' key with --column"
    keys: ClassVar[Sequence[str]] = token_lists.TAG_KEYS

    def read(self, path: StrPath, encoding: str | None) -> Iterator[Any]:
        found = (record for record in records.read(path, encoding) if record.value is not None)
        return (Listed(record, token_lists.words_of(record)) for record in found)

    def labels(self, sentence: Any) -> list[Any]:
        keys = [self.layout.column] if self.layout.column else self.keys
        return [self._named(tag, sentence) for tag in token_lists.tags_of(sentence.record, keys, self.layout.labels)]

    def tags(self, labels: list[Any]) -> Iterable[str]:
        return filter(None, labels)

    def place(self, first: Any) -> tuple[str, str]:
        return f'"{self.layout.column or next(key for key in self.keys if key in first.record.fields)}"', self.cure

    def _named(self, tag: Any, sentence: Listed) -> str | None:
        return None if tag is None else str(tag)


class ListEntities(ColumnEntities, ListTags):
    keys = token_lists.ENTITY_KEYS

    def _named(self, tag: Any, sentence: Listed) -> str:
        if type(tag) is int:
            raise FormatError(
                f"{sentence.where()}: the tags are numbers, such as {tag}; "
                "give their names in order, as with --labels O,B-PER,I-PER"
            )
        return "-" if tag is None else str(tag)
