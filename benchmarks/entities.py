"""Named entities beside CRFsuite, their scores' calibration, and word vectors: python benchmarks/entities.py"""

import tempfile
from functools import partial
from itertools import pairwise
from statistics import mean

import crfsuite
import numpy as np
from common import corpus, describe_machine, entities, race, rate, table, timed, tokens

import l2s
from l2s.formats import corefud
from l2s.structures.spans import spans, tags_of

CORPORA = "conll2002-es", "ncbi-disease", "masakha-yor", "ritter", "wnut17", "gum-coref"
SEEDS, BINS = range(3), 10


def outermost(split):
    """Long entities of ten types: the mentions that lie within no other."""
    X, y = [], []
    for document in corefud.read(corpus("gum-coref", split)):
        kept = [(0, 0, "")]
        for start, end, _, kind, _ in sorted(document.mentions, key=lambda each: (each.start, -each.end)):
            kept += [(start, end, kind)] * (kept[-1][1] <= start < end)
        tags = tags_of(kept[1:], len(document.words), "IOB2")
        X += document.sentences
        y += [tags[start:end] for start, end in pairwise([*document.discourse().starts, len(tags)])]
    return X, y


def splits(name):
    """The training, dev and test sets."""
    if name == "gum-coref":
        return [side[::3] for side in outermost("train")], outermost("dev"), outermost("test")
    if name == "ritter":
        whole = entities(name, "all")
        return [side[:1800] for side in whole], None, [side[1800:] for side in whole]
    return [entities(name, split) for split in ("train", "dev", "test")]


def f1(y, tags):
    return 100 * l2s.metrics.span_scores(y, tags)["f1"]


def calibration_error(model, X, y=None):
    """The mean gap between the predicted entities' scores and how often they are right, in bins of equal width.

    With no labels, each is right by a draw from its own score, so what is left is the noise of the measure.
    """
    pairs = zip(model.confidences(X), map(spans, y or [[]] * len(X)), strict=True)
    scores, right = np.array([(each.score, each[:3] in gold) for found, gold in pairs for each in found]).T
    draws = [right] if y else np.random.default_rng(0).random((100, len(scores))) < scores
    bins = (scores * BINS).astype(int).clip(0, BINS - 1)
    return mean(abs(np.bincount(bins, scores - each)).sum() / len(scores) for each in draws)


def trained(train, **settings):
    runs = [timed(partial(l2s.Model(l2s.tasks.ner, seed=s, progress=False, **settings).fit, *train)) for s in SEEDS]
    return mean(seconds for seconds, _ in runs), [model for _, model in runs]


def from_cold(path, X):
    return timed(partial(l2s.load(path).predict, X))


def compare(name, folder, calibrations):
    train, dev, (X, y) = splits(name)
    (theirs, _), (ours, models) = crfsuite.train(f"{folder}/crf", *train), trained(train)
    models[0].save(f"{folder}/l2s")
    (slow, tags), (fast, _) = race(
        partial(crfsuite.predict, f"{folder}/crf", X), partial(from_cold, f"{folder}/l2s", X)
    )
    scores = f"{f1(y, tags):.1f}", f"{mean(f1(y, each.predict(X)) for each in models):.1f}"
    errors = [calibration_error(models[0], X), mean(calibration_error(each, X, y) for each in models)]
    errors += [mean(calibration_error(each.calibrate(*dev), X, y) for each in models)] if dev else []
    calibrations.append([name, sum(len(spans(each)) for each in models[0].predict(X)), *(f"{e:.3f}" for e in errors)])
    return name, *scores, f"{ours:.1f} s, {theirs / ours:.1f}x", f"{rate(tokens(X), fast)}, {slow / fast:.1f}x"


def variants(name, folder):
    (train, _, (X, y)), vectors = splits(name), l2s.ExtraFeatures(vectors="FacebookAI/roberta-base")
    settings = {"Default": {}, "With vectors": {"extra": vectors}, "Greedy": {"algorithm": "aggrevate"}}
    runs = [trained(train, **each) for each in settings.values()]
    for number, (_, models) in enumerate(runs):
        models[0].save(f"{folder}/{number}")
    times = race(*(partial(from_cold, f"{folder}/{number}", X) for number in range(len(runs))), repeats=7)
    for title, (training, models), (seconds, _) in zip(settings, runs, times, strict=True):
        speed = f"{rate(tokens(X), seconds)}, {times[0][0] / seconds:.0%}"
        yield title, f"{mean(f1(y, each.predict(X)) for each in models):.1f}", f"{training:.1f} s", speed


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        calibrations = []
        rows = (compare(name, folder, calibrations) for name in CORPORA)
        table("Beside CRFsuite", ["Corpus", "CRFsuite's F1", "F1", "Training", "Tagging"], rows)
        table("Calibration error", ["Corpus", "Entities", "Noise", "By the pilot", "On dev"], calibrations)
        table("wnut17", ["", "F1", "Training", "Tagging"], variants("wnut17", folder))
