"""Every algorithm on two tasks, and the cost of a beam. L2S_DATA must name the corpora's folder."""

import os
from dataclasses import replace
from functools import partial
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
    names = ["exactimitation", "dagger", "aggrevate", "searn", "lols", "earlyupdate", "maxviolation", "laso"]
    names += ["structuredperceptron", "structuredsvm", "crf"]
    rows = [[name, *measure(replace(tag, history=1), name, *words), *measure(spell, name, *letters)] for name in names]
    for algorithm in ("dagger", l2s.MaxViolation(beam=16)):
        title = "dagger" if algorithm == "dagger" else "maxviolation, beam 16"
        rows.append([f"{title}, `history=3`", "", "", "", *measure(replace(spell, history=3), algorithm, *letters)])
    header = ["Algorithm", "UPOS", "Training", "Prediction", "Letters", "Training", "Prediction"]
    table("A quarter of ud-ewt, and ocr-letters from raw pixels", header, rows)


def beams():
    words = [word for sentence in tagged("ud-ewt", "dev")[0] for word in sentence][:24_000]
    rows = []
    for markov, length, count in [
        (True, 30, 24_000),
        (True, 300, 24_000),
        (True, 3000, 24_000),
        (False, 30, 6000),
        (False, 300, 6000),
    ]:
        model = l2s.Model(replace(tag, markov=markov), "dagger", progress=False).fit(*tagged("ud-ewt", "train"))
        X = [words[i : i + length] for i in range(0, count, length)]
        times = [
            seconds for seconds, _ in race(*[partial(timed, partial(model.predict, X, k)) for k in (1, 2, 4, 8, 16)])
        ]
        rows.append(["`markov=True`" if markov else "none", length, f"{1e6 * times[0] / count:.1f} µs"])
        rows[-1] += [f"{seconds / times[0]:.0f}x" for seconds in times[1:]]
    header = ["Promise", "Tokens", "Greedy, per token", "Beam 2", "Beam 4", "Beam 8", "Beam 16"]
    table("The cost of a beam on the README's tagger", header, rows)


if __name__ == "__main__":
    describe_machine()
    beams()
    algorithms()
