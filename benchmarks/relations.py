"""Entity typing and relation extraction on conll04, over given mentions. L2S_DATA must name the corpora's folder."""

from functools import partial
from itertools import cycle, takewhile

from common import corpus, describe_machine, race, table, timed

import l2s
from l2s.formats import conll04
from l2s.metrics.labels import f_scores

NAMED = ("Peop", "Loc", "Org")


def read(split, form):
    sentences = list(conll04.read(corpus("conll04", split, form)))
    return [(each.words, each.mentions) for each in sentences], [(each.types, each.relations) for each in sentences]


def named_f1(gold, predicted):
    """Micro-averaged F1 without the type Other, as most papers report it."""
    pairs = [pair for (a, _), (b, _) in zip(gold, predicted, strict=True) for pair in zip(a, b, strict=True)]
    golds, guesses = (sum(kind in NAMED for kind in side) for side in zip(*pairs, strict=True))
    return f_scores(golds, guesses, sum(truth == guess and truth in NAMED for truth, guess in pairs))["f1"]


def row(form):
    train, (X, y) = read("train", form), read("test", form)
    [(seconds, model)] = race(lambda: timed(lambda: l2s.Model(l2s.tasks.relations, progress=False).fit(*train)))
    scores = model.evaluate(X, y)
    figures = named_f1(y, model.predict(X)), scores["entity_f1"], scores["relation_f1"]
    return f"`.{form}`", *(f"{100 * each:.1f}" for each in figures), f"{seconds:.1f} s"


def by_length():
    """The test set's sentences, joined until they have so many mentions."""
    model, X = l2s.Model(l2s.tasks.relations, progress=False).fit(*read("train", "json")), read("test", "json")[0]
    rows = []
    for size in 300, 3000:
        words, mentions = [], []
        for more, spans in takewhile(lambda _: len(mentions) < size, cycle(X)):  # noqa: B023
            mentions += [(start + len(words), end + len(words)) for start, end in spans]
            words += more
        times = race(*(partial(timed, partial(model.predict, [(words, mentions)], beam)) for beam in (1, 4)), repeats=2)
        rows.append([size, *(f"{1e3 * seconds / len(mentions):.1f} ms" for seconds, _ in times)])
    table("Time per mention", ["Mentions", "Greedy", "Beam 4"], rows)


if __name__ == "__main__":
    describe_machine()
    header = ["Form", "Entity F1: Peop, Loc, Org", "Entity F1: all types", "Relation F1", "Training"]
    table("conll04, test set", header, map(row, ["json", "corp"]))
    by_length()
