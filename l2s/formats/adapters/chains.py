"""Coreference, where what is read at a time is a whole document."""

from collections.abc import Iterable, Iterator, Sequence

from l2s.errors import FormatError
from l2s.formats import conll2012, corefud
from l2s.formats.adapters.base import Adapter, with_words
from l2s.formats.mentions import Document
from l2s.formats.streams import StrPath
from l2s.structures.chains import Discourse, Mention

_TITLE = 12  # words


class CorefUD(Adapter):
    reader = staticmethod(corefud.read)
    cure = "mark them in MISC, as Entity=(e1-person)"

    def read(self, path: StrPath, encoding: str | None) -> Iterator[Document]:
        return with_words(self.reader(path, encoding), "every word is _, so there is no text to read; restore it")

    def item(self, sentence: Document) -> Discourse:
        return sentence.discourse()

    def explained(self, sentence: Document) -> tuple[str, Discourse]:
        return " ".join(sentence.words[:_TITLE]), sentence.discourse()

    def labels(self, sentence: Document) -> list[Mention]:
        """Without titles, since the command line has no candidates to link to."""
        return [each._replace(title=None) for each in sentence.mentions]

    def tags(self, labels: list[Mention]) -> Iterable[str]:
        return [each.type for each in labels if each.type]

    def fill(self, sentence: Document, output: list[Mention]) -> None:
        sentence.fill(output)

    def review(self, first: Document, y: Sequence[list[Mention]]) -> None:
        if not any(y):
            raise FormatError(f"{first.where()}: the file has no mentions; {self.cure}")


class Conll2012(CorefUD):
    reader = staticmethod(conll2012.read)  # type: ignore[assignment]
    cure = "mark them in the last column, as (1)"
