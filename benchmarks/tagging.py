"""Tagging ud-ewt, side by side with Vowpal Wabbit: python benchmarks/tagging.py"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial

import vw
from common import command, corpus, describe_machine, example, race, rate, table, tagged, timed, tokens

import l2s

tag = example("tagger").tag


def cold(task):
    """The task with new templates, which have not yet met any word."""
    return replace(task, prepare=task.prepare.extend())


def fit(task, X, y, **settings):
    return timed(lambda: l2s.Model(cold(task), progress=False, **settings).fit(X, y))


def predict(task, path, X, warm_up):
    """A freshly loaded model, whose caches hold only what `warm_up` puts there."""
    model = l2s.load(path, cold(task))
    model.predict(warm_up)
    return timed(lambda: model.predict(X))


def accuracy(gold, predicted):
    return f"{100 * l2s.metrics.tag_scores(gold, predicted)['accuracy']:.2f}"


def against_cpp(folder):
    X, y = tagged("ud-ewt", "train")
    X_test, y_test = tagged("ud-ewt", "test")
    labels = sorted({label for tags in y for label in tags})
    vw.write(train := f"{folder}/train.vw", X, y, labels)
    vw.write(test := f"{folder}/test.vw", X_test, y_test, labels)
    options = f"{vw.sequence_task(labels)} -f {folder}/vw.model"

    def peer_accuracy():
        vw.run(f"-t -i {folder}/vw.model -d {test} -p {folder}/out")
        return accuracy(y_test, vw.read_predictions(f"{folder}/out", labels))

    rows = []
    for title, arguments, settings in [
        ("reference roll-outs, 1 epoch", "--search_rollin learn --search_rollout ref", (l2s.AggreVaTe(), 1)),
        (
            "learned roll-outs, 1 epoch",
            "--search_rollin learn --search_rollout learn",
            (l2s.LOLS(rollout="learned"), 1),
        ),
        (
            "no roll-outs (DAgger), 5 epochs",
            f"--search_rollout none --cache_file {folder}/cache -k --passes 5",
            ("dagger", 5),
        ),
    ]:
        (theirs, _), (ours, model) = race(
            lambda arguments=arguments: (vw.seconds(f"{options} {arguments}", train), None),
            partial(fit, tag, X, y, algorithm=settings[0], epochs=settings[1]),
        )
        score = accuracy(y_test, model.predict(X_test))
        rows.append([title, f"{theirs:.2f} s", peer_accuracy(), f"{ours:.2f} s", score, f"{theirs / ours:.1f}x"])
    table("Training", ["README's tagger", "Vowpal Wabbit", "UPOS", "l2s", "UPOS", "Ratio"], rows)

    model.save(f"{folder}/tag.l2s")
    l2s.Model(l2s.tasks.pos, progress=False).fit(X, y).save(f"{folder}/pos.l2s")
    X_other, y_other = tagged("gum-coref", "train")
    vw.write(other := f"{folder}/other.vw", X_other, y_other, labels)
    rows = []
    for title, path, sentences, warm_up in [
        ("test, from cold", test, X_test, []),
        ("test, after tagging train", test, X_test, X),
        ("gum-coref, from cold", other, X_other, []),
    ]:
        times = race(
            lambda path=path: (vw.seconds(f"-t -i {folder}/vw.model -p {folder}/out", path), None),
            partial(predict, tag, f"{folder}/tag.l2s", sentences, warm_up),
            partial(predict, l2s.tasks.pos, f"{folder}/pos.l2s", sentences, warm_up),
        )
        theirs, count = times[0][0], tokens(sentences)
        ours = [f"{rate(count, seconds)}, {theirs / seconds:.1f}x" for seconds, _ in times[1:]]
        rows.append([title, rate(count, theirs), *ours])
    table("Prediction", ["Text", "Vowpal Wabbit", "README's tagger", "`l2s.tasks.pos`"], rows)


def against_python():
    X, y = (each[::40] for each in tagged("ud-ewt", "train"))
    labels = sorted({label for tags in y for label in tags})
    (theirs, _), (ours, _) = race(
        lambda: (vw.python_seconds(X, y, labels), None),
        partial(fit, replace(tag, markov_order=None), X, y, algorithm="aggrevate", epochs=1),
    )
    row = [rate(tokens(X), theirs), rate(tokens(X), ours), f"{theirs / ours:.0f}x"]
    table(
        "Reference roll-outs with no promise, every 40th sentence",
        ["Vowpal Wabbit, Python", "l2s", "Ratio"],
        [row],
    )


def by_length():
    words, tags = ([token for each in side for token in each][:60_000] for side in tagged("ud-ewt", "train"))
    rows = []
    for rollout in ("reference", "learned"):
        cuts = [[[side[i : i + n] for i in range(0, len(side), n)] for side in (words, tags)] for n in (30, 100, 300)]
        times = race(*(partial(fit, tag, *cut, algorithm=l2s.LOLS(rollout=rollout), epochs=1) for cut in cuts))
        rows.append([rollout, *(f"{1e6 * seconds / len(words):.1f} µs" for seconds, _ in times)])
    table("Time per token of one epoch", ["Roll-outs", "30 tokens", "100 tokens", "300 tokens"], rows)


def command_line(folder):
    rows = []
    for column in ("upos", "xpos"):
        train = corpus("ud-ewt", "train")
        seconds, peak = command("train", "pos", train, "--column", column, "--no-segmenter", "-o", f"{folder}/cli.l2s")
        score = l2s.load(f"{folder}/cli.l2s").evaluate(*tagged("ud-ewt", "test", column))["accuracy"]
        rows.append([column.upper(), f"{100 * score:.2f}", f"{seconds:.1f} s", f"{peak:.0f} MB"])
    table("`l2s train pos --no-segmenter`", ["Column", "Test accuracy", "Whole process", "Peak memory"], rows)
    script = "import time; start = time.perf_counter(); import l2s; print(time.perf_counter() - start)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))
    print(f"\n`import l2s` takes {seconds:.2f} s.")


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        against_cpp(folder)
        against_python()
        by_length()
        command_line(folder)
