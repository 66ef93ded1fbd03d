"""sklearn-crfsuite's tutorial on conll2002-es, with each library: python benchmarks/moving.py"""

import os
from functools import partial

import sklearn_crfsuite
from common import corpus, describe_machine, race, rate, table, timed, tokens

import l2s
from l2s.formats import columns
from l2s.integrations import crfsuite

SETTINGS = {"algorithm": "lbfgs", "c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}


def features(words, tags):
    """The tutorial's: a word's endings, and the case and part of speech of it and its neighbours."""
    rows = [{"bias": 1.0, "end3": word[-3:], "end2": word[-2:], "digits": word.isdigit()} for word in words]
    for i, row in enumerate(rows):
        for offset in -1, 0, 1:
            if not 0 <= i + offset < len(words):
                row[f"edge{offset}"] = True
                continue
            word, tag = words[i + offset], tags[i + offset]
            facts = {
                "lower": word.lower(),
                "upper": word.isupper(),
                "title": word.istitle(),
                "tag": tag,
                "tag2": tag[:2],
            }
            row.update({f"{name}{offset}": value for name, value in facts.items()})
    return rows


def read(split):
    sentences = list(columns.read(corpus("conll2002-es", split, "conll"), "latin-1"))
    return [features(each.words, each.column(2)) for each in sentences], [each.labels() for each in sentences]


if __name__ == "__main__":
    describe_machine()
    train, (X, y), rows = read("train"), read(os.environ.get("L2S_SPLIT", "test")), []
    libraries = {"sklearn-crfsuite": sklearn_crfsuite, "l2s": crfsuite}
    fits = race(*(partial(timed, partial(each.CRF(**SETTINGS).fit, *train)) for each in libraries.values()))
    runs = race(*(partial(timed, partial(crf.predict, X)) for _, crf in fits))
    for name, (fitting, crf), (seconds, tags) in zip(libraries, fits, runs, strict=True):
        flat = crfsuite.metrics.flat_f1_score(y, tags, average="weighted", labels=sorted({*crf.classes_} - {"O"}))
        scores = [f"{100 * each:.1f}" for each in (flat, l2s.metrics.span_scores(y, list(map(list, tags)))["f1"])]
        speeds = (
            f"{fitting:.1f} s, {fits[0][0] / fitting:.1f}x",
            f"{rate(tokens(X), seconds)}, {runs[0][0] / seconds:.1f}x",
        )
        rows.append([name, *scores, *speeds])
    table("The tutorial", ["", "Weighted F1 by token", "Entity F1", "`fit`", "`predict`"], rows)
