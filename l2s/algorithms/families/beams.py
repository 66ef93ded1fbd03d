"""What the algorithms that train for a beam share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from l2s._util import limits
from l2s._util.validation import require_integer, require_number
from l2s.algorithms.base import Epoch
from l2s.algorithms.families.caching import Caching
from l2s.decoding.decoder import Decoder, Width, decoder_for
from l2s.decoding.training_beam import TrainingBeam
from l2s.graph import Graph
from l2s.graph.policies import ORACLE, Scripted
from l2s.graph.rollin import replay
from l2s.graph.teacher import Teacher
from l2s.learners import Linear


@dataclass(frozen=True)
class BeamTraining(Caching):
    """Run the beam, and where a bad hypothesis leads the good ones, update towards the best of those."""

    beam: int = 8

    margin: float = 2.0
    """By how much a good hypothesis must lead, for each mistake of usual cost."""

    cutoff: float | None = None
    """Drop hypotheses that trail the best by more than this, in training and in prediction."""

    needs_loss: ClassVar[bool] = False
    is_global: ClassVar[bool] = True
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 10, "learner": Linear(dropout=0.1)}  # one update per item

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("beam", self.beam, 1, limits.BEAM)
        require_number("margin", self.margin, 0, 1e6)
        if self.cutoff is not None:
            require_number("cutoff", self.cutoff, 0, 1e6)

    def decoder(self, beam: Width | None) -> Decoder:
        return decoder_for(self.beam if beam is None else beam, normalised=False, cutoff=self.cutoff)

    def train(self, graph: Graph, epoch: Epoch) -> TrainingBeam:
        teacher, graph = epoch.cache.take(graph, Teacher) or Teacher(graph), epoch.cache.take(graph, Graph) or graph
        executions = graph.executions
        with TrainingBeam(graph, teacher, self.beam, self.cutoff, self.margin) as beam:
            self.correct(beam)
        if graph.audited or (graph.infers and graph.executions > executions):
            # The beam may have merged paths, or copied states, along ways that no run has taken.
            for options in [], beam.best():
                replay(graph, Scripted(options, ORACLE), reads_loss=False)
        if teacher.is_complete:
            epoch.cache.offer(graph, teacher, self.megabytes)
        if graph.merges:  # in a tree the next search goes elsewhere
            epoch.cache.offer(graph, graph, self.megabytes)
        return beam

    @abstractmethod
    def correct(self, beam: TrainingBeam) -> None:
        """Advance the beam, and learn from its violations."""
