"""A round trip through points in the unit square, one city at a time, with no oracle."""

from functools import partial

import numpy as np

import l2s
from tasks import Problem, mean_loss

CITIES = 15


def candidates(distances, here, unvisited):
    """How far each city is from here, from home, from the unvisited on average, and from the nearest of those."""
    among = np.sort(distances[unvisited][:, unvisited])
    nearest = among[:, :2].max(axis=1)  # the first is the city itself
    return list(np.column_stack([distances[here, unvisited], distances[0, unvisited], among.mean(axis=1), nearest]))


@l2s.task(history=0)
def travel(search, distances):
    route, unvisited = [0], list(range(1, len(distances)))
    while unvisited:
        route.append(unvisited.pop(search.choose(partial(candidates, distances, route[-1], unvisited))))
        search.loss(distances[route[-2], route[-1]])
    search.loss(distances[route[-1], 0])
    return route


def generate(count, seed):
    maps = np.random.default_rng(seed).random((count, CITIES, 2))
    return [np.linalg.norm(points[:, None] - points, axis=2) for points in maps]


def problem():
    title = "Tours, no oracle: length (lower is better)"
    return Problem(title, travel, (generate(100, 0),), mean_loss(generate(300, 1)), skip="dagger")
