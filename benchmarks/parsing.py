"""Dependency parsing, side by side with UDPipe and spaCy. L2S_DATA must name the corpora's folder."""

import os
import tempfile
from functools import partial

import parsers
from common import command, corpus, describe_machine, race, rate, table, timed, tokens, treebank

import l2s
from l2s.structures import trees

# Each setting's options, and the peer to time it against.
SETTINGS = {
    "gold tags": (["--gold-tags"], "UDPipe, greedy"),
    "tokens alone": ([], "spaCy"),
    "gold tags, beam 8": (["--gold-tags", "--beam", "8"], "UDPipe, beam 5"),
}


def read(sentences, gold_tags):
    X = [
        list(zip(s.words, s.column("upos"), s.column("xpos"), strict=True)) if gold_tags else s.words for s in sentences
    ]
    return X, [list(zip(map(int, s.column("head")), s.column("deprel"), strict=True)) for s in sentences]


def predict(path, X):
    model = l2s.load(path)
    return timed(lambda: model.predict(X))


def percent(gold, predicted):
    scores = l2s.metrics.attachment_scores(gold, predicted)
    return f"{100 * scores['uas']:.2f} / {100 * scores['las']:.2f}"


def english(folder):
    brief, test, path = treebank("ud-ewt", "train")[::8], treebank("ud-ewt", "test"), f"{folder}/model"
    udpipe = parsers.train_udpipe(f"{folder}/udpipe", brief)
    peers = {
        "UDPipe, greedy": partial(parsers.time_udpipe, udpipe, test, 1),
        "UDPipe, beam 5": partial(parsers.time_udpipe, udpipe, test, 5),
        "spaCy": partial(parsers.time_spacy, parsers.train_spacy(brief), test),
    }
    rows = []
    for title, (options, peer) in SETTINGS.items():
        seconds, peak = command("train", "parse", corpus("ud-ewt", "train"), *options, "-o", path)
        X, y = read(test, "--gold-tags" in options)
        (theirs, _), (ours, parsed) = race(peers[peer], partial(predict, path, X))
        rows.append(
            [title, percent(y, parsed), f"{seconds:.0f} s, {peak:.0f} MB", f"{os.path.getsize(path) / 1e6:.0f} MB"]
        )
        rows[-1] += [rate(tokens(X), ours), f"{peer}: {rate(tokens(X), theirs)}", f"{theirs / ours:.1f}x"]
    table("ud-ewt", ["Input", "UAS / LAS", "Training", "Model", "Parsing", "Peer", "Ratio"], rows)
    words, model = [word for sentence in X for word in sentence][:12_000], l2s.load(path)
    cuts = [[words[i : i + size] for i in range(0, len(words), size)] for size in (400, 4000)]
    times = race(*(partial(timed, partial(model.predict, cut)) for cut in cuts))
    row = [f"{1e6 * seconds / len(words):.0f} µs" for seconds, _ in times]
    table("The beam's time per token", ["400 words", "4,000 words"], [row])


def hungarian():
    (X, y), (X_test, y_test) = (read(treebank("ud-small", split), True) for split in ("train", "test"))
    lifted = [trees.lifted([head for head, _ in tree]) for tree in y]
    flat = [[(head, arc[1]) for head, arc in zip(*pair, strict=True)] for pair in zip(lifted, y, strict=True)]
    rows = []
    for title, gold in [("projective", flat), ("with crossing arcs", y)]:
        models = [l2s.Model(l2s.tasks.parse, seed=seed, progress=False).fit(X, gold) for seed in range(5)]
        rows.append([title, percent(y_test * 5, [tree for model in models for tree in model.predict(X_test)])])
    table("ud-small, gold tags, mean of 5 seeds", ["Parser", "UAS / LAS"], rows)


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        english(folder)
    hungarian()
