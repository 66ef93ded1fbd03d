"""Labelling the nodes of a graph, few of which have a known class: python examples/citations.py NODES.tsv

A line has a node's number, its split, its class, its words and its neighbours, with tabs between the five.
"""

import sys
from collections import Counter

import l2s
from l2s.formats.streams import lines

SWEEPS = 4


def prepare(graph, known):
    """A node's features are its words, and the share of its neighbours that have each word."""
    examples = []
    for number, (words, neighbours) in enumerate(graph):
        near = Counter(word for each in [number, *neighbours] for word in graph[each][0])
        shares = {word: count / (len(neighbours) + 1) for word, count in near.items()}
        examples.append(l2s.Example(shares, known and known[number]))
    return examples, [neighbours for _, neighbours in graph]


@l2s.task(prepare=prepare, history=0, defaults={"algorithm": "dagger", "epochs": 30, "learner": l2s.Linear(dropout=0.5)})
def label(search, item):
    """The first sweep reads words, and each later one the labels so far. A node of unknown class has no oracle."""
    examples, neighbours = item
    labels = [search.predict(ex, ex.label, learner="words") for ex in examples]
    first = list(labels)
    for _ in range(SWEEPS - 1):
        for node, ex in enumerate(examples):
            votes = Counter(labels[each] for each in neighbours[node])
            options = sorted({first[node], *votes})
            candidates = [{"share": votes[each] / len(neighbours[node]), "own": each == first[node]} for each in options]
            oracle = options.index(ex.label) if ex.label in options else None
            labels[node] = options[search.choose(candidates, oracle, learner="votes")]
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
