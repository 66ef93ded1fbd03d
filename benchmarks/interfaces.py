"""Every task and feature form through every interface, in microseconds per token: python benchmarks/interfaces.py

It runs on ud-small and on the words and trees of gum-coref, to which nothing was tuned.
"""

import json
import sys
import tempfile
import zlib
from functools import partial
from itertools import groupby

import numpy as np
import spacy
import vw
from common import command, corpus, describe_machine, example, table, timed, tokens, trees, window
from scipy import sparse
from spacy.tokens import Doc

import l2s
from l2s.formats import columns
from l2s.formats import vw as vw_format
from l2s.integrations.sklearn import CostSensitiveClassifier, SequenceTagger, TaskEstimator

TASKS = ["pos", "ner", "parse", "relations", "sequence"]
SLOW = 100  # sentences, for the calls that are not meant for whole corpora
WIDTH, DENSE = 2**18, 64


def per_token(function, count, repeats=2):
    seconds = min(timed(function)[0] for _ in range(repeats))
    return f"{1e6 * seconds / count:,.{1 if seconds / count < 1e-4 else 0}f}"


def tags(arcs):
    return [arc[2] for arc in arcs]


def names(arcs):
    """Runs of proper nouns stand in for entities."""
    runs = [(tag, len(list(run))) for tag, run in groupby(tags(arcs))]
    return [("I-X" if i else "B-X") if tag == "PROPN" else "O" for tag, size in runs for i in range(size)]


def linked(words, arcs):
    """Nouns stand in for mentions, and the arcs between them for relations."""
    nouns = [i for i, arc in enumerate(arcs) if arc[2] in ("NOUN", "PROPN")]
    links = [(a, nouns.index(arcs[i][0] - 1), arcs[i][1]) for a, i in enumerate(nouns) if arcs[i][0] - 1 in nouns]
    return (words, [(i, i + 1) for i in nouns]), ([arcs[i][2] for i in nouns], links)


def written(task, name, split, folder):
    """A task's file, and its items and labels."""
    X, y = trees(name, split)
    path = f"{folder}/{split}.{ {'ner': 'conll', 'relations': 'json', 'sequence': 'vw'}.get(task) }"
    if task in ("pos", "parse"):
        return corpus(name, split), X, y if task == "parse" else list(map(tags, y))
    if task == "ner":
        sentences = list(map(columns.Sentence.from_words, X))
        for sentence, arcs in zip(sentences, y, strict=True):
            sentence.append(names(arcs))
        columns.write(path, sentences)
        return path, X, list(map(names, y))
    if task == "sequence":
        vw.write(path, X, list(map(tags, y)), sorted({arc[2] for arcs in trees(name, "train")[1] + y for arc in arcs}))
        sentences = list(vw_format.read(path))
        return path, [each.examples() for each in sentences], [each.labels() for each in sentences]
    items, labels, records = *zip(*map(linked, X, y, strict=True), strict=True), []
    for (words, mentions), (types, links) in zip(items, labels, strict=True):
        marks = {start: f"U-{kind}" for (start, _), kind in zip(mentions, types, strict=True)}
        relations = [dict(zip(("head", "tail", "type"), link, strict=True)) for link in links]
        records.append(
            {"tokens": words, "tags": [marks.get(i, "O") for i in range(len(words))], "relations": relations}
        )
    with open(path, "w") as file:
        json.dump(records, file)
    return path, items, labels


def through_spacy(path, X):
    nlp = spacy.blank("xx")
    nlp.add_pipe("l2s", config={"model": path}).initialize()
    docs = partial(map, partial(Doc, nlp.vocab), X)
    return [
        per_token(partial(run, list(docs())), tokens(X), 1)
        for run in (lambda d: list(map(nlp, d)), lambda d: list(nlp.pipe(d)))
    ]


def bundled(task, name, folder):
    (train, X, y), (test, X_test, y_test) = (written(task, name, split, folder) for split in ("train", "test"))
    words, path = trees(name, "test")[0], f"{folder}/model"
    learned, count, few = tokens(trees(name, "train")[0]), tokens(words), tokens(words[:SLOW])
    estimator = TaskEstimator(l2s.tasks.BUNDLED[task], algorithm="dagger" if task == "sequence" else None)
    found = {"`fit`": per_token(partial(estimator.fit, X, y), learned, 1)}
    found["`l2s train`"] = per_token(partial(command, "train", task, train, "--no-segmenter", "-o", path), learned, 1)
    model, pairs = l2s.load(path), list(zip(X_test, y_test, strict=True))
    found["`l2s predict`"] = per_token(partial(command, "predict", path, test, "-o", f"{folder}/out"), count)
    found["`l2s evaluate`"] = per_token(partial(command, "evaluate", path, test), count)
    found["`predict`, in a batch"] = per_token(partial(model.predict, X_test), count)
    found["`predict`, one at a time"] = per_token(lambda: [model.predict([x]) for x in X_test], count)
    found["scikit-learn, `predict`"] = per_token(partial(estimator.predict, X_test), count)
    speeds = through_spacy(path, words) if task in ("pos", "ner", "parse") else ["", ""]
    found["spaCy, one at a time"], found["spaCy, `pipe`"] = speeds
    found["`evaluate`"] = per_token(partial(model.evaluate, X_test, y_test), count)
    found["`predict`, beam 4"] = per_token(partial(model.predict, X_test[:SLOW], 4), few)
    found["`nbest`, 4"] = per_token(lambda: [model.nbest(x, 4) for x in X_test[:SLOW]], few)
    merges = task in ("pos", "ner", "sequence")
    found["`predict`, exact"] = per_token(partial(model.predict, X_test[:SLOW], "exact"), few, 1) if merges else ""
    found["`marginals`"] = per_token(lambda: list(map(model.marginals, X_test[:SLOW])), few, 1) if merges else ""
    found["`trace`"] = per_token(lambda: [model.trace(*pair) for pair in pairs[:10]], tokens(words[:10]), 1)
    found["`partial_fit`, one at a time"] = per_token(
        lambda: [model.partial_fit([x], [labels]) for x, labels in pairs], count, 1
    )
    online = lambda: [model.partial_fit([x], [labels]).predict([x]) for x, labels in pairs]  # noqa: E731
    found["the same, with `predict`"] = per_token(online, count, 1)
    return found


def hashed(words):
    columns = [zlib.crc32(each.encode()) % WIDTH for row in vw.strings(words) for each in row]
    return sparse.csr_matrix((np.ones(len(columns)), columns, range(0, len(columns) + 1, 21)), (len(words), WIDTH))


def dense(words):
    return np.array([np.random.default_rng(zlib.crc32(word.encode())).normal(size=DENSE) for word in words])


@l2s.task(prepare=lambda rows, tags: list(zip(rows, tags or [None] * len(rows), strict=True)), markov_order=0)
def label(search, rows):
    return [search.predict(features, oracle=tag) for features, tag in rows]


FORMS = {
    "`Templates`": l2s.features.words,
    "`Example`": lambda words: list(map(l2s.Example, window(words))),
    "dict": window,
    "list of strings": vw.strings,
    "function": lambda words: [partial(dict, row) for row in window(words)],
    "sparse row": lambda words: list(hashed(words)),
    f"array of {DENSE}": lambda words: list(dense(words)),
}


def forms(name):
    (X, y), (X_test, _) = trees(name, "train"), trees(name, "test")
    X, y = X[:2000], list(map(tags, y[:2000]))
    count = tokens(X_test)
    for title, make in FORMS.items():
        model, train, test = l2s.Model(label, "dagger"), list(map(make, X)), list(map(make, X_test))
        row = [title, per_token(partial(model.fit, train, y), tokens(X), 1)]
        row += [per_token(lambda m=model, test=test: [m.predict([x]) for x in test], count)]
        row += [per_token(partial(model.predict, test, beam), count) for beam in (None, 4)]
        if title in ("dict", "list of strings"):
            estimator, labels = SequenceTagger(), y
        elif title == "sparse row" or title.startswith("array"):
            stack = (
                (lambda S: sparse.vstack(list(map(hashed, S))))
                if title == "sparse row"
                else (lambda S: np.vstack(list(map(dense, S))))
            )
            estimator, train, test, labels = CostSensitiveClassifier(), stack(X), stack(X_test), np.concatenate(y)
        else:
            yield [*row, "", ""]
            continue
        row.append(per_token(partial(estimator.fit, train, labels), tokens(X), 1))
        yield [*row, per_token(partial(estimator.predict, test), count)]


def own_tasks(name):
    (X, y), (X_test, y_test) = trees(name, "train"), trees(name, "test")
    X, y, y_test = X[:500], list(map(tags, y[:500])), list(map(tags, y_test))
    tag = example("tagger").tag
    for title, task, algorithm in [
        *(
            (each, tag, each)
            for each in ("auto", "dagger", "lols", "searn", "laso", "reinforce", "mixer", "actorcritic")
        ),
        ("dagger, `choose`", example("easy_first").easy_first, "dagger"),
    ]:
        model = l2s.Model(task, algorithm, 4 if algorithm == "mixer" else 1)
        yield [
            title,
            per_token(partial(model.fit, X, y), tokens(X) * model.epochs, 1),
            per_token(partial(model.predict, X_test[:SLOW]), tokens(X_test[:SLOW])),
        ]
    bandit = l2s.Model(tag, l2s.BanditLOLS(warmup=0), 1).fit(X, y)
    yield [
        "`act` and `feedback`",
        per_token(lambda: [bandit.feedback(bandit.act(x), len(x) % 3) for x in X_test], tokens(X_test), 1),
        "",
    ]


def by_task(name):
    with tempfile.TemporaryDirectory() as folder:
        found = [bundled(task, name, folder) for task in TASKS]
    return [[title, *(each[title] for each in found)] for title in found[0]]


def side_by_side(rows, corpora):
    """Each cell as "small / large"."""
    for alike in zip(*[list(rows(name)) for name in corpora], strict=True):
        titles, *cells = zip(*alike, strict=True)
        yield [titles[0], *(" / ".join(filter(None, each)) for each in cells)]


if __name__ == "__main__":
    describe_machine()
    corpora = sys.argv[1:] or ["ud-small", "gum-coref"]
    table("Bundled tasks", ["", *(f"`{task}`" for task in TASKS)], side_by_side(by_task, corpora))
    header = ["Features", "`fit`", "One at a time", "Batch", "Beam 4", "scikit-learn, `fit`", "scikit-learn, `predict`"]
    table("Feature forms", header, side_by_side(forms, corpora))
    table("Own tasks", ["Algorithm", "One epoch", "`predict`"], side_by_side(own_tasks, corpora))
