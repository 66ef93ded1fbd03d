"""Every roll-in and roll-out under three references: python examples/lols_table.py [TRAIN TEST [LONGEST [EPOCHS]]]

The parser is that of own_parser.py. It trains on the sentences of up to LONGEST words, since roll-outs take time
that grows with the square of the length, and is scored on all.
"""

import itertools
import sys
from dataclasses import replace
from functools import partial
from multiprocessing import Pool

import own_parser

import l2s


def suboptimal(moves, stack, b, gold):
    if gold[b] == stack[-1]:
        return "shift"
    return "left" if gold[stack[-1]] == b else moves[0]


def bad(moves, stack, b, gold):
    return moves[0]


REFERENCES = {"optimal": own_parser.cheapest, "suboptimal": suboptimal, "bad": bad}
ROLLOUTS = ["reference", "mix", "learned"]


def uas(train, test, epochs, reference, algorithm):
    task = replace(own_parser.parse, function=partial(own_parser.run, reference=REFERENCES[reference]))
    return 100 * l2s.Model(task, algorithm, epochs, progress=False).fit(*train).evaluate(*test)["accuracy"]


def main(train=None, test=None, longest=20, epochs=3):
    train, test = (
        own_parser.read(path or l2s.datasets.sample(name)) for path, name in [(train, "train"), (test, "test")]
    )
    train = list(zip(*[(x, y) for x, y in zip(*train, strict=True) if len(x) <= int(longest)], strict=True))
    rows = list(itertools.product(REFERENCES, ["reference", "learned"]))
    cells = [(reference, l2s.LOLS(rollin, rollout)) for reference, rollin in rows for rollout in ROLLOUTS]
    with Pool() as pool:
        scores = iter(pool.starmap(partial(uas, train, test, int(epochs)), [*cells, ("bad", l2s.ExactImitation())], 1))
    print(
        "| Reference | Roll-in | " + " | ".join(f"Roll-out: {name}" for name in ROLLOUTS) + " |\n" + "| --- " * 5 + "|"
    )
    for row in rows:
        print("| " + " | ".join([*row, *(f"{next(scores):.1f}" for _ in ROLLOUTS)]) + " |")
    print(f"\nImitating the bad reference: {next(scores):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
