"""Sets of labels, under a loss over the whole set: python examples/multilabel.py TRAIN.arff TEST.arff LABELS

The files are dense ARFF with numeric features, and their last LABELS columns are 0 or 1.
"""

import sys

import numpy as np

import l2s
from l2s.formats import streams


def f1(gold, found):
    return 2 * len(gold & found) / (len(gold) + len(found)) if gold or found else 1.0


def example_f1(gold, outputs):
    return sum(map(f1, gold, outputs, strict=True)) / len(gold)


def chain(count):
    """A task with a learner for each of `count` labels, which sees the labels accepted before it."""

    @l2s.task(prepare=lambda row, gold: (l2s.Example(row), gold), history=0, metrics={"f1": example_f1})
    def select(search, item):
        example, gold = item
        found = []
        for label in range(count):
            features = [example, f"size={len(found)}", *(f"has={each}" for each in found)]
            if search.predict(features, oracle=None if gold is None else label in gold, learner=str(label)):
                found.append(label)
        search.loss(lambda: 1 - f1(gold, set(found)))
        return set(found)

    return select


def read(path, count):
    """Each row's features, and the set of its labels' numbers."""
    rows = np.loadtxt(streams.lines(path), delimiter=",", comments=["@", "%"], ndmin=2)
    return list(rows[:, :-count]), [set(np.flatnonzero(flags).tolist()) for flags in rows[:, -count:]]


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    train, test, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
    model = l2s.Model(chain(count)).fit(*read(train, count))
    print(f"example F1 {model.evaluate(*read(test, count))['f1']:.4f}")
