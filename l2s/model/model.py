"""`Model`: a task, its training settings and what it has learned."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import chain, islice
from typing import Any, Self

from l2s._util import limits
from l2s._util.validation import require_integer
from l2s.algorithms import ALGORITHMS, BanditLOLS
from l2s.algorithms.bandit.decision import Decision
from l2s.algorithms.bandit.deployment import Deployment
from l2s.algorithms.base import Algorithm, PolicyName
from l2s.data.pairs import paired, require_items, sequences
from l2s.data.streams import Numbered, Side
from l2s.debugging.trace import Trace, trace
from l2s.decoding import exact
from l2s.decoding.decoder import Decoder, Width
from l2s.decoding.spelling import Labels
from l2s.encoders.encoding import Encoder, Encoding, as_encoder, blanked
from l2s.errors import L2SError, ModelFileError, NotFittedError
from l2s.formats import model_file as modelfile
from l2s.graph import audit
from l2s.graph.build_lattice import build_lattice
from l2s.graph.graph import Graph
from l2s.learners import Linear
from l2s.learners.backbone import Settings
from l2s.model import probe
from l2s.model.defaults import algorithm_for, defaults_for
from l2s.model.prediction import Predictor
from l2s.model.specimens import specimens
from l2s.task import Task, require_task
from l2s.training.evaluation import Evaluation
from l2s.training.feeds import Feed, Held, Streamed
from l2s.training.fitting import Fitting, nothing_learned, plain_record
from l2s.training.online import begin, online_pass, updating
from l2s.training.parallel.sharding import Sharded
from l2s.training.parallel.workers import count_jobs, require_jobs
from l2s.training.progress import Progress
from l2s.training.trainer import Trainer


class Model:
    """A task and its learners. A setting left as None takes the task's default, or else l2s's."""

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
        self.algorithm = algorithm_for(algorithm, beam, task.defaults)
        defaults = defaults_for(self.algorithm, task.defaults)
        self.epochs: int = defaults["epochs"] if epochs is None else epochs
        self.learner: Settings = defaults["learner"] if learner is None else learner
        self.seed, self.n_jobs, self.progress = seed, n_jobs, progress
        require_integer("epochs", self.epochs, 1)
        require_integer("seed", seed, 0, 2**64)
        require_jobs(n_jobs)
        if not isinstance(self.learner, Settings):
            raise L2SError(f"learner is {self.learner!r:.60}; give settings such as l2s.Linear(rate=0.5)")
        if isinstance(self.algorithm, BanditLOLS) and not isinstance(self.learner, Linear):
            raise L2SError("BanditLOLS needs the linear learner, since a decision must outlive the run that made it")
        self.history: list[dict[str, Any]] = []
        """For each epoch of the last `fit`: its number, its mean `loss`, any `dev` scores, and `seconds`."""
        self.notes: dict[str, Any] = {}
        """Plain data of the user's own, saved with the model."""
        self._trainer: Trainer | None = None
        self._encoding: Encoding | None = None
        self._predictor: Predictor | None = None  # None until it is needed
        self._deployment: Deployment | None = None  # made by the first `act`
        self._specimens: list[Any] = []  # invented items, on which a saved model records its task's features

    def __repr__(self) -> str:
        return f"Model({self.task.name}, algorithm={self.algorithm}, epochs={self.epochs}, seed={self.seed})"

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.task, self.state(resumable=True), self.progress, self.learner, self.encoder
        return Model.restore, arguments, {"n_jobs": self.n_jobs}

    @property
    def setup(self) -> Any:
        """What the task's `setup` returned."""
        return self._trained().setup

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
        start, (X, y) = time.perf_counter(), sequences(X, y)
        _require_reader(self.task, y)
        if dev is not None and not (isinstance(dev, tuple | list) and len(dev) == 2):
            raise L2SError("dev must be a pair (X, y); y is None if the items carry their own labels")
        held_out = None if dev is None else sequences(*dev)
        if count_jobs(self.n_jobs) > 1 and not isinstance(self.learner, Linear):
            raise L2SError("only the linear learner trains on workers; leave n_jobs at 1")
        given = X
        if encoding := None if self.encoder is None else Encoding(self.encoder):
            X, y = encoding.data(X, y, Progress(self.progress).track(iter(X), "encoding", len(X)))
            held_out = held_out and encoding.data(*held_out, held_out[0])
        trainer, items, labels = self._start(X, y)
        if encoding and items is X and not trainer.backbone.is_noisy:
            _require_use(trainer, X, y)
        evaluation = None if held_out is None else Evaluation(trainer, *held_out, self._decoder(None)).hold()
        fitting = Fitting(trainer, self._feed(*sequences(items, labels)), evaluation, checkpoint)
        with fitting.feed.opened():
            best = fitting.run(self.epochs, start)
        self._trainer, self._predictor, self.history = best, Predictor(best, best.snapshot()), fitting.history
        self._encoding, self._specimens = encoding, specimens(given, best.actions(None), best.setup)
        self._deployment = Deployment() if isinstance(self.algorithm, BanditLOLS) else None
        return self

    def partial_fit(self, X: Iterable[Any], y: Iterable[Any] | None = None) -> Self:
        """One more online pass over any iterable, in its own order and in flat memory.

        If an item fails, the model keeps what it learned from the items before it.
        """
        if self._trainer is not None:
            self._trainer.require_labels(y)
        _require_reader(self.task, y)
        pairs: Iterator[Numbered] = enumerate(paired(self._encoded(X), y))
        first = [] if self._specimens else list(islice(pairs, 1))
        trainer, pairs = self._trainer, chain(first, pairs)
        if trainer is None:
            trainer, pairs = begin(self._start, self.task, pairs, y is not None)
        else:
            pairs = updating(trainer, pairs)
        try:
            report = online_pass(trainer, self.algorithm, self.seed, self._decoder(None), pairs)
        finally:
            self._predictor = None
            if trainer.has_learned():
                self._trainer = trainer
        if self._trainer is None:
            # A first batch may be too small to hold a lesson, but it must have the means to teach.
            able = report.declared_loss if self.algorithm.needs_loss else report.has_oracle
            if not report.decisions or (report.has_choice and not able):
                raise nothing_learned(self.algorithm, report)
            self._trainer = trainer
        self._specimens = self._specimens or specimens([x for _, (x, _) in first], trainer.actions(None), trainer.setup)
        return self

    def predict(self, X: Iterable[Any], beam: Width | None = None) -> list[Any]:
        """The function's return value for each item. By default it searches as the model was trained."""
        predictor = self._predictor or self._ready()
        decoder = None if beam is self.beam is None and not self.algorithm.is_global else self._decoder(beam)
        X = self._encoded(X)
        if self.n_jobs == 1:
            return predictor.outputs(X, decoder)
        return predictor.shared_out(list(X), decoder, count_jobs(self.n_jobs))

    def nbest(self, x: Any, n: int, beam: Width | None = None) -> list[tuple[Any, float]]:
        """Up to `n` different outputs for one item, as (output, score), best first."""
        require_integer("n", n, 1, limits.BEAM)
        return self._decoder(beam).nbest(self._graph(x), n)

    def marginals(self, x: Any) -> list[dict[Any, float]]:
        """For each step of one item, each action's probability. The task's states must merge."""
        labels = self._labels()
        return (labels.marginals if labels else exact.marginals)(
            build_lattice(self._graph(x)), not self.algorithm.is_global
        )

    def evaluate(self, X: Iterable[Any], y: Iterable[Any] | None = None, beam: Width | None = None) -> dict[str, Any]:
        """The mean `loss` of the predictions, and the task's own metrics."""
        trainer, (X, y) = self._trained(), sequences(X, y)
        if self._encoding is not None:
            X, y = self._encoding.data(X, y, X)
        return Evaluation(trainer, X, y, self._decoder(beam)).scores(self._ready().program)

    def act(self, x: Any) -> Decision:
        """An output to put to use, now and then an exploring one. Pass the decision to `feedback` later."""
        algorithm = self._bandit()
        if self._trainer is None and self.task.setup is not None:
            raise NotFittedError("the task has a `setup`, so call `fit` before `act`")
        trainer, deployment = self._trainer or self._start([], None)[0], self._deployment or Deployment()
        decision = deployment.act(trainer, algorithm, self.seed, *self._encoded([x]))
        self._trainer, self._deployment, self._predictor = trainer, deployment, None
        self._specimens = self._specimens or specimens([x], trainer.actions(None), trainer.setup)
        return decision

    def feedback(self, decision: Decision | str, loss: float) -> None:
        """Learn from the loss of one decision of this model, or of its JSON. Each takes feedback once."""
        algorithm, decision = self._bandit(), Decision.from_json(decision) if isinstance(decision, str) else decision
        (self._deployment or Deployment()).feedback(self._trainer, algorithm, decision, loss)
        self._predictor = None

    def trace(self, x: Any, y: Any = None, rollout: PolicyName = "reference") -> Trace:
        """Each decision on one item, with every action's score and cost. Nothing is learned."""
        program, [x] = self._ready().program, self._encoded([x])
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
            "algorithm": (type(self.algorithm).__name__.lower(), vars(self.algorithm)),
            "learner": asdict(self.learner) if isinstance(self.learner, Linear) else None,
            "encoding": None if self._encoding is None else self._encoding.state(),
            "epochs": self.epochs,
            "seed": self.seed,
            "beam": self.beam,
            "history": list(map(plain_record, self.history)),
            "notes": self.notes,
            "probe": probe.record(self.task, self._ready().program, self._specimens) if self._specimens else None,
            "trainer": None if self._trainer is None else self._trainer.state(resumable),
            "deployment": None if self._deployment is None else self._deployment.state(),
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
        learner = learner or task.defaults.get("learner") if state["learner"] is None else Linear(**state["learner"])
        if state["learner"] is None and isinstance(learner, Linear | None):
            raise ModelFileError(
                "is a neural model, and holds no code; give its `learner=`, or put that in the task's `defaults`"
            )
        (name, settings), epochs, seed = state["algorithm"], state["epochs"], state["seed"]
        model = cls(task, ALGORITHMS[name](**settings), epochs, seed, 1, progress, learner=learner, beam=state["beam"])
        if state.get("encoding") is not None:
            model._encoding = Encoding.restore(state["encoding"], encoder)
            encoder = model._encoding.encoder
        elif encoder is not None and state["trainer"] is not None:
            raise ModelFileError("was trained with no encoder, so it cannot use one")
        model.encoder = encoder
        model.history, model.notes = list(state["history"]), dict(state["notes"])
        if state["trainer"] is not None:
            model._trainer = Trainer.restore(task, model.learner, state["trainer"])
        if recorded := state.get("probe"):
            model._specimens = [recorded["specimen"]]
            if not (state["origin"] and task.bundled) and not probe.passes(task, model._ready().program, recorded):
                raise ModelFileError(
                    f"is a model of other features than the task {task.name!r} now makes; "
                    "undo the change to the task, or train the model again"
                )
        if state["deployment"] is not None:
            model._deployment = Deployment.restore(state["deployment"])
        return model

    def _encoded(self, X: Iterable[Any]) -> Iterable[Any]:
        require_items("X", X)
        if self._trainer is None and self._encoding is None and self.encoder is not None:
            self._encoding = Encoding(self.encoder)
        return X if self._encoding is None else self._encoding.items(X)

    def _trained(self) -> Trainer:
        if self._trainer is None:
            raise NotFittedError("the model is not trained yet; call `fit` first")
        return self._trainer

    def _bandit(self) -> BanditLOLS:
        if not isinstance(self.algorithm, BanditLOLS):
            raise L2SError("`act` and `feedback` need a model with algorithm=l2s.BanditLOLS()")
        return self.algorithm

    def _decoder(self, beam: Width | None) -> Decoder:
        return self.algorithm.decoder(self.beam if beam is None else beam)

    def _ready(self) -> Predictor:
        if (predictor := self._predictor) is None:
            predictor = self._predictor = Predictor(self._trained(), self._trained().averaged())
        return predictor

    def _labels(self) -> Labels | None:
        return None if self.task.spelling is None else self._ready().labels

    def _graph(self, x: Any) -> Graph:
        return self._ready().graph(*self._encoded([x]))

    def _start(self, X: Any, y: Any) -> tuple[Trainer, Any, Any]:
        return Trainer.start(self.task, self.learner, self.seed, X, y)

    def _feed(self, X: Any, y: Any) -> Feed:
        arguments = X, y, self.algorithm, self.seed, Progress(self.progress)
        if (n_jobs := count_jobs(self.n_jobs)) > 1:
            return Sharded(*arguments, n_jobs)
        return Streamed(*arguments) if isinstance(X, Side) else Held(*arguments)


def _require_reader(task: Task, y: object) -> None:
    if y is not None and task.prepare is None and task.setup is None:
        raise L2SError(
            "the task has no `prepare`, so it would never see y; give it a `prepare(x, y)`, "
            "or leave y out if the items carry their own labels"
        )


def _require_use(trainer: Trainer, X: Any, y: Any) -> None:
    """Refuse a task whose features are the same with other vectors."""
    pairs = list(islice(paired(X, y), audit.FIRST_ITEMS))
    blank = [(blanked(x), labels) for x, labels in pairs]
    fingerprints = {trainer.copy().survey(trainer.prepared(enumerate(each)), partial=True) for each in (pairs, blank)}
    if len(fingerprints) == 1 and fingerprints != {0}:
        raise L2SError("the task ignores the encoder; make its features with `Templates`, or from `x.vectors`")


def _nested(resumable: bool, value: Any) -> dict[str, Any] | None:
    return value.state(resumable) if isinstance(value, Model) else None
