"""Actions and marginals in terms of a task's labels, where a label depends on an action and one neighbour."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from l2s.graph.lattice import Lattice


class Spelling(NamedTuple):
    """The output's label for an action is `label(action, neighbour)`. Past either end the neighbour is None."""

    label: Callable[[Any, Any], Any]
    neighbour: Literal["before", "after"]


class Labels:
    """What a spelling makes of some actions."""

    def __init__(self, spelling: Spelling, actions: list[Any]) -> None:
        self._numbers = {action: number for number, action in enumerate([*actions, None])}
        names: dict[Any, int] = {}
        labels = [spelling.label(action, neighbour) for action in actions for neighbour in self._numbers]
        self._label_of = np.array([names.setdefault(label, len(names)) for label in labels], np.intp)
        self.names, self._looks_back = list(names), spelling.neighbour == "before"

    def marginals(self, lattice: Lattice, shares: Any) -> list[dict[Any, float]]:
        """Each label's probability at each step, from each edge's."""
        pairs = self._pairs(lattice, shares.tolist())
        by_neighbour = pairs[:-1].transpose(0, 2, 1) if self._looks_back else pairs[1:]
        chances = [np.bincount(self._label_of, step[:-1].ravel()) for step in by_neighbour]
        return [dict(zip(self.names, step.tolist(), strict=True)) for step in chances]

    def _pairs(self, lattice: Lattice, shares: list[float]) -> Any:
        """By step, the probability of each action before it and each at it. The last of either is None."""
        size = len(self._numbers)
        pairs, reached = np.zeros((lattice.steps + 1, size, size)), {0: np.eye(size)[-1]}
        site = 0
        while (found := lattice.exits(site))[1]:
            step, exits = found
            before = reached.pop(site)
            before /= before.sum() or 1
            taken = np.zeros(size)
            for edge, action, target in exits:
                number = self._numbers[action]
                taken[number] = shares[edge]
                if target not in reached:
                    reached[target] = np.zeros(size)
                reached[target][number] += shares[edge]
            pairs[step] += before[:, None] * taken
            site += 1
        pairs[1:, :, -1] = (pairs[:-1].sum(axis=1) - pairs[1:].sum(axis=2)).clip(0)  # the paths that have ended
        return pairs
