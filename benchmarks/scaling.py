"""Workers, shards and streams, on ud-ewt: python benchmarks/scaling.py"""

import gzip
import shutil
import tempfile
from dataclasses import replace
from functools import partial

import joblib
from common import command, corpus, describe_machine, example, process, race, table, tagged, timed

import l2s
from l2s.training.parallel import processes

STREAMING = """
import sys, l2s
from l2s.formats import conllu

class Source:
    def __init__(self, view):
        self.view = view
    def __iter__(self):
        return map(self.view, conllu.read(sys.argv[1]))

l2s.Model(l2s.tasks.pos).fit(Source(lambda each: each.words), Source(lambda each: each.labels("upos")))
"""


def fit(X, y, n_jobs):
    processes._kept.clear()  # starting the workers is part of the time
    task = replace(example("tagger").tag, markov_order=2)
    return timed(lambda: l2s.Model(task, "lols", 10, n_jobs=n_jobs, progress=False).fit(X, y))


def shards():
    (X, y), (X_test, y_test), rows = tagged("ud-ewt", "train"), tagged("ud-ewt", "test"), []
    runs = dict(zip((1, 2), race(partial(fit, X, y, 1), partial(fit, X, y, 2), repeats=2), strict=True))
    with joblib.parallel_config(backend="sequential"):  # the model is the same on any backend
        runs[32] = None, fit(X, y, 32)[1]
    for count, (seconds, model) in runs.items():
        model.n_jobs = 1
        accuracy = l2s.metrics.tag_scores(y_test, model.predict(X_test))["accuracy"]
        traffic = ", ".join(f"{each.get('bytes', 0) / 1e6:.0f}" for each in model.history)
        speed = f"{seconds:.1f} s, {runs[1][0] / seconds:.2f}x" if seconds else ""
        rows.append([count, f"{100 * accuracy:.2f}", speed, traffic if count > 1 else ""])
    table("LOLS on the README's tagger", ["`n_jobs`", "UPOS", "Training", "MB sent in each epoch"], rows)


def streams(folder):
    for copies in (1, 10):
        with open(f"{folder}/{copies}.conllu", "wb") as file:
            for _ in range(copies):
                with gzip.open(corpus("ud-ewt", "train")) as source:
                    shutil.copyfileobj(source, file)
    rows, model = [], f"{folder}/model"
    for title, run in {
        "`fit` over a source": partial(process, STREAMING),
        "`l2s train pos`": lambda path: command("train", "pos", path, "--no-segmenter", "-o", model),
        "`l2s predict`": lambda path: command("predict", model, path, "-o", f"{folder}/out"),
        "`l2s evaluate`": lambda path: command("evaluate", model, path),
    }.items():
        (short, small), (long, large) = run(f"{folder}/1.conllu"), run(f"{folder}/10.conllu")
        ratios = f"{long / short:.1f}x, {large / small:.2f}x"
        rows.append([title, f"{short:.1f} s, {small:.0f} MB", f"{long:.1f} s, {large:.0f} MB", ratios])
    table("Whole processes", ["", "One copy", "Ten copies", "Ratios"], rows)


if __name__ == "__main__":
    describe_machine()
    shards()
    with tempfile.TemporaryDirectory() as folder:
        streams(folder)
