"""The pipeline component: its options, where its model comes from, and how it is saved."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from l2s._util.extras import needing
from l2s._util.forks import guard_forks
from l2s.decoding.decoder import require_width
from l2s.errors import L2SError, ModelFileError, located
from l2s.integrations.spacy import examples as gold
from l2s.integrations.spacy import fields
from l2s.integrations.spacy.batch import Batch
from l2s.model import Model
from l2s.model.loading import load
from l2s.structures.trees import BLANK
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
    _learns: Task | None = None

    def __init__(
        self,
        name: str = "l2s",
        path: str | os.PathLike[str] | None = None,
        *,
        task: Task | None = None,
        sets: str | fields.Fields | None = None,
        reads: str | fields.Fields | None = None,
        beam: Any = None,
        learns: Task | None = None,
    ) -> None:
        self.name, self.task, self.beam, self._learns = name, task, beam, learns or task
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

    @property
    def labels(self) -> tuple[str, ...]:
        """Empty while there is no model to open. spaCy asks as it loads a pipeline, before it has given one."""
        with suppress(L2SError):
            return fields.labels_of(self._loaded(), self._fields[1])
        return ()

    def initialize(self, get_examples: Any = None, *, nlp: Language | None = None) -> None:
        """Open the model now, and not on first use. If there is none, train one on any examples that have labels."""
        with self._located():
            if get_examples is None or self._model or self._path or self._learns is None:
                self._loaded()
            elif (data := self._labelled(get_examples()))[0]:
                self._use(Model(self._learns, beam=self.beam).fit(*data))

    def update(self, examples: Iterable[Any], *, losses: dict[str, float] | None = None, **_: Any) -> dict[str, float]:
        """Learn online. The loss is the task's, before the update."""
        losses = {} if losses is None else losses
        with self._located():
            is_new = self._learns is not None and not (self._model or self._path)
            model = Model(self._learns, beam=self.beam) if self._learns and is_new else self._loaded()
            if (data := self._labelled(examples))[0]:
                loss = 0.0 if is_new else model.evaluate(*data)["loss"] * len(data[0])
                losses[self.name] = losses.get(self.name, 0.0) + loss
                self._use(model.partial_fit(*data))
        return losses

    def score(self, examples: Iterable[Any], **_: Any) -> dict[str, Any]:
        self.initialize()
        return gold.scores(list(examples), self._fields[1])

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

    def _labelled(self, examples: Iterable[Any]) -> tuple[list[Any], list[Any]]:
        if self._model is None and self._sets is None:
            raise L2SError('to learn from examples with no model yet, add "sets" to the config')
        reads, sets = self._fields if self._model else (self._reads or (), self._sets or ())
        X, y = gold.labelled(list(examples), reads, sets)
        submodels = self._model and self._model.task.description.submodels
        has_tagger = bool(submodels(self._model.setup)) if self._model and submodels else not reads
        if sets[0] == "tree" and not (has_tagger and any(arc[2:] != (BLANK, BLANK) for arcs in y for arc in arcs)):
            y = [[arc[:2] for arc in arcs] for arcs in y]
        return X, y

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
        if self._learns and self._learns.description.output not in (None, model.task.description.output):
            raise L2SError(f'the model is of {model.task}, and not of {self._learns}; use the factory "l2s"')
        reads = fields.read_by(model) if self._reads is None else self._reads
        self._fields, self._model = (reads, self._sets or fields.set_by(model)), model
        self._checks_trees = not (model.task.bundled and model.task.description.output == "tree")

    def _located(self) -> AbstractContextManager[None]:
        return located(f"component {self.name!r}")
