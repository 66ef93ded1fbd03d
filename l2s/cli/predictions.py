"""The text that `l2s predict` makes of one input."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from l2s.cli import json_texts
from l2s.cli.turns import in_turns
from l2s.cli.writers import Writer
from l2s.errors import FormatError, L2SError
from l2s.formats import records, streams
from l2s.formats.adapters import Adapter
from l2s.formats.streams import Source, StrPath
from l2s.model import Model, annotation
from l2s.prose import Sentence, segmenting
from l2s.training.parallel.workers import count_jobs

BATCH = 32  # sentences; so few stay in the processor's cache from reading to writing
LARGE_BATCH = 1024  # for each worker, or for an encoder
LARGE_FILE = 1 << 20  # bytes


def prose(model: Model, path: StrPath, encoding: str | None, lines: bool) -> Iterator[Sentence]:
    """The sentences of a file of raw text, with no predictions yet."""
    annotation.require_words(model)
    name = streams.display_name(path)

    def chunks() -> Iterator[str]:
        for chunk in streams.chunks(path, encoding):
            if "\0" in chunk:
                raise FormatError(f"{name}: it has NUL characters, so it is no text, or needs --encoding utf-16")
            yield chunk

    try:
        yield from segmenting.sentences(chunks(), annotation.segmenter_of(model), lines)
    except segmenting.EndlessSentence as error:
        raise L2SError(f"{name}: {error}") from None


@dataclass(frozen=True)
class Predictions:
    """Each method streams the text of one batch after another."""

    model: Model
    source: Source
    encoding: str | None
    may_fork: bool

    def written_back(self, adapter: Adapter) -> Iterator[str]:
        """The file in its own format."""

        def text_of(batch: Sequence[Any]) -> str:
            outputs = iter(self.model.predict([adapter.item(sentence) for sentence in batch if sentence.words]))
            for sentence in batch:
                adapter.fill(sentence, next(outputs) if sentence.words else [])
            return "".join(map(str, batch))

        return self._texts(lambda path: adapter.read_input(path, self.encoding), text_of)

    def converted(self, adapter: Adapter, writer: Writer) -> Iterator[str]:
        """Only the file's words, in another format."""

        def read(path: StrPath) -> Iterable[Any]:
            return enumerate((each for each in adapter.read_input(path, self.encoding) if each.words), 1)

        def text_of(batch: Sequence[Any]) -> str:
            texts, outputs = [], self.model.predict([adapter.item(each) for _, each in batch])
            for (number, each), output in zip(batch, outputs, strict=True):
                if (kind := self.model.task.description.output) == "chains":
                    annotation.record_chains(sentences := list(map(Sentence.from_words, each.sentences)), output)
                    texts.append(writer.document(number, sentences))
                else:
                    annotation.record(sentence := Sentence.from_words(each.words), kind, output)
                    if writer.target == "jsonl" and self.model.task.description.units is not None:
                        annotation.score(self.model, [sentence], [adapter.item(each)])
                    texts.append(writer.text(number, sentence))
            return "".join(texts)

        return self._texts(read, text_of)

    def of_prose(self, lines: bool, writer: Writer) -> Iterator[str]:
        def read(path: StrPath) -> Iterable[Any]:
            return enumerate(prose(self.model, path, self.encoding, lines), 1)

        def text_of(batch: Sequence[Any]) -> str:
            annotation.fill(self.model, [[sentence for _, sentence in batch]])
            return "".join([writer.text(*each) for each in batch])

        if self.model.task.description.output == "chains":  # the file is one document
            return iter([text_of(list(read(self.source)))])
        return self._texts(read, text_of)

    def of_records(self, has_tokens: bool, writer: Writer | None) -> Iterator[str]:
        """JSON, written back unless there is a `writer`."""

        def text_of(batch: Sequence[Any]) -> str:
            found = json_texts.annotated(self.model, [record for _, record in batch], has_tokens)
            if writer is None:
                return "".join(
                    [
                        json_texts.filled(self.model, each, record, has_tokens)
                        for each, (_, record) in zip(found, batch, strict=True)
                    ]
                )
            return "".join([writer.document(number, each) for each, (number, _) in zip(found, batch, strict=True)])

        return self._texts(lambda path: enumerate(records.read(path, self.encoding), 1), text_of)

    def _texts(
        self, read: Callable[[StrPath], Iterable[Any]], text_of: Callable[[Sequence[Any]], str]
    ) -> Iterator[str]:
        model, path, n_jobs = self.model, os.fspath(self.source), count_jobs(self.model.n_jobs)
        if self.may_fork and model.task.bundled and model.encoder is None and _is_worth_a_fork(path):
            return in_turns(lambda: batched(read(path), BATCH, strict=False), text_of)
        size = BATCH if n_jobs == 1 and model.encoder is None else LARGE_BATCH * n_jobs
        return map(text_of, batched(read(self.source), size, strict=False))


def _is_worth_a_fork(path: str) -> bool:
    """It must open the file anew, and a name such as /dev/stdin may lead to a file that is partly read."""
    is_file = path != "-" and os.path.isfile(path) and not os.path.abspath(path).startswith(("/dev/", "/proc/"))
    return is_file and os.path.getsize(path) > LARGE_FILE and len(os.sched_getaffinity(0)) > 1
