"""Whole files: their items and labels, or their text with predictions."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from l2s.cli.adapters import Adapter
from l2s.errors import FormatError
from l2s.formats.streams import StrPath, display_name
from l2s.model import Model
from l2s.tracing.trace import Trace

BATCH = 256  # sentences


def labelled(adapter: Adapter, path: StrPath, encoding: str | None = None) -> tuple[list[Any], list[Any]]:
    X, y, first = [], [], None
    for sentence in adapter.read(path, encoding):
        if sentence.words:
            first = first or sentence
            X.append(adapter.item(sentence))
            y.append(adapter.labels(sentence))
    if not X:
        raise FormatError(f"{display_name(path)}: there are no sentences in it")
    adapter.review(first, y)
    return X, y


def annotated(model: Model, adapter: Adapter, path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """The text of each batch of sentences, with the model's predictions."""
    sentences = adapter.read_input(path, encoding)
    while batch := list(islice(sentences, BATCH)):
        outputs = iter(model.predict([adapter.item(sentence) for sentence in batch if sentence.words]))
        for sentence in batch:
            adapter.fill(sentence, next(outputs) if sentence.words else [])
        yield "".join(map(str, batch))


def traced(model: Model, adapter: Adapter, path: StrPath, encoding: str | None, limit: int) -> list[tuple[str, Trace]]:
    """The text and the trace of the first sentences, with costs if they are labelled."""
    sentences = list(islice((each for each in adapter.read(path, encoding) if each.words), limit))
    if not sentences:
        raise FormatError(f"{display_name(path)}: there are no sentences in it")
    try:
        y = [adapter.labels(sentence) for sentence in sentences]
        adapter.review(sentences[0], y)
    except FormatError:
        y = [None] * len(sentences)
    pairs = zip(map(adapter.explained, sentences), y, strict=True)
    return [(title, model.trace(item, labels)) for (title, item), labels in pairs]
