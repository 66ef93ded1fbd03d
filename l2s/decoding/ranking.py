"""The paths through a graph in order of score: an A* search whose estimate is exact."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

Exits = Callable[[int], Iterable[tuple[float, int, int]]]
"""A node's ways on, as (by how much the best path that way falls short of the best of all, option, next node)."""


def ranked(start: int, exits: Exits) -> Iterator[tuple[float, list[int]]]:
    """Every path as (by how much it falls short of the best, its options from the last to the first), best first."""
    # An entry is a path's start: its regret, its last node, and its options as a linked list. Ties go deepest first.
    queue: list[tuple[float, int, int, Any]] = [(0.0, 0, start, None)]
    order = count(-1, -1)
    while queue:
        regret, _, node, taken = heapq.heappop(queue)
        ways = list(exits(node))
        for more, option, target in reversed(ways):
            heapq.heappush(queue, (regret + more, next(order), target, (option, taken)))
        if not ways:
            options = []
            while taken:
                option, taken = taken
                options.append(option)
            yield regret, options
