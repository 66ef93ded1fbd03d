"""The command line against Vowpal Wabbit's, latency, many actions and long input: python benchmarks/extremes.py"""

import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import vw
from common import command, corpus, describe_machine, example, race, table, tagged, timed, tokens, treebank, trees

import l2s
from l2s.formats import conllu


def file_to_file(folder):
    """Both train on ud-ewt, and tag other text."""
    X, y = tagged("ud-ewt", "train")
    labels = sorted({tag for tags in y for tag in tags})
    vw.write(f"{folder}/train.vw", X, y, labels)
    vw.run(f"{vw.sequence_task(labels)} --search_rollout none -d {folder}/train.vw -f {folder}/vw.model")
    command("train", "pos", corpus("ud-ewt", "train"), "-o", f"{folder}/pos.l2s")
    for splits in (["test"], ["train", "dev", "test"], ["train", "dev", "test"] * 6):
        sentences = [each for split in splits for each in treebank("gum-coref", split)]
        X, y = [each.words for each in sentences], [each.labels("upos") for each in sentences]
        conllu.write(f"{folder}/in.conllu", [conllu.Sentence.from_words(words) for words in X])
        vw.write(f"{folder}/in.vw", X, y, labels)
        (theirs, _), (ours, _) = race(
            lambda: (vw.run(f"-t -i {folder}/vw.model -d {folder}/in.vw -p {folder}/out"), None),
            partial(command, "predict", f"{folder}/pos.l2s", f"{folder}/in.conllu", "-o", f"{folder}/out"),
        )
        yield [f"{tokens(X):,}", f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}x"]


def latency(folder):
    command("train", "parse", corpus("ud-ewt", "train"), "-o", f"{folder}/parse.l2s")
    sentences = tagged("gum-coref", "test")[0]
    for task in ("pos", "parse"):
        path = Path(folder, f"{task}.l2s")
        [(loading, model)] = race(
            lambda path=path: timed(lambda: (model := l2s.load(path), model.predict([["Hi"]]))[0])
        )
        passes = [timed(lambda model=model: [model.predict([words]) for words in sentences])[0] for _ in range(2)]
        cells = [f"{1e6 * seconds / len(sentences):.0f} µs" for seconds in passes]
        yield [f"`{task}`", f"{path.stat().st_size / 1e6:.0f} MB", f"{loading:.3f} s", *cells]


def many_actions(folder):
    """Tags joined with morphology and relations, with the rarest merged to leave 1,000."""
    sentences = treebank("ud-ewt", "train")
    y = [list(map("/".join, zip(*map(each.column, ("upos", "feats", "deprel")), strict=True))) for each in sentences]
    kept = dict(Counter(tag for tags in y for tag in tags).most_common(999))
    for sentence, tags in zip(sentences, y, strict=True):
        sentence.fill("xpos", [tag if tag in kept else "other" for tag in tags])
    conllu.write(f"{folder}/many.conllu", sentences)
    own = f"{example('tagger').__file__}:tag"
    for title, task, options in [("`pos`", "pos", []), ("README's tagger", own, [])]:
        arguments = (
            task,
            f"{folder}/many.conllu",
            "--column",
            "xpos",
            "--no-segmenter",
            *options,
            "-o",
            f"{folder}/many.l2s",
        )
        seconds, megabytes = command("train", *arguments)
        yield [title, f"{len(kept) + 1:,}", f"{seconds:.0f} s", f"{megabytes:.0f} MB"]


def joined(X, y, size):
    """Sentences of at least `size` words. Each further tree hangs from the first one's root."""
    words, arcs = [], []
    for more_words, more_arcs in zip(X, y, strict=True):
        root = next((i for i, arc in enumerate(arcs, 1) if not arc[0]), 0)
        arcs += [(head + len(words) if head else root, *rest) for head, *rest in more_arcs]
        words += more_words
        if len(words) >= size:
            yield words, arcs
            words, arcs = [], []


def long_sentences():
    X, y = (each[:650] for each in trees("gum-coref", "train"))
    tag = example("tagger").tag
    tasks = {
        "`pos`": l2s.tasks.pos,
        "README's tagger": tag,
        "the same with no promise": replace(tag, markov_order=None),
        "`parse`": l2s.tasks.parse,
    }
    for title, task in tasks.items():
        row = [title]
        for size in (12, 124, 1238):
            items, labels = map(list, zip(*joined(X, y, size), strict=True))
            labels = labels if task is l2s.tasks.parse else [[arc[2] for arc in arcs] for arcs in labels]
            model = l2s.Model(task, epochs=1)
            calls = partial(model.fit, items, labels), partial(model.predict, items), partial(model.predict, items, 4)
            row.append(", ".join(f"{1e6 * timed(call)[0] / tokens(items):.1f}" for call in calls))
        yield row


def vocabulary():
    """Every word is new, as it may seem in a long-running server."""
    model = l2s.Model(l2s.tasks.pos).fit(*tagged("ud-ewt", "dev"))
    done = 0
    for total in (10**5, 10**6, 10**7):
        batches = ([[f"w{i + j}" for j in range(20)]] for i in range(done, total, 20))
        seconds = timed(lambda batches=batches: all(map(model.predict, batches)))[0]
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * 4096
        yield [f"{total:,}", f"{1e6 * seconds / (total - done):.1f} µs", f"{resident / 1e6:.0f} MB"]
        done = total


if __name__ == "__main__":
    describe_machine()
    table("New words", ["Words so far", "Per word", "Memory"], vocabulary())
    table("µs per token: one epoch, predict, beam 4", ["Task", "12 or more", "124", "1,238"], long_sentences())
    with tempfile.TemporaryDirectory() as folder:
        table("File to file", ["Tokens", "Vowpal Wabbit", "`l2s predict`", "Ratio"], file_to_file(folder))
        table("Latency", ["Model", "File", "Loading", "A sentence, from cold", "Warm"], latency(folder))
        table("Many actions", ["Task", "Actions", "`l2s train`", "Peak memory"], many_actions(folder))
