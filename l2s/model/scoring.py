"""A trained model's calibrated scores."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from l2s._util.validation import require_number
from l2s.confidence import Calibration, Entities, Reading, Scored, Units
from l2s.confidence.entities import Threshold
from l2s.data import unzipped, window
from l2s.data.dataset import Dataset
from l2s.data.streams import length
from l2s.decoding.decoder import Decoder
from l2s.errors import L2SError
from l2s.graph import Graph
from l2s.task import Task

HELD_OUT = 0.5  # of a stream's window: the most tokens to calibrate on, with those that a pilot learns from
PILOT_TOKENS = 20_000  # the most of those, and at most half
LEAST_TOKENS = 200  # that are worth a pilot

type Pairs = list[tuple[Any, Any]]


@dataclass(frozen=True)
class Scoring:
    task: Task
    calibration: Calibration
    decoder: Decoder
    is_global: bool

    @property
    def units(self) -> Units:
        units: Units | None = self.task.description.units
        if units is None:
            raise L2SError(f"the task {self.task.name!r} has no scores; name its `units` in a Description")
        return units

    def scored(self, graph: Graph, threshold: float | None) -> list[Scored]:
        """The units of the output."""
        if threshold is not None:
            return self.threshold(threshold).kept(graph)[0]
        reading = self._reading(graph)
        predicted = set(self.units.of(reading.output))
        return [each for each in self.calibration.scored(self.units, reading) if each[:3] in predicted]

    def threshold(self, least: float) -> Threshold:
        require_number("threshold", least, 0, 1)
        if not isinstance(self.task.description.units, Entities):
            raise L2SError(f"a threshold picks among entities, and the task {self.task.name!r} has none to score")
        return Threshold(self.candidates, least)

    def candidates(self, graph: Graph) -> tuple[list[Scored], int]:
        reading = self._reading(graph)
        return self.calibration.scored(self.units, reading), len(reading.path)

    def _reading(self, graph: Graph) -> Reading:
        return Reading(graph, self.decoder, self.is_global, self.calibration.sharpness)


def first_pairs(data: Dataset) -> Pairs:
    return [pair for _, pair in window(data.numbered(), HELD_OUT)]


def of_pilot(data: Dataset, calibrated: Callable[[tuple[Sequence[Any], Any], Pairs], Calibration]) -> Calibration:
    """`calibrated(training, held_out)` trains one. The latter is in one piece, since a document's names recur."""
    pairs = first_pairs(data)
    ends = list(accumulate(length(x) for x, _ in pairs))
    if data.y is None or ends[-1] < LEAST_TOKENS:
        return Calibration()
    cut = bisect_right(ends, min(PILOT_TOKENS, ends[-1] / 2))
    try:
        return calibrated(unzipped(pairs[:cut]), pairs[cut:])
    except L2SError:  # the share is too small to learn from
        return Calibration()
