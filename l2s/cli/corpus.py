"""Whole files: their items and labels, or their traces."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, chain, islice
from typing import Any, NamedTuple

from l2s.cli import json_texts, predictions
from l2s.cli.routes import RAW, Router
from l2s.data.dataset import Dataset
from l2s.data.pairs import paired
from l2s.data.streams import Pairs, gathered, spooled
from l2s.debugging.trace import Trace
from l2s.errors import FormatError
from l2s.formats import records
from l2s.formats.accents import composed
from l2s.formats.adapters import Adapter
from l2s.formats.streams import Source, StrPath, display_name
from l2s.model import Model
from l2s.prose import Sentence
from l2s.structures.chains import Discourse

HELD_WINDOWS = 4  # a file of up to so many is kept in memory, which is faster and shuffles it fully


class Labelled(NamedTuple):
    """A file's items and labels, and its first sentence, which gives messages their place."""

    X: Sequence[Any]
    y: Sequence[Any]
    first: Any


def labelled(
    adapter: Adapter, path: StrPath, encoding: str | None = None, visit: Callable[[Any], None] = lambda sentence: None
) -> Labelled:
    """Read a file to train or to score on. A large one is streamed. `visit` sees each sentence as it is read."""
    first: list[Any] = []

    def read() -> Pairs:
        for sentence in adapter.read(path, encoding):
            visit(sentence)
            if sentence.words:
                if not first:
                    first.append(sentence)
                if adapter.is_annotated(sentence):
                    yield adapter.item(sentence), adapter.labels(sentence)

    if adapter.ready_made:  # its examples are quicker to hash again than to pickle
        X, y = gathered(read, HELD_WINDOWS if os.fspath(path) != "-" and os.path.isfile(path) else math.inf)
    else:
        X, y = gathered(read, HELD_WINDOWS)
        X, y = (X, y) if Dataset(X, y).is_held else spooled(paired(X, y))
    len(X)  # a whole pass has now been made, so a bad row is found before any training
    if not first:
        raise FormatError(f"{display_name(path)}: there are no sentences in it")
    adapter.review(first[0], y)
    return Labelled(X, y, first[0])


def items(model: Model, router: Router, source: Source, encoding: str | None) -> Iterator[Any]:
    """The model's items in any file that `predict` reads."""
    if (format := router.input_format(source)) == "json":
        batches = batched(records.read(source, encoding), predictions.BATCH, strict=False)
        texts = (text for batch in batches for text in json_texts.annotated(model, batch, router.has_tokens(source)))
        sentences = chain.from_iterable(texts)
    elif format in RAW:
        sentences = chain(predictions.prose(model, source, encoding, format == "lines"))
    else:
        adapter = router.for_input(source, format)
        return (adapter.item(each) for each in adapter.read_input(source, encoding) if each.words)
    return (_item(model, each) for each in sentences)


def _item(model: Model, sentence: Sentence) -> Any:
    if (kind := model.task.description.output) == "chains":
        return Discourse.of([composed(sentence.words)])
    return sentence.text if kind == "segments" else composed(sentence.words)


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


def traced_prose(model: Model, sentences: list[Sentence], path: StrPath) -> list[tuple[str, Trace]]:
    if not sentences:
        raise FormatError(f"{display_name(path)}: there are no sentences in it")
    if model.task.description.output == "chains":
        return [(sentences[0].text, model.trace(Discourse.of(composed(each.words) for each in sentences)))]
    return [(each.text, model.trace(_item(model, each))) for each in sentences]
