"""The parts of an output that each get a score."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from l2s.confidence.reading import Reading

type Unit = tuple[int, int, Any]
"""The tokens from a start to before an end, and their label."""

SURE = 12.0  # the most log-odds that count
MOST_EDGES = 10_000  # at a step, for marginals to be worth their time


class Scored(NamedTuple):
    """A tag, an entity or an arc, with the chance that it is right."""

    start: int
    end: int
    label: Any
    score: float


class Units(ABC):
    """How a task's output falls into units, and what speaks for each. A task names one in its `Description`."""

    @abstractmethod
    def of(self, output: Any) -> list[Unit]:
        """Those of an output, or of an item's labels."""

    @abstractmethod
    def evidence(self, reading: Reading) -> Mapping[Unit, Sequence[float]]:
        """For each unit of the output, and for any rivals, some numbers. The first is a rough log-odds."""

    def is_known(self, labels: Any, unit: Sequence[Any]) -> bool:
        """Whether an item's labels can judge it."""
        return labels[unit[0]] is not None

    def comparable(self, labels: Any, predicted: Sequence[Scored]) -> tuple[list[Unit], list[Scored]]:
        """The gold units and the predicted ones that count."""
        return self.of(labels), [each for each in predicted if self.is_known(labels, each)]

    def fault(self, gold: Unit, predicted: Unit) -> str | None:
        """For two units that overlap, the kind of mistake, or None if it is none."""
        return None if gold == predicted else "tag"

    def name(self, label: Any) -> Any:
        """What a table of confusions calls a label."""
        return label


class Tags(Units):
    """For a task that decides one tag for each token, in order."""

    def of(self, output: Any) -> list[Unit]:
        return [(i, i + 1, tag) for i, tag in enumerate(output) if tag is not None]

    def evidence(self, reading: Reading) -> dict[Unit, Sequence[float]]:
        program = reading.graph.program
        if (
            reading.is_global
            and program.order >= 0
            and program.most_states * program.classifiers.n_actions < MOST_EDGES
        ):
            chances = reading.lattice.by_action(reading.shares)
            odds = [log_odds(each[tag]) for each, tag in zip(chances, reading.output, strict=True)]
        else:
            odds = [bounded(each) for _, each in reading.steps()]
        return {(i, i + 1, tag): (odds[i], doubt(odds[i - 1] if i else SURE)) for i, tag in enumerate(reading.output)}


def log_odds(chance: float) -> float:
    return bounded(math.log(max(chance, 1e-9) / max(1 - chance, 1e-9)))


def bounded(odds: float) -> float:
    return -SURE if odds < -SURE else min(odds, SURE)


def doubt(odds: float) -> float:
    """The chance of a mistake."""
    return 1 / (1 + math.exp(bounded(odds)))
