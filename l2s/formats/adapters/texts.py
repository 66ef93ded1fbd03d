"""Labels that lie in raw text: entities by their offsets, and a treebank's sentences and tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from l2s.errors import FormatError, located
from l2s.formats import conllu, offsets, raw_text, records
from l2s.formats.adapters.base import Adapter, entity_types
from l2s.formats.streams import StrPath, display_name
from l2s.prose import segmenting
from l2s.prose.boundaries import unicode_segments
from l2s.structures.spans import Span, tags_of


class Labelled(NamedTuple):
    words: Any
    labels: Any
    place: str

    def where(self, word_index: int = 0) -> str:
        return self.place


class FromText(Adapter):
    """For training and scoring. `l2s predict` has its own way with raw text."""

    def labels(self, sentence: Labelled) -> Any:
        return sentence.labels

    def fill(self, sentence: Labelled, output: Any) -> None:
        raise TypeError("these sentences are only parts of a text")


class Offsets(FromText):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[Labelled]:
        for record in records.read(path, encoding):
            if record.value is not None and (entities := offsets.entities_of(record)) is not None:
                with located(record.where):
                    found = list(self._tagged(offsets.text_of(record), entities))
                yield from (Labelled(words, tags, record.where) for words, tags in found)

    def tags(self, labels: list[str]) -> Iterable[str]:
        return entity_types(labels)

    def review(self, first: Labelled, y: Sequence[list[str]]) -> None:
        if all(tag == "O" for tags in y for tag in tags):
            raise FormatError(
                f'{first.where()}: no record has an entity; list them as "entities": [[start, end, label]]'
            )

    def _tagged(self, text: str, entities: list[Span]) -> Iterator[tuple[list[str], list[str]]]:
        """Words and IOB2 tags, of two sentences at a time: a model must see breaks to judge which an entity crosses.

        An entity splits a token that it cuts, and joins the sentences that it spans.
        """
        edges = [edge for start, end, _ in entities for edge in (start, end)]
        sentences, count = list(segmenting.sentences([text], unicode_segments)), 0
        tokens: list[tuple[int, int]] = []
        for sentence, following in zip_longest(sentences, sentences[1:]):
            for start, end in sentence.offsets:
                tokens += pairwise(
                    [start, *sorted({*edges[bisect_right(edges, start) : bisect_left(edges, end)]}), end]
                )
            if (passed := bisect_right(edges, sentence.end)) % 2 and edges[passed - 1] < sentence.end:
                self.shown["crosses_sentences"] = True
            elif (count := count + 1) == 2 or following is None or following.opens_paragraph:
                starts, first = [start for start, _ in tokens], bisect_right(edges, tokens[0][0]) // 2
                spans = [
                    (bisect_left(starts, a), bisect_left(starts, b), kind)
                    for a, b, kind in entities[first : passed // 2]
                ]
                yield [text[start:end] for start, end in tokens], tags_of(spans, len(tokens), "IOB2")
                tokens, count = [], 0


class Paragraphs(FromText):
    """For a segmenter."""

    reader = staticmethod(conllu.read)

    def read(self, path: StrPath, encoding: str | None) -> Iterator[Labelled]:
        found = raw_text.paragraphs(map(raw_text.spelling, self.reader(path, encoding)))
        return (Labelled(text, sentences, display_name(path)) for text, sentences in found)

    def item(self, sentence: Labelled) -> Any:
        return sentence.words

    def explained(self, sentence: Labelled) -> tuple[str, Any]:
        return sentence.words, sentence.words

    def tags(self, labels: Any) -> Iterable[str]:
        return ()

    def review_training(self, first: Labelled, y: Sequence[Any]) -> None:
        if not raw_text.is_raw(y):
            raise FormatError(
                f"{first.where()}: its tokens all have spaces between them, so it shows nothing of raw text; "
                "use a treebank with `# text` comments or SpaceAfter=No"
            )
