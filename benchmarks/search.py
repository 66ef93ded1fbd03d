"""Every algorithm on two tasks, and the cost of roll-outs and searches. L2S_DATA must name the corpora's folder."""

import os
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from common import describe_machine, example, race, rate, table, tagged, timed, tokens

import l2s

ocr, tag = example("ocr"), example("tagger").tag


def pixels(images, letters):
    return [l2s.Example(image.ravel(), letters and letters[i]) for i, image in enumerate(images)]


def handwriting():
    """Folds 1 to 9, and fold 0."""
    words = list(zip(*ocr.read(Path(os.environ["L2S_DATA"], "ocr-letters", "letter.data.gz")), strict=True))
    return [list(zip(*[word[:2] for word in words if (word[2] == 0) == test], strict=True)) for test in (False, True)]


def measure(task, algorithm, train, test):
    seconds, model = timed(lambda: l2s.Model(task, algorithm, progress=False).fit(*train))
    decoding, outputs = timed(lambda: model.predict(test[0]))
    accuracy = l2s.metrics.tag_scores(test[1], outputs)["accuracy"]
    return f"{100 * accuracy:.1f}", f"{seconds:.0f} s", rate(tokens(test[0]), decoding)


def algorithms():
    letters, spell = handwriting(), replace(ocr.spell, prepare=pixels, history=1)
    words = [side[::4] for side in tagged("ud-ewt", "train")], tagged("ud-ewt", "test")
    names = ["auto", "exactimitation", "dagger", "aggrevate", "searn", "lols", "earlyupdate", "maxviolation", "laso"]
    names += ["beamsoftmax", "structuredperceptron", "structuredsvm", "crf"]
    rows = [[name, *measure(replace(tag, history=1), name, *words), *measure(spell, name, *letters)] for name in names]
    for algorithm in ("dagger", l2s.BeamSoftmax(beam=16)):
        title = "dagger" if algorithm == "dagger" else "beamsoftmax, beam 16"
        rows.append([f"{title}, `history=3`", "", "", "", *measure(replace(spell, history=3), algorithm, *letters)])
    header = ["Algorithm", "UPOS", "Training", "Prediction", "Letters", "Training", "Prediction"]
    table("A quarter of ud-ewt, and ocr-letters from raw pixels", header, rows)


def ratios(model, X, beams):
    """Greedy prediction's time per token, and each search's as a multiple of it."""
    times = [seconds for seconds, _ in race(*[partial(timed, partial(model.predict, X, k)) for k in (1, *beams)])]
    return [f"{1e6 * times[0] / tokens(X):.1f} µs", *(f"{seconds / times[0]:.1f}x" for seconds in times[1:])]


def searches():
    train, X = tagged("ud-ewt", "train"), tagged("ud-ewt", "test")[0]
    words, rows = [word for sentence in X for word in sentence], []
    long = [words[i : i + 3000] for i in range(0, 24_000, 3000)]
    for history, algorithm in product((2, 1), ("dagger", "beamsoftmax")):
        model = l2s.Model(replace(tag, history=history), algorithm, 5, progress=False).fit(*train)
        for title, items in ("sentences", X), ("3,000 tokens", long):
            rows.append([f"`history={history}`", algorithm, title, *ratios(model, items, (2, 8, 32, "exact"))])
    for title, promise in ("`markov=True`", {"markov": True}), ("no promise", {}):
        model = l2s.Model(replace(tag, markov_order=None, **promise), "dagger", progress=False).fit(*train)
        rows.append([title, "dagger", "sentences", *ratios(model, X, (2, 8, 32)), ""])
    header = ["Task", "Trainer", "Items", "Greedy, per token", "Beam 2", "Beam 8", "Beam 32", "Exact"]
    table("The cost of a search on the README's tagger", header, rows)
    model = l2s.Model(l2s.tasks.pos, progress=False).fit(*train)
    counts = 100, 200, 300, 1000
    times = race(*[partial(timed, partial(model.nbest, words[:20], count)) for count in counts])
    table(
        "`nbest` of `pos` on 20 words", ["n", *map(str, counts)], [["Time", *(f"{1e3 * s:.0f} ms" for s, _ in times)]]
    )


def rollouts():
    train, test = tagged("ud-ewt", "train"), tagged("ud-ewt", "test")
    settings = {
        "DAgger": (tag, "dagger"),
        "The default": (tag, None),
        "LOLS": (tag, "lols"),
        "LOLS, with `markov=True`": (replace(tag, markov_order=None, markov=True), "lols"),
    }
    fits = [partial(l2s.Model(*each, progress=False).fit, *train) for each in settings.values()]
    found = race(*[partial(timed, fit) for fit in fits], repeats=2)
    rows = [
        [title, f"{100 * model.evaluate(*test)['accuracy']:.2f}", f"{seconds:.1f} s", f"{seconds / found[0][0]:.1f}x"]
        for title, (seconds, model) in zip(settings, found, strict=True)
    ]
    table("5 epochs on the README's tagger", ["Algorithm", "UPOS", "Training", "Against DAgger"], rows)


if __name__ == "__main__":
    describe_machine()
    rollouts()
    searches()
    algorithms()
