"""Entities as units, and a search for those that are likely enough."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from l2s.confidence.reading import Reading
from l2s.confidence.units import Scored, Unit, Units, log_odds
from l2s.decoding.decoder import Decoder
from l2s.graph import Graph, learned
from l2s.structures.entity_tags import UNKNOWN
from l2s.structures.spans import comparable, spans, tags_of

LEAST = 0.01  # the least raw probability of a rival


class Entities(Units):
    """For a task whose actions are IOB2 tags, one for each token, and whose states merge."""

    def of(self, output: Any) -> list[Unit]:
        return list(spans(output))

    def evidence(self, reading: Reading) -> dict[Unit, Sequence[float]]:
        found = dict.fromkeys(predicted := set(self.of(reading.output)), LEAST) | _chances(reading)
        pairs = ((unit, log_odds(chance), unit not in predicted) for unit, chance in sorted(found.items()))
        return {unit: (odds, max(odds, 0), is_rival, is_rival * odds) for unit, odds, is_rival in pairs}

    def is_known(self, labels: Any, unit: Sequence[Any]) -> bool:
        return not any(tag in UNKNOWN for tag in labels[unit[0] : unit[1]])

    def comparable(self, labels: Any, predicted: Sequence[Scored]) -> tuple[list[Unit], list[Scored]]:
        gold, _ = comparable(labels, tags_of([each[:3] for each in predicted], len(labels), "IOB2"))
        return sorted(gold), super().comparable(labels, predicted)[1]

    def fault(self, gold: Unit, predicted: Unit) -> str | None:
        if gold[:2] == predicted[:2]:
            return None if gold[2] == predicted[2] else "type"
        return "boundary" if gold[2] == predicted[2] else "type and boundary"


@dataclass(frozen=True)
class Threshold(Decoder):
    """The entities whose score is at least `least`. Of those that overlap, the likeliest stands."""

    candidates: Callable[[Graph], tuple[list[Scored], int]]  # and the number of tokens
    least: float

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        kept, length = self.kept(graph)
        yield 0.0, graph.run(learned, dict(enumerate(tags_of([each[:3] for each in kept], length, "IOB2")))).options

    def kept(self, graph: Graph) -> tuple[list[Scored], int]:
        (candidates, length), taken, kept = self.candidates(graph), set[int](), []
        for each in sorted(candidates, key=lambda each: -each.score):
            if each.score >= self.least and taken.isdisjoint(range(each.start, each.end)):
                taken.update(range(each.start, each.end))
                kept.append(each)
        return sorted(kept), length


def _chances(reading: Reading) -> dict[Unit, float]:
    """The probability of each entity that has a fair one: of all the paths that open it, go on, and then do not."""
    lattice, shares, found = reading.lattice, reading.shares, dict[Unit, float]()
    edges, tags = np.flatnonzero(shares > LEAST / 50), lattice.actions
    columns = (each[edges].tolist() for each in (lattice.step, lattice.source, lattice.action, lattice.target, shares))
    opened, onward = defaultdict[tuple[int, str, int], float](float), {}
    reached = np.bincount(lattice.source, shares)
    for step, source, action, target, share in zip(*columns, strict=True):
        if tags[action][0] == "B":
            opened[step, tags[action][2:], target] += share
        elif tags[action][0] == "I":
            onward[source] = share / reached.item(source), target
    for (start, kind, state), chance in opened.items():
        end = start
        while chance > LEAST / 5:
            (going_on, state), end = onward.get(state, (0.0, -1)), end + 1
            found[start, end, kind] = found.get((start, end, kind), 0.0) + chance * (1 - going_on)
            chance *= going_on
    return {unit: chance for unit, chance in found.items() if chance > LEAST}
