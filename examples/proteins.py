"""The secondary structure of proteins: python examples/proteins.py TRAIN TEST

A line has a residue and its structure, and the line <> opens a chain.
"""

import sys

import l2s
from l2s.formats.streams import lines

window = l2s.features.Templates(*(f"word[{offset}]" for offset in range(-7, 8)))


@l2s.task(prepare=window, markov_order=0, defaults={"algorithm": "crf"})
def fold(search, residues):
    states = []
    for residue in residues:
        states.append(search.predict(residue, residue.label))
        search.loss(states[-1] != residue.label)
    return states


def likeliest(model, chain):
    """Each residue's likeliest state, which is right more often than the likeliest path is."""
    return [max(each, key=each.get) for each in model.marginals(chain)]


def read(path):
    X, y = [], []
    for cells in map(str.split, lines(path)):
        if cells == ["<>"]:
            X.append([])
            y.append([])
        elif len(cells) == 2 and X:
            X[-1].append(cells[0])
            y[-1].append(cells[1])
    return X, y


if __name__ == "__main__":
    train, (X, y) = map(read, sys.argv[1:])
    model = l2s.Model(fold).fit(*train)
    print(f"accuracy {l2s.metrics.tag_scores(y, [likeliest(model, each) for each in X])['accuracy']:.4f}")
