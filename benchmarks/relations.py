"""Entity typing and relation extraction on conll04, over given mentions. L2S_DATA must name the corpora's folder."""

from common import corpus, describe_machine, race, table, timed

import l2s
from l2s.formats import conll04

NAMED = ("Peop", "Loc", "Org")


def read(split, form):
    sentences = list(conll04.read(corpus("conll04", split, form)))
    return [(each.words, each.mentions) for each in sentences], [(each.types, each.relations) for each in sentences]


def named_f1(gold, predicted):
    """Micro-averaged F1 without the type Other, as most papers report it."""
    pairs = [pair for (a, _), (b, _) in zip(gold, predicted, strict=True) for pair in zip(a, b, strict=True)]
    golds, guesses = (sum(kind in NAMED for kind in side) for side in zip(*pairs, strict=True))
    return l2s.metrics.f_scores(golds, guesses, sum(truth == guess and truth in NAMED for truth, guess in pairs))["f1"]


def row(form):
    train, (X, y) = read("train", form), read("test", form)
    [(seconds, model)] = race(lambda: timed(lambda: l2s.Model(l2s.tasks.relations, progress=False).fit(*train)))
    scores = model.evaluate(X, y)
    figures = named_f1(y, model.predict(X)), scores["entity_f1"], scores["relation_f1"]
    return f"`.{form}`", *(f"{100 * each:.1f}" for each in figures), f"{seconds:.1f} s"


if __name__ == "__main__":
    describe_machine()
    header = ["Form", "Entity F1: Peop, Loc, Org", "Entity F1: all types", "Relation F1", "Training"]
    table("conll04, test set", header, map(row, ["json", "corp"]))
