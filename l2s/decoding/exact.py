"""Exact inference over a lattice: its paths in order of score, and each action's probability."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import Any

from l2s.graph.lattice import Lattice


def best_paths(lattice: Lattice, normalised: bool) -> Iterator[tuple[float, list[int]]]:
    """Every path as (score, options), best first: an A* search whose estimate is exact."""
    scores = lattice.scores(normalised)
    score, _, best = lattice.best_path(scores)
    yield score, best
    to_go, order = lattice.forward_backward(scores, "max")[0], count(0, -1)
    # An entry is a path's start: its regret, its last site, and its options as a linked list. Ties go deepest first.
    queue: list[tuple[float, int, int, Any]] = [(0.0, 0, 0, None)]
    while queue:
        regret, _, site, taken = heapq.heappop(queue)
        exits = lattice.exits(site)[1]
        for option, (edge, _, target) in enumerate(exits):
            more = to_go[site] - (scores[edge] + to_go[target])
            heapq.heappush(queue, (regret + more, next(order), target, (option, taken)))
        if not exits and (options := _unlinked(taken)) != best:
            yield float(score - regret), options


def marginals(lattice: Lattice, normalised: bool) -> list[dict[Any, float]]:
    """For each step, the probability that a path takes each action there."""
    return lattice.by_action(lattice.marginals(lattice.scores(normalised))[1])


def _unlinked(taken: Any) -> list[int]:
    options = []
    while taken:
        option, taken = taken
        options.append(option)
    return options[::-1]
