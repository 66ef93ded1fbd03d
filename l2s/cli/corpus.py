"""Whole files: their items and labels, or their text with predictions."""

import math
import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from l2s.cli.turns import in_turns
from l2s.data.dataset import Dataset
from l2s.data.pairs import paired
from l2s.data.streams import Pairs, gathered, spooled
from l2s.debugging.trace import Trace
from l2s.errors import FormatError
from l2s.formats.adapters import Adapter
from l2s.formats.streams import StrPath, display_name
from l2s.model import Model
from l2s.training.parallel.workers import count_jobs

BATCH = 32  # sentences; so few stay in the processor's cache from reading to writing
LARGE_BATCH = 1024  # for each worker, or for an encoder
LARGE_FILE = 1 << 20  # bytes
HELD_WINDOWS = 4  # a file of up to so many is kept in memory, which is faster and shuffles it fully


class Labelled(NamedTuple):
    """A file's items and labels, and its first sentence, which gives messages their place."""

    X: Sequence[Any]
    y: Sequence[Any]
    first: Any


def labelled(adapter: Adapter, path: StrPath, encoding: str | None = None) -> Labelled:
    """Read a file to train or to score on. A large one is streamed."""
    first: list[Any] = []

    def read() -> Pairs:
        for sentence in adapter.read(path, encoding):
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


def annotated(
    model: Model, adapter: Adapter, path: StrPath, encoding: str | None = None, may_fork: bool = False
) -> Iterator[str]:
    """The text of each batch of sentences, with the model's predictions."""
    size = BATCH if (n_jobs := count_jobs(model.n_jobs)) == 1 and model.encoder is None else LARGE_BATCH * n_jobs

    def batches(path: StrPath) -> Iterator[list[Any]]:
        sentences = adapter.read_input(path, encoding)
        while batch := list(islice(sentences, size)):
            yield batch

    def text_of(batch: list[Any]) -> str:
        outputs = iter(model.predict([adapter.item(sentence) for sentence in batch if sentence.words]))
        for sentence in batch:
            adapter.fill(sentence, next(outputs) if sentence.words else [])
        return "".join(map(str, batch))

    if may_fork and model.task.bundled and model.encoder is None and _is_worth_a_fork(os.fspath(path)):
        return in_turns(partial(batches, os.fspath(path)), text_of)
    return map(text_of, batches(path))


def _is_worth_a_fork(path: str) -> bool:
    """It must open the file anew, and a name such as /dev/stdin may lead to a file that is partly read."""
    is_file = path != "-" and os.path.isfile(path) and not os.path.abspath(path).startswith(("/dev/", "/proc/"))
    return is_file and os.path.getsize(path) > LARGE_FILE and len(os.sched_getaffinity(0)) > 1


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
