"""Named entities, side by side with CRFsuite. L2S_DATA must name the corpora's folder."""

import tempfile
from functools import partial
from statistics import mean

import crfsuite
from common import describe_machine, entities, race, rate, table, timed, tokens

import l2s

SETTINGS = {"l2s, default": {}, "l2s, CRF and exact decoding": {"beam": "exact"}}


def fit(path, X, y, settings):
    seconds, model = timed(lambda: l2s.Model(l2s.tasks.ner, progress=False, **settings).fit(X, y))
    return seconds, model.save(path)


def predict(path, X):
    model = l2s.load(path)
    return timed(lambda: model.predict(X))


def compare(name, folder):
    train, (X, y) = entities(name, "train"), entities(name, "test")
    ours = {f"{folder}/{i}": settings for i, settings in enumerate(SETTINGS.values())}
    fits = [partial(fit, path, *train, settings) for path, settings in ours.items()]
    training = race(partial(crfsuite.train, f"{folder}/crf", *train), *fits, repeats=1)
    tagging = race(partial(crfsuite.predict, f"{folder}/crf", X), *[partial(predict, path, X) for path in ours])
    rows = []
    for title, (trained, _), (tagged, tags) in zip(["CRFsuite", *SETTINGS], training, tagging, strict=True):
        f1 = f"{100 * l2s.metrics.span_scores(y, tags)['f1']:.1f}"
        ratios = training[0][0] / trained, tagging[0][0] / tagged
        rows.append([title, f1, f"{trained:.1f} s, {ratios[0]:.1f}x", f"{rate(tokens(X), tagged)}, {ratios[1]:.1f}x"])
    table(name, ["Tagger", "F1", "Training", "Tagging"], rows)


def against_the_tagger():
    rows = []
    for name in "conll2002-es", "ncbi-disease", "masakha-yor", "ritter", "wnut17":
        if name == "ritter":
            whole = entities(name, "all")
            train, (X, y) = [side[:1800] for side in whole], [side[1800:] for side in whole]
        else:
            train, (X, y) = entities(name, "train"), entities(name, "test")
        row = [name]
        for task in l2s.tasks.pos, l2s.tasks.ner:
            models = [l2s.Model(task, seed=seed, progress=False).fit(*train) for seed in range(3)]
            row.append(f"{100 * mean(l2s.metrics.span_scores(y, each.predict(X))['f1'] for each in models):.1f}")
        rows.append([*row, f"{models[0].setup['false_alarm']:.2f}"])
    table("F1, the mean of 3 seeds", ["Corpus", "`pos`", "`ner`", "Price of a false alarm"], rows)


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        compare("conll2002-es", folder)
        compare("wnut17", folder)
    against_the_tagger()
