"""Between files and a task's X and y."""

from collections.abc import Iterable, Iterator

from l2s.errors import FormatError
from l2s.formats import conllu
from l2s.formats.streams import StrPath, display_name
from l2s.model import Model


def labelled(path: StrPath, encoding: str | None, column: str) -> tuple[list[list[str]], list[list[str]]]:
    pairs = [(each.words, each.labels(column)) for each in conllu.read(path, encoding) if each.words]
    if not pairs:
        raise FormatError(f"{display_name(path)}: there are no sentences in it")
    return [words for words, _ in pairs], [tags for _, tags in pairs]


def annotated(model: Model, sentences: Iterable[conllu.Sentence]) -> Iterator[conllu.Sentence]:
    for sentence in sentences:
        sentence.fill(model.notes.get("column", "upos"), model.predict([sentence.words])[0])
        yield sentence
