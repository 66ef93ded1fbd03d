"""The multi-label corpora, as matrices."""

import numpy as np
from common import corpus
from scipy import sparse

from l2s.formats import streams

LABELS = {"scene": 6, "emotions": 6, "yeast": 14, "bibtex": 159}


def read(name, split):
    """X, which is sparse if the ARFF file is, and the indicator matrix."""
    lines = [line.strip() for line in streams.lines(corpus(name, split, "arff"))]
    rows, count = [line for line in lines if line and line[0] not in "@%"], LABELS[name]
    if not rows[0].startswith("{"):
        table = np.loadtxt(rows, delimiter=",")
        return table[:, :-count], table[:, -count:].astype(int)
    table = np.zeros((len(rows), sum(line.lower().startswith("@attribute") for line in lines)))
    for row, line in zip(table, rows, strict=True):
        row[[int(cell.split()[0]) for cell in line[1:-1].split(",")]] = 1
    return sparse.csr_matrix(table[:, :-count]), table[:, -count:].astype(int)


def example_f1(Y, predicted):
    return 100 * np.mean(2 * (Y * predicted).sum(1) / np.maximum(1, Y.sum(1) + predicted.sum(1)))
