"""Labelling the nodes of a graph, few of which have a known class: python examples/citations.py NODES.tsv

A line has a node's number, its split, its class, its words and its neighbours, with tabs between the five.
"""

import sys
from collections import Counter

import l2s
from l2s.formats.streams import lines

SWEEPS = 3
CAUTIOUS = l2s.Linear(rate=0.1, dropout=0.5)  # for a few labels and many words


def prepare(graph, known):
    """A node has its own words and its neighbours'. One of unknown class has no label, and so no oracle."""
    circles = [[node, *neighbours] for node, (_, neighbours) in enumerate(graph)]
    words = [sorted({word for each in circle for word in graph[each][0]}) for circle in circles]
    return l2s.features.examples_of(words, known), circles


@l2s.task(prepare=prepare, history=0, defaults={"algorithm": "dagger", "epochs": 20, "learner": CAUTIOUS})
def label(search, item):
    """Iterative classification: a sweep that reads words, and then some that read the labels around each node."""
    examples, circles = item
    labels = [search.predict(ex, ex.label) for ex in examples]
    for _ in range(SWEEPS):
        for node, circle in enumerate(circles):
            shares = {name: count / len(circle) for name, count in Counter(labels[each] for each in circle).items()}
            labels[node] = search.predict(shares, examples[node].label, learner="votes")
    search.loss(sum(ex.label not in (None, each) for ex, each in zip(examples, labels, strict=True)))
    return labels


def read(path):
    """The graph, and for each split its nodes' classes, with None for the other nodes."""
    rows = [line.rstrip("\n").split("\t") for line in lines(path)]
    graph = [(row[3].split(), list(map(int, row[4].split()))) for row in rows]
    return graph, {split: [row[2] if row[1] == split else None for row in rows] for split in ("train", "dev", "test")}


def accuracy(known, labels):
    return l2s.metrics.tag_scores([known], [labels])["accuracy"]


if __name__ == "__main__":
    graph, classes = read(sys.argv[1])
    [labels] = l2s.Model(label).fit([graph], [classes["train"]]).predict([graph])
    print(f"accuracy {accuracy(classes['test'], labels):.4f}")
