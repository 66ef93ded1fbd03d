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
from l2s.algorithms.families.lattices import LatticeTraining
from l2s.algorithms.families.mixtures import PolicyName
from l2s.confidence import Calibration, Scored
from l2s.confidence.reading import probabilities
from l2s.data.dataset import Dataset
from l2s.data.pairs import paired
from l2s.data.streams import Numbered, unzipped
from l2s.debugging.mistakes import Mistakes
from l2s.debugging.trace import Trace, trace
from l2s.debugging.weights import Weights, weights
from l2s.decoding.decoder import Decoder, Width
from l2s.decoding.spelling import Labels
from l2s.encoders.encoding import Encoder, Encoding, as_encoder
from l2s.errors import L2SError, NotFittedError
from l2s.extra import Enrichment, ExtraFeatures
from l2s.features.vectors import sentence_of
from l2s.formats import model_file as modelfile
from l2s.graph import Graph
from l2s.learners.backbone import Settings
from l2s.learners.classifiers import Classifiers
from l2s.model import annotation, shrinking
from l2s.model.defaults import algorithm_for, defaults_for, learner_for
from l2s.model.parameters import Parameters
from l2s.model.prediction import Predictor
from l2s.model.requirements import require_reader, require_use
from l2s.model.scoring import Pairs, Scoring, first_pairs, of_pilot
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
        extra: ExtraFeatures | None = None,
        calibrated: bool = True,
    ) -> None:
        require_task(task)
        if not isinstance(extra, ExtraFeatures | None):
            raise L2SError(f"extra is {extra!r:.60}; give l2s.ExtraFeatures(...)")
        self.extra: ExtraFeatures | Enrichment | None = extra
        self.calibrated = calibrated
        self.threshold: float | None = None
        """If set, the entities of a prediction are all those whose score is at least this. It is saved too."""
        self.task, self.beam, self.encoder = task, beam, as_encoder(encoder)
        needed = task.defaults.get("algorithm", ConstrainedSVM()) if task.constraints else None
        self.algorithm = algorithm_for(needed if algorithm is None else algorithm, beam, task.defaults)
        defaults = defaults_for(self.algorithm, task.defaults)
        self.epochs: int = defaults["epochs"] if epochs is None else epochs
        self.learner: Settings = defaults["learner"] if learner is None else learner
        self._defaulted = {  # the settings that the user left open, as they then were
            name: getattr(self, name)
            for name, given in (("algorithm", algorithm), ("epochs", epochs), ("learner", learner))
            if given is None
        }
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
        return Model.restore, arguments, {name: getattr(self, name) for name in ("n_jobs", "extra", "calibrated")} | own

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
        require_reader(self.task, y)
        if dev is not None and not (isinstance(dev, tuple | list) and len(dev) == 2):
            raise L2SError("dev must be a pair (X, y); y is None if the items carry their own labels")
        held_out, given, progress = None if dev is None else Dataset(*dev), data.X, Progress(self.progress)
        if (n_jobs := count_jobs(self.n_jobs)) > 1 and not self.learner.is_portable:
            raise L2SError("only the linear learner trains on workers; leave n_jobs at 1")
        parameters = self._unfitted()
        if parameters.enrichment:
            parameters.enrichment.require_matches(data.X)
        if parameters.encoding or parameters.enrichment:
            data = data.with_items(parameters.encoded(progress.track(iter(data.X), "encoding", len(data.X))))
            held_out = held_out and parameters.with_encoded(held_out)
        trainer, items, labels = self._start(data.X, data.y)
        if parameters.enrichment or (self.encoder and items is data.X and not trainer.backbone.learns_features):
            require_use(trainer, data, "the encoder" if self.encoder else "the vectors")
        evaluation = None if held_out is None else Evaluation(trainer, held_out, self._decoder(None)).hold()
        arguments = Dataset(items, labels), self.algorithm, self.seed, progress
        feed = Sharded(*arguments, n_jobs) if n_jobs > 1 else Feed(*arguments)
        fitting = Fitting(trainer, feed, evaluation, checkpoint, self._defaulted)
        with fitting.feed.opened():
            best = fitting.run(self.epochs, start)
        parameters.trainer, parameters.deployment = best, self.algorithm.deployment()
        parameters.cached = Predictor(best, best.snapshot())
        parameters.remember(given)
        if self.calibrated and self.task.description.units is not None:
            if held_out is not None:
                parameters.calibration = self._calibration(parameters.cached, first_pairs(held_out))
            elif self.learner.is_portable:
                parameters.calibration = of_pilot(data, self._of_pilot)
        self._parameters, self.history = parameters, fitting.history
        return self

    def partial_fit(self, X: Iterable[Any], y: Iterable[Any] | None = None) -> Self:
        """One more online pass over any iterable, in its own order and in flat memory.

        If an item fails, the model keeps what it learned from the items before it.
        """
        parameters = self._begun()
        if (trainer := parameters.trainer) is not None:
            trainer.require_labels(y)
        require_reader(self.task, y)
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
        decoder = self._deciding(beam)
        if self.n_jobs == 1:
            return predictor.outputs(X, decoder)
        return predictor.shared_out(list(X), decoder, count_jobs(self.n_jobs))

    def confidences(self, X: Iterable[Any]) -> list[list[Scored]]:
        """For each item, the tags, entities or arcs that `predict` gives, each with the chance that it is right."""
        scoring = self._scoring(None)
        return [scoring.scored(graph, self.threshold) for graph in self._graphs(X)]

    def calibrate(self, X: Iterable[Any], y: Iterable[Any] | None = None) -> Self:
        """Fit `confidences` and `marginals` to items that the model has not learned from."""
        self._trained().require_labels(y)
        pairs = first_pairs(Dataset(X, y))
        data = self._parameters.with_encoded(Dataset(*unzipped(pairs)))
        self._parameters.calibration = self._calibration(self._ready(), list(data))
        return self

    def mistakes(self, X: Iterable[Any], y: Iterable[Any], most: int = 10) -> Mistakes:
        """The kinds of mistake on labelled items, and the `most` commonest confusions and most confident mistakes."""
        scoring, data = self._scoring(None), Dataset(X, y)
        found, units = Mistakes(scoring.units, most), scoring.units
        for item, ((x, labels), graph) in enumerate(zip(data, self._graphs(data.X), strict=True)):
            predicted = scoring.scored(graph, self.threshold)
            found.add(item, sentence_of(x), *units.comparable(labels, predicted))
        return found

    def weights(self, X: Iterable[Any], top: int = 10, learner: Any = None) -> Weights:
        """Each action's `top` features among those that the items have, and the weights of the transitions."""
        require_integer("top", top, 1)
        return weights(self.classifiers, self._graphs(X), top, learner)

    def shrunk(self, megabytes: float | None = None, dev: Any = None, tolerance: float = 0.002) -> Self:
        """A pruned and rounded copy: the best of this size, or the smallest that loses `tolerance` on `dev=(X, y)`."""
        self._trained()
        return shrinking.shrunk(self, megabytes, dev, tolerance)

    def annotate(self, texts: Iterable[str], lines: bool = False, scores: bool = False) -> list[Document]:
        """Each raw text's sentences, tokens and entities, with their offsets. If `lines`, each line is one sentence.

        >>> import l2s
        >>> model = Model(l2s.tasks.ner).fit([["Ann", "left", "."]] * 9, [["B-PER", "O", "O"]] * 9)
        >>> model.annotate(["Ann left. Ann left."])[0].entities[1]
        Entity(text='Ann', start=10, end=13, label='PER')
        """
        self._trained()
        return annotation.documents(self, texts, lines, scores)

    def nbest(self, x: Any, n: int, beam: Width | None = None) -> list[tuple[Any, float]]:
        """Up to `n` different outputs for one item, as (output, score), best first."""
        require_integer("n", n, 1, limits.BEAM)
        return self._decoder(beam).nbest(self._graph(x), n)

    def marginals(self, x: Any) -> list[dict[Any, float]]:
        """For each step of one item, each action's probability. The task's states must merge."""
        if not self.has_marginals:
            raise L2SError("marginals would count outputs that constraints or pruning rule out; use `nbest`")
        lattice, labels = self._graph(x).lattice(), self._labels()
        shares = probabilities(lattice, self.algorithm.is_global, self._parameters.calibration.sharpness)
        return labels.marginals(lattice, shares) if labels else lattice.by_action(shares)

    def graph(self, x: Any, y: Any = None) -> Graph:
        """One item's search graph. It scores as `predict` does, and what its nodes learn, the model learns."""
        return self._parameters.graph(x, y)

    def evaluate(self, X: Iterable[Any], y: Iterable[Any] | None = None, beam: Width | None = None) -> dict[str, Any]:
        """The mean `loss` of the predictions, and the task's own metrics."""
        trainer, data = self._trained(), self._parameters.with_encoded(Dataset(X, y))
        return Evaluation(trainer, data, self._deciding(beam)).scores(self._ready().program)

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
        options = next(self._decoder(None).paths(self._ready().graph(x)))[1] if self.algorithm.is_global else []
        return trace(graph, None if self._trained().lacks_labels(y) else rollout, self.seed, options)

    def save(self, path: str | os.PathLike[str], resumable: bool = False) -> None:
        """Write one file, atomically. If `resumable`, training can go on from it as if never stopped."""
        self._trained()
        modelfile.write(path, self.state(resumable), partial(_nested, resumable))

    def size(self) -> int:
        """The bytes that `save` writes."""
        return len(modelfile.unsigned(self.state(False), partial(_nested, False)))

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
            "threshold": self.threshold,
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
        model.extra, model.threshold = parameters.enrichment, state.get("threshold")
        model.history, model.notes = list(state["history"]), dict(state["notes"])
        if not isinstance(segmenter := state.get("segmenter"), Model | None):
            raise TypeError("the segmenter is no model")
        model.segmenter = segmenter
        return model

    def _begun(self) -> Parameters:
        """The parameters, ready for a first item."""
        if self._parameters.trainer is None and not (self._parameters.encoding or self._parameters.enrichment):
            fresh = self._unfitted()
            self._parameters.encoding, self._parameters.enrichment = fresh.encoding, fresh.enrichment
        return self._parameters

    def _unfitted(self) -> Parameters:
        encoding = None if self.encoder is None else Encoding(self.encoder)
        return Parameters(encoding=encoding, enrichment=None if self.extra is None else self.extra.load())

    def _calibration(self, predictor: Predictor, pairs: Pairs) -> Calibration:
        settings = self._decoder(None), self.algorithm.is_global, self.task.description.units
        return Calibration.fit(lambda x, y: predictor.graph(x, 0, y), pairs, *settings)

    def _of_pilot(self, training: Any, held_out: Pairs) -> Calibration:
        settings: dict[str, Any] = {"learner": self.learner, "beam": self.beam, "calibrated": False}
        pilot = Model(self.task, self.algorithm, self.epochs, self.seed, progress=False, **settings).fit(*training)
        return pilot._calibration(pilot._ready(), held_out)

    def _scoring(self, beam: Width | None) -> Scoring:
        return Scoring(self.task, self._parameters.calibration, self._decoder(beam), self.algorithm.is_global)

    def _deciding(self, beam: Width | None) -> Decoder:
        """The decoder, under any threshold."""
        return self._decoder(beam) if self.threshold is None else self._scoring(beam).threshold(self.threshold)

    def _trained(self) -> Trainer:
        return self._parameters.trained()

    def _deployment(self) -> Any:
        stored.require_present(self.algorithm, "act or take feedback")
        if (deployment := self._parameters.deployment or self.algorithm.deployment()) is None:
            raise L2SError("`act` and `feedback` need a model with algorithm=l2s.BanditLOLS()")
        return deployment

    def _decoder(self, beam: Width | None) -> Decoder:
        decoder = self.algorithm.decoder(self.beam if beam is None else beam)
        if self.task.description.follows and self.task.history == 1 and isinstance(self.algorithm, LatticeTraining):
            decoder = self.algorithm.decoder("exact")  # which is quicker there than any beam, and better
        if self.task.constraints is not None and not decoder.obeys_constraints:
            raise L2SError(f"{type(self.algorithm).__name__} would not obey the task's constraints; use ConstrainedSVM")
        return decoder

    def _ready(self) -> Predictor:
        return self._parameters.predictor()

    def _labels(self) -> Labels | None:
        return None if self.task.spelling is None else self._ready().labels

    def _graph(self, x: Any) -> Graph:
        return self._ready().graph(*self._parameters.encoded([x]))

    def _graphs(self, X: Iterable[Any]) -> Iterator[Graph]:
        return (self._ready().graph(x, item) for item, x in enumerate(self._parameters.encoded(X)))

    def _suit(self, algorithm: Algorithm) -> None:
        """Take this for the default algorithm, with its defaults for the settings that are still open."""
        defaults = defaults_for(algorithm, self.task.defaults) | {"algorithm": algorithm}
        for name in [name for name, value in self._defaulted.items() if getattr(self, name) is value]:
            self._defaulted[name] = defaults[name]
            setattr(self, name, defaults[name])

    def _start(self, X: Any, y: Any) -> tuple[Trainer, Any, Any]:
        if (
            "for_data" in self.task.defaults
            and self.beam != "exact"
            and self.algorithm is self._defaulted.get("algorithm")
        ):
            self._suit(algorithm_for(self.task.defaults["for_data"](X, y), self.beam, self.task.defaults))
        return Trainer.start(self.task, self.learner, self.seed, X, y)


def _nested(resumable: bool, value: Any) -> dict[str, Any] | None:
    return value.state(resumable) if isinstance(value, Model) else None
