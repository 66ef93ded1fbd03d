"""Labelling the nodes of a graph with planted communities, in two sweeps that see the neighbours' labels so far."""

import operator
from collections import Counter
from functools import partial

import numpy as np

import l2s
from tasks import Problem, accuracy

NODES, CLASSES = 40, 4
WITHIN, BETWEEN = 0.35, 0.03  # the chance of an edge
NOISE = 0.8


def prepare(graph, gold):
    return [(l2s.Example(vector), neighbours) for vector, neighbours in graph], gold


def features(example, neighbours, labels):
    return [example, Counter(f"neighbour={labels[j]}" for j in neighbours)]


@l2s.task(prepare=prepare, history=0)
def label(search, item):
    graph, gold = item
    labels = [None] * len(graph)
    for sweep in ("first", "second"):
        for i, node in enumerate(graph):
            labels[i] = search.predict(partial(features, *node, labels), gold and gold[i], learner=sweep)
    search.loss(lambda: sum(map(operator.ne, labels, gold, strict=True)))
    return labels


def generate(count, seed):
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(count):
        classes = rng.integers(CLASSES, size=NODES)
        chances = np.where(np.equal.outer(classes, classes), WITHIN, BETWEEN)
        edges = np.triu(rng.random(chances.shape) < chances, 1)
        vectors = rng.normal(np.eye(CLASSES)[classes], NOISE)
        X.append([(vector, row.nonzero()[0].tolist()) for vector, row in zip(vectors, edges | edges.T, strict=True)])
        y.append(classes.tolist())
    return X, y


def problem():
    return Problem("Two sweeps on a graph: accuracy", label, generate(60, 0), accuracy(*generate(200, 1)))
