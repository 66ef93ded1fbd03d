"""Five examples, each beside scikit-learn's logistic regression on independent decisions, or beside full labels."""

import os
import random
import sys

import numpy as np
from common import corpus, describe_machine, example, table, tagged, timed
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import l2s

SPLIT = os.environ.get("L2S_SPLIT", "test")
SEEDS = range(3)


def splits(module, name, suffix):
    """The training set, and the one to score. Where there is no dev file, that is every fourth training item."""
    X, y = module.read(corpus(name, "train", suffix))
    if corpus(name, SPLIT, suffix).exists():
        return (X, y), module.read(corpus(name, SPLIT, suffix))
    return [[each for i, each in enumerate(side) if i % 4] for side in (X, y)], (X[::4], y[::4])


def logistic(rows, labels, test):
    """The classes, and for each of several penalties the test rows' probabilities. The baseline gets its best."""
    rows, test = ([row if isinstance(row, dict) else dict.fromkeys(row, 1) for row in side] for side in (rows, test))
    models = [
        make_pipeline(DictVectorizer(), LogisticRegression(alpha=each, max_iter=300)) for each in (100, 10, 1, 0.1)
    ]
    return np.unique(labels), [model.fit(rows, labels).predict_proba(test) for model in models]


def ours(task, train, score):
    runs = [timed(lambda seed=seed: l2s.Model(task, seed=seed, progress=False).fit(*train)) for seed in SEEDS]
    return np.mean([score(model) for _, model in runs]), min(seconds for seconds, _ in runs)


def alignment():
    module = example("alignment")
    train, (X, y) = splits(module, "xl-wa-es", "tsv")
    counts, marked, _ = module.count(*train)
    known, unknown = ([module.pair_features(counts, *x) for x in side] for side in (marked, X))
    labels = []
    for rows, links in zip(known, train[1], strict=True):
        for j, row in enumerate(rows):
            labels += [all(j != other for _, other in links), *((i, j) in links for i in range(len(row) - 1))]
    flat = [[each for rows in side for row in rows for each in row] for side in (known, unknown)]
    rates = []
    for probabilities in logistic(flat[0], labels, flat[1])[1]:
        scores = iter(probabilities[:, 1])
        best = [[np.argmax([next(scores) for _ in row]) for row in rows] for rows in unknown]
        rates.append(module.error_rate(y, [[(i - 1, j) for j, i in enumerate(each) if i] for each in best]))
    return "error rate", min(rates), *ours(module.align, train, lambda model: module.error_rate(y, model.predict(X)))


def horses():
    module = example("horses")
    train, (X, y) = splits(module, "horses", "tsv")
    known, unknown = ([row for image in side for row in module.pixel_features(image)] for side in (train[0], X))
    found = logistic(known, np.ravel(train[1]), unknown)[1]
    best = max(module.iou(y, (each[:, 1] > bar).reshape(np.shape(y))) for each in found for bar in (0.3, 0.4, 0.5))
    return "IoU", best, *ours(module.segment, train, lambda model: module.iou(y, model.predict(X)))


def citations():
    module = example("citations")
    graph, classes = module.read(corpus("cora", "nodes", "tsv"))
    known = [(words, label) for (words, _), label in zip(graph, classes["train"], strict=True) if label]
    names, found = logistic(*zip(*known, strict=True), [words for words, _ in graph])
    best = max(module.accuracy(classes[SPLIT], names[each.argmax(1)].tolist()) for each in found)
    train = [graph], [classes["train"]]
    return "accuracy", best, *ours(module.label, train, lambda m: module.accuracy(classes[SPLIT], *m.predict([graph])))


def proteins():
    module = example("proteins")
    train, (X, y) = splits(module, "proteins", "txt")
    known, unknown = (
        [[f"{j - i} {x[j]}" for j in range(max(0, i - 7), min(len(x), i + 8))] for x in side for i in range(len(x))]
        for side in (train[0], X)
    )
    names, found = logistic(known, np.concatenate(train[1]), unknown)
    best = max(np.mean(names[each.argmax(1)] == np.concatenate(y)) for each in found)

    def score(model):
        return l2s.metrics.tag_scores(y, [module.likeliest(model, x) for x in X])["accuracy"]

    return "accuracy", best, *ours(module.fold, train, score)


def corrections():
    (X, y), test, rng = tagged("ud-ewt", "train"), tagged("ud-ewt", SPLIT), random.Random(0)
    third = [[tag if rng.random() < 1 / 3 else None for tag in tags] for tags in y]
    full, chance = (l2s.Model(l2s.tasks.pos, progress=False).fit(X, each).evaluate(*test) for each in (y, third))
    seconds, model = timed(lambda: example("corrections").taught(X, lambda i, j: y[i][j], 1 / 3))
    name = f"accuracy from a third of the tags; from all, {100 * full['accuracy']:.1f}"
    return name, chance["accuracy"], model.evaluate(*test)["accuracy"], seconds


if __name__ == "__main__":
    describe_machine()
    jobs, rows = {each.__name__: each for each in (alignment, horses, citations, proteins, corrections)}, []
    for name in sys.argv[1:] or jobs:
        measure, baseline, score, seconds = jobs[name]()
        rows.append([f"`{name}.py`", measure, f"{100 * baseline:.1f}", f"{100 * score:.1f}", f"{seconds:.1f} s"])
    table("Applications", ["Example", "Measure", "Baseline", "l2s", "Training"], rows)
