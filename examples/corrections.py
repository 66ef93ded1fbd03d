"""A person in the loop, who corrects only the least sure steps: python examples/corrections.py [TRAIN TEST]

The treebank's tags stand in for the person.
"""

import random
import sys
from heapq import nlargest

from tagger import read

import l2s
from l2s.graph import learned

ROUNDS = 8


def leads(model, words):
    """For each step, how far its best action is ahead of the next."""
    tops = (nlargest(2, node.scores().values()) for node in model.graph(words).run(learned).nodes)
    return [top[0] - top[-1] for top in tops]


def taught(X, ask, share):
    """A tagger that has asked for a share of the tags. The others stay None, which is no opinion."""
    known = [[None] * len(words) for words in X]
    unasked = [(i, j) for i, words in enumerate(X) for j in range(len(words))]
    random.Random(0).shuffle(unasked)
    size = int(share * len(unasked) / ROUNDS)
    for _ in range(ROUNDS):
        for i, j in unasked[:size]:
            known[i][j] = ask(i, j)
        model = l2s.Model(l2s.tasks.pos, progress=False).fit(X, known)
        sureness = [leads(model, words) for words in X]
        unasked = sorted(unasked[size:], key=lambda step: sureness[step[0]][step[1]])
    return model


if __name__ == "__main__":
    (X, y), test = map(read, sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"]))
    model = taught(X, lambda i, j: y[i][j], 1 / 3)
    print(f"accuracy from a third of the tags {model.evaluate(*test)['accuracy']:.4f}")
