"""What the algorithms that train for a beam share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from l2s._util import limits
from l2s._util.validation import require_integer, require_number
from l2s.algorithms.base import Algorithm, Epoch
from l2s.decoding.beam import TrainingBeam
from l2s.decoding.decoder import Decoder, Width, decoder_for
from l2s.graph import Graph
from l2s.graph.policies import REFERENCE
from l2s.graph.rollin import replay


@dataclass(frozen=True)
class BeamTraining(Algorithm):
    """Run the beam, and where a bad hypothesis leads the good ones, update towards the best of those."""

    beam: int = 8

    margin: float = 8.0
    """By how much a good hypothesis must lead."""

    cutoff: float | None = None
    """Drop hypotheses that trail the best by more than this, in training and in prediction."""

    needs_loss: ClassVar[bool] = False
    is_global: ClassVar[bool] = True
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 10}  # it updates only once per item

    def __post_init__(self) -> None:
        require_integer("beam", self.beam, 1, limits.BEAM)
        require_number("margin", self.margin, 0, 1e6)
        if self.cutoff is not None:
            require_number("cutoff", self.cutoff, 0, 1e6)

    def decoder(self, beam: Width | None) -> Decoder:
        return decoder_for(self.beam if beam is None else beam, normalised=False, cutoff=self.cutoff)

    def train(self, graph: Graph, epoch: Epoch) -> TrainingBeam:
        with TrainingBeam(graph, self.beam, self.cutoff, self.margin) as beam:
            self.correct(beam)
        if graph.infers:
            replay(graph, REFERENCE, reads_loss=False)  # the beam may have merged paths that no run has taken
        return beam

    @abstractmethod
    def correct(self, beam: TrainingBeam) -> None:
        """Advance the beam, and learn from its violations."""
