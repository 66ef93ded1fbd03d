"""`Model`: a task, its training settings and what it has learned."""

import os
import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, Self

from l2s._util import limits
from l2s._util.validation import require_integer
from l2s.algorithms import ConstrainedSVM, stored
from l2s.algorithms.bandit.decision import Decision
from l2s.algorithms.base import Algorithm
from l2s.algorithms.families.mixtures import PolicyName
from l2s.data.dataset import Dataset
from l2s.data.pairs import paired
from l2s.data.streams import Numbered
from l2s.debugging.trace import Trace, trace
from l2s.decoding import exact
from l2s.decoding.decoder import Decoder, Width
from l2s.decoding.spelling import Labels
from l2s.encoders.encoding import Encoder, Encoding, as_encoder, blanked
from l2s.errors import L2SError, NotFittedError
from l2s.formats import model_file as modelfile
from l2s.graph import Graph, audit
from l2s.learners.backbone import Settings
from l2s.learners.classifiers import Classifiers
from l2s.model import annotation
from l2s.model.defaults import algorithm_for, defaults_for, learner_for
from l2s.model.parameters import Parameters
from l2s.model.prediction import Predictor
from l2s.prose import Document
from l2s.task import Task, require_task
from l2s.training.evaluation import Evaluation
from l2s.training.feeds import Feed
from l2s.training.fitting import Fitting, plain_record
from l2s.training.online import begin, online_pass, require_means, updating
from l2s.training.parallel.sharding import Sharded
from l2s.training.parallel.workers import count_jobs, require_jobs
from l2s.training.progress import Progress
from l2s.training.trainer import Trainer


class Model:
    """A task and its learners. A setting left as None takes the task's default, or else l2s's.

    >>> import l2s
    >>> X, y = [["we", "run"], ["run", "home"]] * 9, [["PRON", "VERB"], ["VERB", "ADV"]] * 9
    >>> model = l2s.Model(l2s.tasks.pos, algorithm="dagger").fit(X, y)
    >>> model.predict([["we", "run", "home"]])
    [['PRON', 'VERB', 'ADV']]
    >>> model.evaluate(X, y)["loss"]
    0.0
    """

    def __init__(
        self,
        task: Task,
        algorithm: Algorithm | str | None = None,
        epochs: int | None = None,
        seed: int = 0,
        n_jobs: int = 1,
        progress: bool | None = None,
        *,
        learner: Settings | None = None,
        beam: Width | None = None,
        encoder: Encoder | str | os.PathLike[str] | None = None,
    ) -> None:
        require_task(task)
        self.task, self.beam, self.encoder = task, beam, as_encoder(encoder)
        needed = task.defaults.get("algorithm", ConstrainedSVM()) if task.constraints else None
        self.algorithm = algorithm_for(needed if algorithm is None else algorithm, beam, task.defaults)
        defaults = defaults_for(self.algorithm, task.defaults)
        self.epochs: int = defaults["epochs"] if epochs is None else epochs
        self.learner: Settings = defaults["learner"] if learner is None else learner
        self._defaulted = ["algorithm"] * (algorithm is None) + ["learner"] * (learner is None)
        self.seed, self.n_jobs, self.progress = seed, n_jobs, progress
        require_integer("epochs", self.epochs, 1)
        require_integer("seed", seed, 0, 2**64)
        require_jobs(n_jobs)
        if not isinstance(self.learner, Settings):
            raise L2SError(f"learner is {self.learner!r:.60}; give settings such as l2s.Linear(rate=0.5)")
        self.algorithm.require_learner(self.learner)
        if task.constraints is not None:
            self._decoder(None)
        self.history: list[dict[str, Any]] = []
        """For each epoch of the last `fit`: its number, mean `loss` and `rollouts`, any `dev` scores, and `seconds`."""
        self.notes: dict[str, Any] = {}
        """Plain data of the user's own, saved with the model."""
        self.segmenter: Model | None = None
        """A model of `l2s.tasks.segment`, with which `annotate` finds sentences and tokens. It is saved too."""
        self._parameters = Parameters()

    def __repr__(self) -> str:
        return f"Model({self.task.name}, algorithm={self.algorithm}, epochs={self.epochs}, seed={self.seed})"

    def __reduce__(self) -> tuple[Any, ...]:
        from l2s._util.pickling import Portable  # not at the top, since cloudpickle is slow to import

        arguments = self.task, self.state(resumable=True), self.progress, self.learner, self.encoder
        own = {} if stored.is_bundled(self.algorithm) else {"algorithm": Portable(self.algorithm)}
        return Model.restore, arguments, {"n_jobs": self.n_jobs, **own}

    @property
    def setup(self) -> Any:
        """What the task's `setup` returned."""
        return self._trained().setup

    @property
    def classifiers(self) -> Classifiers:
        """Those that `predict` scores with, by name. They are good until the model learns more."""
        return self._ready().program.classifiers

    @property
    def has_marginals(self) -> bool:
        """False if the search rules out some outputs, as constraints and cascades do."""
        return isinstance(self.algorithm, stored.Absent) or self._decoder(None).has_marginals

    def actions(self, learner: Any = None) -> list[Any]:
        """The actions that one learner knows."""
        if learner is None and (labels := self._labels()):
            return list(labels.names)
        return self._trained().actions(learner)

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any] | None = None,
        dev: tuple[Any, Any] | None = None,
        *,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Train from scratch. With `dev=(X, y)`, keep the epoch of least loss on it.

        The file `checkpoint` is written after each epoch, and the same call goes on from it.
        If training fails, the model stays as it was.
        """
        start, data = time.perf_counter(), Dataset(X, y)
        _require_reader(self.task, y)
        if dev is not None and not (isinstance(dev, tuple | list) and len(dev) == 2):
            raise L2SError("dev must be a pair (X, y); y is None if the items carry their own labels")
        held_out, given, progress = None if dev is None else Dataset(*dev), data.X, Progress(self.progress)
        if (n_jobs := count_jobs(self.n_jobs)) > 1 and not self.learner.is_portable:
            raise L2SError("only the linear learner trains on workers; leave n_jobs at 1")
        if encoding := None if self.encoder is None else Encoding(self.encoder):
            data = data.with_items(encoding.items(progress.track(iter(data.X), "encoding", len(data.X))))
            held_out = held_out and held_out.with_items(encoding.items(held_out.X))
        trainer, items, labels = self._start(data.X, data.y)
        if encoding and items is data.X and not trainer.backbone.learns_features:
            _require_use(trainer, data)
        evaluation = None if held_out is None else Evaluation(trainer, held_out, self._decoder(None)).hold()
        arguments = Dataset(items, labels), self.algorithm, self.seed, progress
        feed = Sharded(*arguments, n_jobs) if n_jobs > 1 else Feed(*arguments)
        fitting = Fitting(trainer, feed, evaluation, checkpoint, self._defaulted)
        with fitting.feed.opened():
            best = fitting.run(self.epochs, start)
        parameters = Parameters(best, encoding, self.algorithm.deployment(), cached=Predictor(best, best.snapshot()))
        parameters.remember(given)
        self._parameters, self.history = parameters, fitting.history
        return self

    def partial_fit(self, X: Iterable[Any], y: Iterable[Any] | None = None) -> Self:
        """One more online pass over any iterable, in its own order and in flat memory.

        If an item fails, the model keeps what it learned from the items before it.
        """
        parameters = self._begun()
        if (trainer := parameters.trainer) is not None:
            trainer.require_labels(y)
        _require_reader(self.task, y)
        pairs: Iterator[Numbered] = enumerate(paired(parameters.encoded(X), y))
        first = [] if parameters.specimens else list(islice(pairs, 1))
        if trainer is None:
            trainer, pairs = begin(self._start, self.task, chain(first, pairs), y is not None)
        else:
            pairs = updating(trainer, chain(first, pairs))
        try:
            with parameters.learning():
                report = online_pass(trainer, self.algorithm, self.seed, self._decoder(None), pairs)
        finally:
            if trainer.has_learned():
                parameters.trainer = trainer
        if parameters.trainer is None:
            require_means(self.algorithm, report)
            parameters.trainer = trainer
        parameters.remember([x for _, (x, _) in first])
        return self

    def predict(self, X: Iterable[Any], beam: Width | None = None) -> list[Any]:
        """The function's return value for each item. By default it searches as the model was trained."""
        parameters = self._parameters
        predictor, X = parameters.cached or parameters.predictor(), parameters.encoded(X)
        decoder = self._decoder(beam)
        if self.n_jobs == 1:
            return predictor.outputs(X, decoder)
        return predictor.shared_out(list(X), decoder, count_jobs(self.n_jobs))

    def annotate(self, texts: Iterable[str], lines: bool = False) -> list[Document]:
        """Each raw text's sentences, tokens and entities, with their offsets. If `lines`, each line is one sentence.

        >>> import l2s
        >>> model = Model(l2s.tasks.ner).fit([["Ann", "left", "."]] * 9, [["B-PER", "O", "O"]] * 9)
        >>> model.annotate(["Ann left. Ann left."])[0].entities[1]
        Entity(text='Ann', start=10, end=13, label='PER')
        """
        self._trained()
        return annotation.documents(self, texts, lines)

    def nbest(self, x: Any, n: int, beam: Width | None = None) -> list[tuple[Any, float]]:
        """Up to `n` different outputs for one item, as (output, score), best first."""
        require_integer("n", n, 1, limits.BEAM)
        return self._decoder(beam).nbest(self._graph(x), n)

    def marginals(self, x: Any) -> list[dict[Any, float]]:
        """For each step of one item, each action's probability. The task's states must merge."""
        if not self.has_marginals:
            raise L2SError("marginals would count outputs that constraints or pruning rule out; use `nbest`")
        labels = self._labels()
        return (labels.marginals if labels else exact.marginals)(self._graph(x).lattice(), not self.algorithm.is_global)

    def graph(self, x: Any, y: Any = None) -> Graph:
        """One item's search graph. It scores as `predict` does, and what its nodes learn, the model learns."""
        return self._parameters.graph(x, y)

    def evaluate(self, X: Iterable[Any], y: Iterable[Any] | None = None, beam: Width | None = None) -> dict[str, Any]:
        """The mean `loss` of the predictions, and the task's own metrics."""
        trainer, data = self._trained(), Dataset(X, y)
        if (encoding := self._parameters.encoding) is not None:
            data = data.with_items(encoding.items(data.X))
        return Evaluation(trainer, data, self._decoder(beam)).scores(self._ready().program)

    def act(self, x: Any) -> Decision:
        """An output to put to use, now and then an exploring one. Pass the decision to `feedback` later."""
        parameters, deployment = self._begun(), self._deployment()
        if parameters.trainer is None and self.task.setup is not None:
            raise NotFittedError("the task has a `setup`, so call `fit` before `act`")
        trainer = parameters.trainer or self._start([], None)[0]
        with parameters.learning():
            decision: Decision = deployment.act(trainer, self.algorithm, self.seed, *parameters.encoded([x]))
        parameters.trainer, parameters.deployment = trainer, deployment
        parameters.remember([x])
        return decision

    def feedback(self, decision: Decision | str, loss: float) -> None:
        """Learn from the loss of one decision of this model, or of its JSON. Each takes feedback once."""
        deployment = self._deployment()
        decision = Decision.from_json(decision) if isinstance(decision, str) else decision
        with self._parameters.learning():
            deployment.feedback(self._parameters.trainer, self.algorithm, decision, loss)

    def trace(self, x: Any, y: Any = None, rollout: PolicyName = "reference") -> Trace:
        """Each decision on one item, with every action's score and cost. Nothing is learned."""
        program, [x] = self._ready().program, self._parameters.encoded([x])
        graph = Graph(program, self.task.examples(x, y, program.setup, 0), 0, True)
        return trace(graph, None if self._trained().lacks_labels(y) else rollout, self.seed)

    def save(self, path: str | os.PathLike[str], resumable: bool = False) -> None:
        """Write one file, atomically. If `resumable`, training can go on from it as if never stopped."""
        self._trained()
        modelfile.write(path, self.state(resumable), partial(_nested, resumable))

    def state(self, resumable: bool) -> dict[str, Any]:
        """The model as plain data, but for any models in its `setup`."""
        return {
            "task": self.task.signature(),
            "origin": self.task.name if self.task.bundled else None,
            "algorithm": stored.stored(self.algorithm),
            "learner": self.learner.plain(),
            "epochs": self.epochs,
            "seed": self.seed,
            "beam": self.beam,
            "history": list(map(plain_record, self.history)),
            "notes": self.notes,
            **({} if self.segmenter is None else {"segmenter": self.segmenter}),
            **self._parameters.state(resumable),
        }

    @classmethod
    def restore(
        cls,
        task: Task,
        state: dict[str, Any],
        progress: bool | None = None,
        learner: Settings | None = None,
        encoder: Encoder | None = None,
    ) -> Self:
        """The inverse of `state`. It cannot hold a neural `learner`, which is code; an `encoder` may have moved."""
        algorithm, learner = stored.restored(*state["algorithm"]), learner_for(state["learner"], learner, task.defaults)
        model = cls(task, algorithm, state["epochs"], state["seed"], 1, progress, learner=learner, beam=state["beam"])
        model._parameters = parameters = Parameters.restore(state, task, algorithm, learner, encoder)
        model.encoder = encoder if parameters.encoding is None else parameters.encoding.encoder
        model.history, model.notes = list(state["history"]), dict(state["notes"])
        if not isinstance(segmenter := state.get("segmenter"), Model | None):
            raise TypeError("the segmenter is no model")
        model.segmenter = segmenter
        return model

    def _begun(self) -> Parameters:
        """The parameters, ready for a first item."""
        parameters = self._parameters
        if parameters.trainer is None and parameters.encoding is None and self.encoder is not None:
            parameters.encoding = Encoding(self.encoder)
        return parameters

    def _trained(self) -> Trainer:
        return self._parameters.trained()

    def _deployment(self) -> Any:
        stored.require_present(self.algorithm, "act or take feedback")
        if (deployment := self._parameters.deployment or self.algorithm.deployment()) is None:
            raise L2SError("`act` and `feedback` need a model with algorithm=l2s.BanditLOLS()")
        return deployment

    def _decoder(self, beam: Width | None) -> Decoder:
        decoder = self.algorithm.decoder(self.beam if beam is None else beam)
        if self.task.constraints is not None and not decoder.obeys_constraints:
            raise L2SError(f"{type(self.algorithm).__name__} would not obey the task's constraints; use ConstrainedSVM")
        return decoder

    def _ready(self) -> Predictor:
        return self._parameters.predictor()

    def _labels(self) -> Labels | None:
        return None if self.task.spelling is None else self._ready().labels

    def _graph(self, x: Any) -> Graph:
        return self._ready().graph(*self._parameters.encoded([x]))

    def _start(self, X: Any, y: Any) -> tuple[Trainer, Any, Any]:
        return Trainer.start(self.task, self.learner, self.seed, X, y)


def _require_reader(task: Task, y: object) -> None:
    if y is not None and task.prepare is None and task.setup is None:
        raise L2SError(
            "the task has no `prepare`, so it would never see y; give it a `prepare(x, y)`, "
            "or leave y out if the items carry their own labels"
        )


def _require_use(trainer: Trainer, data: Dataset) -> None:
    """Refuse a task whose features are the same with other vectors."""
    pairs = list(islice(data, audit.FIRST_ITEMS))
    blank = [(blanked(x), labels) for x, labels in pairs]
    fingerprints = {trainer.copy().survey(trainer.prepared(enumerate(each)), partial=True) for each in (pairs, blank)}
    if len(fingerprints) == 1 and fingerprints != {0}:
        raise L2SError("the task ignores the encoder; make its features with `Templates`, or from `x.vectors`")


def _nested(resumable: bool, value: Any) -> dict[str, Any] | None:
    return value.state(resumable) if isinstance(value, Model) else None
