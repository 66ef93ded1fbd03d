"""Word alignment as matching: python examples/alignment.py TRAIN.tsv TEST.tsv

A line has two tokenised sentences and their links, as i-j from 0, with tabs between the three.
"""

import sys
from collections import Counter
from itertools import product
from operator import eq

import l2s
from l2s.formats.streams import lines


def stems(words):
    return [word.lower()[:5] for word in words]


def count(X, y):
    """In how many pairs of sentences each stem occurs, and each two. The training items are marked as counted."""
    left, right, both = Counter(), Counter(), Counter()
    for source, target in X:
        left.update(ours := set(stems(source)))
        right.update(theirs := set(stems(target)))
        both.update(product(ours, theirs))
    return l2s.Setup((left, right, both), [(*x, True) for x in X], y)


def pair_features(counts, source, target, seen=False):
    """For each target word, the features of no link and of each source word. A `seen` item leaves the counts."""
    (left, right, both), source, target, rows = counts, stems(source), stems(target), []
    dice = [[2 * max(both[a, b] - seen, 0) / (left[a] + right[b] - 2 * seen + 1) for a in source] for b in target]
    best = [max(column) for column in zip(*dice, strict=True)]
    for j, b in enumerate(target):
        rows.append(row := [["none", f"none {b}", f"none dice {max(dice[j]):.1f}"]])
        for i, a in enumerate(source):
            value, gap = dice[j][i], round(10 * abs(i / len(source) - j / len(target)))
            after = dice[j + 1][i + 1] if i + 1 < len(source) and j + 1 < len(target) else 0
            row.append([f"{a} {b}", f"gap {gap}", f"dice {value:.1f}", f"after {after:.1f}", f"source {a}"])
            row[-1] += [
                f"best {value == max(dice[j])} {value == best[i]}",
                f"letters {sum(map(eq, a, b, strict=False))}",
            ]
            row[-1] += [f"lengths {len(a)} {len(b)}", f"rare {left[a] - seen < 2} {right[b] - seen < 2}"]
    return rows


def prepare(x, links, counts):
    return stems(x[1]), [list(map(l2s.Example, row)) for row in pair_features(counts, *x)], links


def error_rate(gold, predicted):
    right = sum(len(set(a) & set(b)) for a, b in zip(gold, predicted, strict=True))
    return 1 - 2 * right / (sum(map(len, gold)) + sum(map(len, predicted)))


@l2s.task(setup=count, prepare=prepare, history=0, defaults={"algorithm": "dagger"})
def align(search, item):
    """Each target word takes a source word or none. It sees which are taken, and where the last link went."""
    target, rows, gold = item
    links, taken, last = [], set(), -1

    def candidates():
        jumps = [max(-5, min(5, i - last)) for i in range(len(row) - 1)]
        return [row[0]] + [
            [row[i + 1], f"jump {jump} {i in taken}", f"jump {jump} {target[j - 1]}", f"taken {i in taken} {target[j]}"]
            for i, jump in enumerate(jumps)
        ]

    for j, row in enumerate(rows):  # noqa: B007
        oracle = None if gold is None else [i + 1 for i, other in gold if other == j] or [0]
        if option := search.choose(candidates, oracle):
            links.append((last := option - 1, j))
            taken.add(last)
        search.loss(gold is not None and option not in oracle)
    return links


def read(path):
    rows = [line.rstrip("\n").split("\t") for line in lines(path)]
    links = [[tuple(map(int, link.split("-"))) for link in row[2].split()] for row in rows]
    return [(row[0].split(), row[1].split()) for row in rows], links


if __name__ == "__main__":
    train, (X, y) = map(read, sys.argv[1:])
    print(f"error rate {error_rate(y, l2s.Model(align).fit(*train).predict(X)):.4f}")
