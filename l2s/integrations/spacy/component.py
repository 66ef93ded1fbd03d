"""The pipeline component: its options, where its model comes from, and how it is saved."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from l2s._util.extras import needing
from l2s._util.forks import guard_forks
from l2s.decoding.decoder import require_width
from l2s.errors import L2SError, ModelFileError, located
from l2s.integrations.spacy import fields
from l2s.integrations.spacy.batch import Batch
from l2s.model import Model
from l2s.model.loading import load
from l2s.task import Task

with needing("spacy"):
    from spacy.language import Language
    from spacy.tokens import Doc
    from spacy.util import minibatch, raise_error

FILE = "model.l2s"
REGISTER = 'register a function that returns it with @spacy.registry.misc("NAME"), and give "task": {"@misc": "NAME"}'

ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]


class Component:
    """Sets tags, entities or the tree on a Doc. An option left as None follows from the model."""

    _checks_trees = True  # unless the model is a bundled parser, whose outputs are always trees

    def __init__(
        self,
        name: str = "l2s",
        path: str | os.PathLike[str] | None = None,
        *,
        task: Task | None = None,
        sets: str | fields.Fields | None = None,
        reads: str | fields.Fields | None = None,
        beam: Any = None,
    ) -> None:
        self.name, self.task, self.beam = name, task, beam
        with self._located():
            if task is not None and not isinstance(task, Task):
                raise L2SError(f'"task" is {task!r:.60}, which is not an @l2s.task; {REGISTER}')
            if beam is not None:
                require_width(beam)
            self._sets = fields.named('"sets"', sets, fields.WIDTHS)
            self._reads = fields.named('"reads"', reads, ["pos", "tag"])
            if self._sets is not None and not any(self._sets):
                raise L2SError('"sets" names nothing to set; leave it out, and it follows from the model')
        # `spacy.load` passes the original path too, before `from_disk`. So the path is not opened until it is needed.
        self._path = None if path is None else Path(os.path.expanduser(path)).absolute()
        self._model: Model | None = None
        self._fields: tuple[fields.Fields, fields.Fields] = (), ()  # what that model reads and sets
        self._error_handler: ErrorHandler = raise_error
        guard_forks()  # the model may be opened only in a process of `nlp.pipe`

    @property
    def l2s_model(self) -> Model:
        """Assign a trained model to use it in place of a file. spaCy probes `model`, and expects Thinc's there."""
        with self._located():
            return self._loaded()

    @l2s_model.setter
    def l2s_model(self, model: Model) -> None:
        with self._located():
            if not isinstance(model, Model):
                raise L2SError(f'{model!r:.60} is not an l2s.Model; a path belongs in the config, as "model"')
            self._use(model)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate a batch at a time. The error handler gets only the Docs that fail on their own."""
        for docs in minibatch(stream, batch_size):  # type: ignore[no-untyped-call]
            self.initialize()  # a missing model is no Doc's fault
            try:
                self._annotate(docs)
            except Exception:
                docs = self._one_by_one(docs)
            yield from docs

    def initialize(self, get_examples: Any = None, *, nlp: Language | None = None) -> None:
        """Open the model now, and not on first use."""
        with self._located():
            self._loaded()

    def get_error_handler(self) -> ErrorHandler:
        return self._error_handler

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        self._error_handler = error_handler

    def to_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> None:
        """Write the model into a folder. The options are in the pipeline's config."""
        with self._located():
            model = self._loaded()
            if self.task is None and not model.task.bundled:
                raise L2SError(f"once saved, it could not find the task {model.task.name!r}; {REGISTER}")
            Path(path).mkdir(parents=True, exist_ok=True)
            model.save(Path(path, FILE))

    def from_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> Self:
        with self._located():
            self._open(Path(path, FILE), "save the pipeline again")
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The bytes of the model's file."""
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            return Path(folder, FILE).read_bytes()

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with TemporaryDirectory() as folder:
            Path(folder, FILE).write_bytes(bytes_data)
            return self.from_disk(folder)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model, and not just its path."""
        if self._path is not None:
            self.initialize()
        return vars(self)

    def _annotate(self, docs: list[Doc]) -> None:
        with self._located():
            model = self._loaded()
            for _, alike in groupby(docs, lambda doc: id(doc.vocab)):
                batch = Batch(list(alike), *self._fields)
                batch.annotate(model.predict(batch.sentences(), self.beam), check_trees=self._checks_trees)

    def _one_by_one(self, docs: list[Doc]) -> Iterator[Doc]:
        for doc in docs:
            try:
                self._annotate([doc])
            except Exception as error:
                self._error_handler(self.name, self, [doc], error)
            else:
                yield doc

    def _loaded(self) -> Model:
        if self._model is not None:
            return self._model
        if self._path is None:
            raise L2SError('there is no model; give its path as "model" in the config, or assign one to `.l2s_model`')
        return self._open(self._path, 'let "model" in the config be the path of a saved l2s model')

    def _open(self, path: Path, cure: str) -> Model:
        try:
            model = load(path, self.task)
        except OSError as error:
            raise ModelFileError(f"cannot read {path} ({error.strerror}); {cure}") from None
        self._use(model)
        return model

    def _use(self, model: Model) -> None:
        _ = model.setup  # which refuses an untrained model
        if self.task is not None and self.task.signature() != model.task.signature():
            raise L2SError(f'the model is of {model.task}, but "task" in the config is another, {self.task}')
        reads = fields.read_by(model) if self._reads is None else self._reads
        self._fields, self._model = (reads, self._sets or fields.set_by(model)), model
        self._checks_trees = not (model.task.bundled and model.task.description.output == "tree")

    def _located(self) -> AbstractContextManager[None]:
        return located(f"component {self.name!r}")


@Language.factory("l2s", default_config={"model": None, "task": None, "sets": None, "reads": None, "beam": None})
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    task: Any,
    sets: str | list[str | None] | None,
    reads: str | list[str] | None,
    beam: int | str | None,
) -> Component:
    """What `nlp.add_pipe("l2s")` and `spacy.load` call."""
    return Component(name, model, task=task, sets=sets, reads=reads, beam=beam)
