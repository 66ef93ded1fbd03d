"""All that a model has learned, and the views of it that predict."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import astuple, dataclass, field
from typing import Any

from l2s.algorithms.base import Algorithm
from l2s.confidence import Calibration
from l2s.data.dataset import Dataset
from l2s.data.pairs import require_items
from l2s.encoders.encoding import Encoder, Encoding
from l2s.errors import L2SError, ModelFileError, NotFittedError
from l2s.extra import Enrichment
from l2s.graph import Graph
from l2s.learners.backbone import Settings
from l2s.learners.classifiers import Classifiers
from l2s.model import probe
from l2s.model.prediction import Predictor
from l2s.model.specimens import specimens
from l2s.task import Task
from l2s.training.trainer import Trainer


@dataclass
class Parameters:
    trainer: Trainer | None = None
    encoding: Encoding | None = None
    deployment: Any = None  # see `Algorithm.deployment`
    specimens: list[Any] = field(default_factory=list)  # invented items, on which a file records the task's features
    enrichment: Enrichment | None = None
    calibration: Calibration = field(default_factory=Calibration)
    cached: Predictor | None = None  # dropped by `learning`, and by nothing else

    def trained(self) -> Trainer:
        if self.trainer is None:
            raise NotFittedError("the model is not trained yet; call `fit` first")
        return self.trainer

    def predictor(self) -> Predictor:
        if (predictor := self.cached) is None:
            predictor = self.cached = Predictor(self.trained(), self.trained().averaged())
        return predictor

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Around all that changes the trainer."""
        try:
            yield
        finally:
            self.cached = None

    def encoded(self, X: Iterable[Any]) -> Iterable[Any]:
        require_items("X", X)
        X = X if self.encoding is None else self.encoding.items(X)
        return X if self.enrichment is None else self.enrichment.items(X)

    def with_encoded(self, data: Dataset) -> Dataset:
        return data.with_items(self.encoded(data.X)) if self.encoding or self.enrichment else data

    def remember(self, X: Any) -> None:
        """Invent specimens like these items, unless there are some."""
        self.specimens = self.specimens or specimens(X, self.trained().actions(None), self.trained().setup)

    def graph(self, x: Any, y: Any) -> Graph:
        trainer, [x] = self.trained(), self.encoded([x])
        graph = _ModelGraph(trainer.averaged(), trainer.task.examples(x, y, trainer.setup, 0))
        graph.parameters = self
        return graph

    def state(self, resumable: bool) -> dict[str, Any]:
        recorded = self.specimens and probe.record(self.trained().task, self.predictor().program, self.specimens)
        return {
            "encoding": None if self.encoding is None else self.encoding.state(),
            "extra": self.enrichment and self.enrichment.state,
            "calibration": astuple(self.calibration),
            "probe": recorded or None,
            "trainer": None if self.trainer is None else self.trainer.state(resumable),
            "deployment": None if self.deployment is None else self.deployment.state(),
        }

    @classmethod
    def restore(
        cls, state: dict[str, Any], task: Task, algorithm: Algorithm, learner: Settings, encoder: Encoder | None
    ) -> Parameters:
        parameters = cls(enrichment=Enrichment(state["extra"]) if state.get("extra") else None)
        parameters.calibration = Calibration(*state.get("calibration", ()))
        if state.get("encoding") is not None:
            parameters.encoding = Encoding.restore(state["encoding"], encoder)
        elif encoder is not None and state["trainer"] is not None:
            raise ModelFileError("was trained with no encoder, so it cannot use one")
        if state["trainer"] is not None:
            parameters.trainer = Trainer.restore(task, learner, state["trainer"])
        if recorded := state.get("probe"):
            parameters.specimens = [recorded["specimen"]]
            is_stock = state["origin"] and task.bundled
            if not is_stock and not probe.passes(task, parameters.predictor().program, recorded):
                raise ModelFileError(
                    f"is a model of other features than the task {task.name!r} now makes; "
                    "undo the change to the task, or train the model again"
                )
        if state["deployment"] is not None:
            parameters.deployment = algorithm.deployment(state["deployment"])
        return parameters


class _ModelGraph(Graph):
    """It scores as the model predicts, with the averaged weights, which follow what the trainer learns."""

    parameters: Parameters

    def learning(self) -> AbstractContextManager[Classifiers]:
        return _online(self.parameters)


@contextmanager
def _online(parameters: Parameters) -> Iterator[Classifiers]:
    trainer = parameters.trained()
    if not trainer.learner.is_portable:
        raise L2SError("a neural model learns only in training; call `node.learn` from an `l2s.Algorithm`")
    with parameters.learning():
        trainer.go_online()
        yield trainer.program.classifiers
