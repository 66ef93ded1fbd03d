"""A tree's arcs as units that each get a score."""

from collections.abc import Sequence
from math import log
from typing import Any

from l2s.confidence import Reading, Unit, Units, bounded, doubt

# By learner: which argument of its features names a word, and the role that the word has in that decision.
ROLES = {None: [(0, 0), (3, 1), (1, 2)], "label": [(1, 3)]}


class Arcs(Units):
    """A word's label is (head, relation). As for LAS, a relation's subtype does not decide whether it is right."""

    def of(self, output: Any) -> list[Unit]:
        return [(i, i + 1, (arc[0], arc[1])) for i, arc in enumerate(output)]

    def evidence(self, reading: Reading) -> dict[Unit, Sequence[float]]:
        """The doubts of the moves that were made with the word on top of the stack, next or below, and of its label."""
        doubts = [[0.0] * 4 for _ in reading.output]
        for node, odds in reading.steps():
            for argument, role in ROLES.get(node.learner, ()) if node.size > 1 else ():
                if 0 <= (word := node.features.origin()[1][argument]) < len(doubts):
                    doubts[word][role] += doubt(odds)
        return {
            unit: (_odds(own + label), _odds(own), _odds(label), _odds(ahead), _odds(below))
            for unit, (own, ahead, below, label) in zip(self.of(reading.output), doubts, strict=True)
        }

    def fault(self, gold: Unit, predicted: Unit) -> str | None:
        (head, relation), (other_head, other) = _plain(gold[2]), _plain(predicted[2])
        if head == other_head:
            return None if relation == other else "relation"
        return "head" if relation == other else "head and relation"

    def name(self, label: Any) -> Any:
        return _plain(label)[1]


def _plain(arc: Any) -> tuple[int, str]:
    return arc[0], arc[1].partition(":")[0]


def _odds(doubts: float) -> float:
    return bounded(-log(doubts + 1e-9))
