"""From scores to probabilities, fitted on held-out items: a temperature, and logistic regression (Platt, 1999)."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import mul
from typing import Any

import numpy as np

from l2s.confidence.reading import Reading
from l2s.confidence.units import Scored, Units
from l2s.decoding.decoder import Decoder
from l2s.errors import TaskError
from l2s.graph import Graph
from l2s.graph.policies import LEARNED, Scripted
from l2s.graph.rollin import RollIn

SHARPNESSES = 2.0 ** np.arange(-5, 2)
MOST_EDGES, MOST_STEPS = 600_000, 10_000  # that settle the sharpness
PRIOR = 2.0  # how many units' worth of trust the raw log-odds get

type Graphs = Callable[[Any, Any], Graph]


@dataclass(frozen=True)
class Calibration:
    sharpness: float = 1.0
    """What scores are multiplied by before a softmax."""

    intercept: float = 0.0
    coefficients: Sequence[float] = (1.0,)
    """Of a unit's evidence."""

    def __post_init__(self) -> None:
        if not (all(abs(each) < 1e6 for each in (self.intercept, *self.coefficients)) and 0 < self.sharpness < 1e6):
            raise ValueError("the calibration is out of range")

    def scored(self, units: Units, reading: Reading) -> list[Scored]:
        """The output's units, and their rivals."""
        found, intercept, coefficients = [], self.intercept, self.coefficients
        for unit, evidence in units.evidence(reading).items():
            odds = intercept + sum(map(mul, coefficients, evidence, strict=False))
            found.append(Scored(*unit, 0.5 + 0.5 * math.tanh(odds / 2)))
        return found

    @classmethod
    def fit(
        cls, graphs: Graphs, pairs: Sequence[Any], decoder: Decoder, is_global: bool, units: Units | None
    ) -> Calibration:
        """`graphs(x, y)` gives an item's graph, and the model must not have learned from the `pairs`."""
        surprises = np.log(SHARPNESSES) ** 2 / 2
        with suppress(TaskError):  # there may be no lattice
            surprises += sum(_of_paths(graphs, pairs) if is_global else _of_steps(graphs, pairs, decoder))
        sharpness = _least(surprises)
        if units is None:
            return cls(sharpness)
        rows, right = [], []
        for x, y in pairs:
            gold, found = {each[:2]: each for each in units.of(y)}, dict[Any, Any]()
            with suppress(TaskError):  # its lattice may be too large
                found |= units.evidence(Reading(graphs(x, None), decoder, is_global, sharpness))
            for unit, evidence in found.items():
                if units.is_known(y, unit):
                    rows.append([1.0, *evidence])
                    right.append(unit[:2] in gold and units.fault(gold[unit[:2]], unit) is None)
        intercept, *coefficients = _regression(np.array(rows), np.array(right)) if rows else (0.0, 1.0)
        return cls(sharpness, intercept, tuple(coefficients))


def _of_steps(graphs: Graphs, pairs: Sequence[Any], decoder: Decoder) -> Iterable[Any]:
    """By sharpness, the surprise at which of an item's decisions were right."""
    sharpnesses, steps = SHARPNESSES.tolist(), 0
    for x, y in pairs:
        policy = LEARNED if decoder.is_greedy else Scripted(next(decoder.paths(graphs(x, None)))[1], LEARNED)
        path = RollIn(graphs(x, y), policy, False, False, True)
        odds = [
            [(-1 if node.likes(option) else 1) * node.log_odds(option, each) for each in sharpnesses]
            for node, option in zip(path.nodes, path.options, strict=True)
            if node.has_oracle and node.size > 1
        ]
        yield np.logaddexp(0, np.reshape(odds, (-1, len(sharpnesses)))).sum(axis=0)
        if (steps := steps + len(path)) > MOST_STEPS:
            break


def _of_paths(graphs: Graphs, pairs: Sequence[Any]) -> Iterable[Any]:
    """By sharpness, the surprise at an item's good paths."""
    edges = 0
    for x, y in pairs:
        lattice = graphs(x, y).lattice(oracles=True)
        scores, good = lattice.scores(), lattice.is_gold
        yield np.array([lattice.marginals(k * scores)[0] - lattice.marginals(k * scores, good)[0] for k in SHARPNESSES])
        if (edges := edges + len(lattice)) > MOST_EDGES:
            break


def _least(surprises: Any) -> float:
    """The sharpness at the bottom of a parabola through the three best."""
    best = int(np.clip(surprises.argmin(), 1, len(surprises) - 2))
    before, at, after = surprises[best - 1 : best + 2]
    shift = np.clip((before - after) / (2 * max(before + after - 2 * at, 1e-9)), -1, 1)
    return float(SHARPNESSES[best] * 2**shift)


def _regression(rows: Any, right: Any) -> list[float]:
    """Newton's method with steps of bounded length, around the raw log-odds."""
    raw = np.eye(rows.shape[1])[1]
    weights, hits, misses = raw / 2, right.sum(), (~right).sum()
    right = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))  # so that few units never give certainty
    for _ in range(40):
        chances = 0.5 + 0.5 * np.tanh(rows @ weights / 2)
        curvature = (rows.T * chances * (1 - chances)) @ rows + PRIOR * np.eye(len(raw))
        step = np.linalg.solve(curvature, rows.T @ (chances - right) + PRIOR * (weights - raw))
        weights = weights - step / max(1, abs(rows @ step).max() / 2)
    return [round(each, 6) for each in weights.tolist()]
