"""An unlabelled dependency parser in plain Python: python examples/own_parser.py [TRAIN.conllu TEST.conllu]"""

import sys

import l2s
from l2s.formats import conllu

# s0, s1 and s2 are the top of the stack, b is the next word, and l and r are outermost dependents.
SHORTHAND = """w[s0] w[s1] w[b] w[b+1] w[s0]+t[b] t[s0]+w[b] w[s1]+t[s0] t[s1]+w[s0] t[s0]+t[b] t[s1]+t[s0]
    t[s1]+t[s0]+t[b] t[s0]+t[b]+t[b+1] t[s2]+t[s1]+t[s0] t[b]+t[b+1]+t[b+2] t[s0]+t[b]+gap
    t[s1]+t[s0]+w[l] t[s0]+t[l]+t[b] t[s0]+t[r]+t[b] t[s0]+t[b]+w[b_l] t[s1]+t[s1_l]+t[s0]"""
FEATURES = l2s.features.Templates(
    *SHORTHAND.replace("w[", "lower[").replace("t[", "column1[").split(),
    places=["s0", "s1", "s2", "b", "l", "r", "b_l", "s1_l"],
    values=["gap"],
)


def prepare(tokens, heads):
    """Words count from 0, and the root is one more word at the end."""
    return FEATURES.read(tokens), heads and [head - 1 if head else len(heads) for head in heads]


def cheapest(moves, stack, b, gold):
    """The dynamic oracle: the moves that put the fewest gold arcs out of reach."""
    s0, s1 = stack[-1], stack[-2]
    orphans = gold[b:].count(s0)
    costs = {
        "shift": (gold[b] in stack[:-1]) + sum(gold[s] == b for s in stack[3:]) + (gold[b] == len(gold)),
        "left": orphans + (gold[s0] == s1 or b < gold[s0] < len(gold) + (s1 < 0)),
        "right": orphans + (b <= gold[s0] < len(gold)),
    }
    least = min(costs[move] for move in moves)
    return [move for move in moves if costs[move] == least]


def run(search, sentence, reference=cheapest):
    tokens, gold = sentence
    n, stack, b = len(tokens), [-1, -1, -1], 0
    heads, left, right = [n] * n, [-1] * (n + 2), [-1] * (n + 2)

    def features():
        s2, s1, s0 = stack[-3:]
        return tokens.at(s0, s1, s2, b, left[s0], right[s0], left[b], left[s1], min(b - s0, 5))

    def oracle():
        return gold and reference(moves, stack, b, gold)

    while b < n or len(stack) > 4:
        if b == n or len(stack) == 3:
            move = "right" if b == n else "shift"
        else:
            moves = ("shift", "left") if len(stack) == 4 else ("shift", "left", "right")
            move = search.predict(features, oracle, moves)
        if move == "shift":
            stack.append(b)
            b += 1
        else:
            word = stack.pop()
            heads[word] = b if move == "left" else stack[-1]
            (left if move == "left" else right)[heads[word]] = word
    search.loss(lambda: sum(head != wanted for head, wanted in zip(heads, gold or [], strict=True)))
    return [0 if head == n else head + 1 for head in heads]


parse = l2s.task(run, prepare=prepare, history=0, metrics=l2s.metrics.tag_scores)


def read(path):
    sentences = list(conllu.read(path))
    X = [list(zip(each.words, each.labels("upos"), strict=True)) for each in sentences]
    return X, [[int(head) for head in each.labels("head")] for each in sentences]


if __name__ == "__main__":
    train, test = sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"])
    model = l2s.Model(parse, algorithm="dagger").fit(*read(train))
    print(f"UAS {model.evaluate(*read(test))['accuracy']:.4f}")
