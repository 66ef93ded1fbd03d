"""Filling a knapsack, learned from the loss alone, with no oracle: python examples/knapsack.py"""

import math

import numpy as np

import l2s

CAPACITY = 120


def describe(goods, room):
    """Each good's features. Room is wasted if no other good would fit in it."""
    lightest = [*sorted(weight for _, weight in goods), math.inf]
    return [
        {
            "value": value,
            "weight": weight,
            "density": math.log(value / weight),
            "share": weight / room,
            "wasted": room - weight if room - weight < lightest[weight == lightest[0]] else 0,
        }
        for value, weight in goods
    ]


@l2s.task(history=0)
def pack(search, goods):
    """Take one (value, weight) at a time, until nothing fits."""
    taken, room = [], CAPACITY
    while goods := [(value, weight) for value, weight in goods if weight <= room]:
        value, weight = goods.pop(search.choose(lambda room=room: describe(goods, room)))
        taken.append((value, weight))
        room -= weight
        search.loss(-value)
    return taken


def greedy(goods):
    """The usual heuristic: the most value per weight first."""
    taken, room = [], CAPACITY
    for value, weight in sorted(goods, key=lambda good: good[0] / good[1], reverse=True):
        if weight <= room:
            taken.append((value, weight))
            room -= weight
    return taken


def generate(count, seed):
    """Problems of 20 goods, each worth a little more than it weighs."""
    rng, problems = np.random.default_rng(seed), []
    for _ in range(count):
        weights = rng.integers(5, 60, 20)
        values = weights + rng.integers(1, 25, 20)
        problems.append(list(zip(values.tolist(), weights.tolist(), strict=True)))
    return problems


def mean_value(knapsacks):
    return sum(value for taken in knapsacks for value, _ in taken) / len(knapsacks)


if __name__ == "__main__":
    model, test = l2s.Model(pack).fit(generate(100, seed=0)), generate(300, seed=1)
    print(f"greedy by value/weight {mean_value([greedy(goods) for goods in test]):.1f}")
    print(f"learned {mean_value(model.predict(test)):.1f}")
