"""Entities and their relations in conll04."""

from collections.abc import Iterable, Iterator
from typing import Any

from l2s.errors import FormatError
from l2s.formats import conll04
from l2s.formats.accents import composed
from l2s.formats.adapters.base import Adapter
from l2s.formats.streams import StrPath


class Relations(Adapter):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[conll04.Sentence]:
        return conll04.read(path, encoding)

    def item(self, sentence: conll04.Sentence) -> tuple[list[str], list[tuple[int, int]]]:
        return composed(sentence.words), sentence.mentions

    def labels(self, sentence: conll04.Sentence) -> tuple[list[str], list[conll04.Relation]]:
        if sentence.relations is None:
            raise FormatError(f'{sentence.where()}: the sentence has no "relations"; write [] if there are none')
        return sentence.types, sentence.relations

    def fill(self, sentence: conll04.Sentence, output: Any) -> None:
        if output:
            sentence.fill(*output)

    def tags(self, labels: tuple[list[str], list[conll04.Relation]]) -> Iterable[str]:
        return [*labels[0], *(kind for _, _, kind in labels[1])]
