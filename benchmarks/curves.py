"""Draws the plots of the docs: python benchmarks/curves.py [FOLDER]"""

import sys
import tempfile
from pathlib import Path

import crfsuite
import matplotlib.pyplot as plt
import vw
from common import ROOT, describe_machine, example, table, tagged

import l2s

bandit, tag = example("bandit"), example("tagger").tag


def accuracy(gold, predicted):
    return 100 * l2s.metrics.tag_scores(gold, predicted)["accuracy"]


def draw(path, curves, x_label, **scales):
    _, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for name, points in curves.items():
        axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=name)
    axes.set(xlabel=x_label, ylabel="UPOS on ud-ewt dev (%)", **scales)
    axes.grid(alpha=0.3)
    axes.legend()
    plt.savefig(path, dpi=110)


def against_time(folder):
    train, dev, curves = tagged("ud-ewt", "train"), tagged("ud-ewt", "dev"), {}
    for algorithm, epochs in [("DAgger", 8), ("LOLS", 3)]:
        history = l2s.Model(tag, algorithm, epochs, progress=False).fit(*train, dev=dev).history
        curves[f"l2s, {algorithm}"] = [(each["seconds"], 100 * each["dev"]["accuracy"]) for each in history]
    labels = sorted({label for tags in train[1] for label in tags})
    vw.write(f"{folder}/train", *train, labels)
    vw.write(f"{folder}/dev", *dev, labels)
    for passes in (1, 2, 3, 5):
        options = f"--search_rollout none --cache_file {folder}/cache -k --passes {passes} -f {folder}/vw"
        seconds = vw.seconds(f"{vw.sequence_task(labels)} {options}", f"{folder}/train")
        vw.run(f"-t -i {folder}/vw -d {folder}/dev -p {folder}/out")
        score = accuracy(dev[1], vw.read_predictions(f"{folder}/out", labels))
        curves.setdefault("Vowpal Wabbit", []).append((seconds, score))
    for iterations in (30, 60):
        seconds, _ = crfsuite.train(f"{folder}/crf", *train, iterations)
        curves.setdefault("CRFsuite", []).append(
            (seconds, accuracy(dev[1], crfsuite.predict(f"{folder}/crf", dev[0])[1]))
        )
    return curves


def from_feedback():
    train, dev, test = (tagged("ud-ewt", split) for split in ("train", "dev", "test"))
    curves, rows = {}, []
    for title, passes, settings in [("baseline", 20, {}), ("ips", 5, {"estimator": "ips"})]:
        models = bandit.deploy(*train, passes, epsilon=0.5, **settings)
        scores = [
            (accuracy(dev[1], model.predict(dev[0])), accuracy(test[1], model.predict(test[0]))) for model in models
        ]
        curves[title], before, after = list(enumerate(score for score, _ in scores)), scores[0][1], scores[-1][1]
        rows.append([f"`{title}`", passes, f"{before:.1f}", f"{after:.1f}", f"{(after - before) / (100 - before):.0%}"])
    table("Bandit feedback", ["Estimator", "Passes", "Status quo", "Bandit", "Errors gone"], rows)
    return curves


if __name__ == "__main__":
    describe_machine()
    docs = Path(sys.argv[1] if sys.argv[1:] else ROOT / "docs")
    with tempfile.TemporaryDirectory() as folder:
        draw(docs / "tagging.png", against_time(folder), "training time (s)", xscale="log")
    draw(docs / "bandit.png", from_feedback(), "passes (0 is the status quo)", xticks=range(0, 21, 5))
