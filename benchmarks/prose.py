"""From raw text: the official scores, speed beside spaCy, and offsets. python benchmarks/prose.py [SPLIT]"""

import json
import re
import subprocess
import sys
import tempfile
from functools import partial
from itertools import accumulate
from pathlib import Path

import parsers
import spacy
from common import command, corpus, describe_machine, entities, race, rate, table, timed, treebank
from udtools import udeval

import l2s
from l2s.formats import columns, conllu
from l2s.structures.spans import spans

SPLIT = sys.argv[1] if sys.argv[1:] else "test"


def paragraphs(name, split):
    """A treebank's text. It breaks only where a comment says that a paragraph or a document begins."""
    found = []
    for lines in map(str, treebank(name, split)):
        if not found or re.search(r"^# new(par|doc)", lines, re.MULTILINE):
            found.append([])
        found[-1].append(re.search(r"^# text = (.*)", lines, re.MULTILINE)[1])
    return list(map(" ".join, found))


def official(gold, predicted):
    scores = udeval.evaluate(udeval.load_conllu_file(gold), udeval.load_conllu_file(predicted))
    return {name: f"{100 * score.f1:.2f}" for name, score in scores.items()}


def accuracy(folder):
    for name in ("ud-ewt", "ud-small", "gum-coref"):
        model, gold, text, out = (f"{folder}/{each}" for each in (f"{name}.l2s", "gold.conllu", "in.txt", "out.conllu"))
        command("train", "parse", corpus(name, "train"), "-o", model)
        conllu.write(gold, treebank(name, SPLIT))
        Path(text).write_text("\n\n".join(paragraphs(name, SPLIT)))
        command("predict", model, text, "-o", out)
        scores = official(gold, out)
        command("predict", model, gold, "-o", out)
        yield [name, *map(scores.get, ("Tokens", "Words", "Sentences", "LAS")), official(gold, out)["LAS"]]


def speed(folder):
    """Each model is fresh, with nothing in its caches, and neither was trained on this text."""
    texts, path = paragraphs("gum-coref", "train"), f"{folder}/ud-ewt.l2s"
    count = sum(len(each.words) for each in treebank("gum-coref", "train"))
    parsers.train_spacy(treebank("ud-ewt", "train")[::8]).to_disk(f"{folder}/spacy")

    def rules():
        nlp = spacy.blank("en")
        nlp.add_pipe("sentencizer")
        return nlp

    def theirs(make):
        return timed(partial(lambda nlp: list(nlp.pipe(texts)), make()))

    def ours(pick):
        return timed(partial(pick(l2s.load(path)).annotate, texts))

    for title, make, pick in [
        ("Sentences and tokens", rules, lambda model: model.segmenter),
        ("Trees", partial(spacy.load, f"{folder}/spacy"), lambda model: model),
    ]:
        (peer, _), (own, _) = race(partial(theirs, make), partial(ours, pick))
        yield [title, rate(count, peer), rate(count, own), f"{peer / own:.1f}x"]


def growth(folder):
    command("train", "pos", corpus("ud-ewt", "train"), "-o", model := f"{folder}/pos.l2s")
    texts = paragraphs("gum-coref", "train")
    for title, separator in [("Paragraphs", "\n\n"), ("One line", " ")]:
        text, row = separator.join(texts) + separator, [title]
        for megabytes in (1, 10, 100):
            size = megabytes * 10**6
            Path(folder, "in.txt").write_text((text * (size // len(text) + 1))[:size])
            row.append(
                "{:.1f} s, {:.0f} MB".format(*command("predict", model, f"{folder}/in.txt", "-o", f"{folder}/out"))
            )
        yield row


def as_record(words, tags):
    text, starts = " ".join(words), [0, *accumulate(len(word) + 1 for word in words)]
    return {"text": text, "entities": [[starts[first], starts[stop] - 1, kind] for first, stop, kind in spans(tags)]}


def offsets(folder):
    """The JSON has no tokens, so its model makes its own and is scored by characters."""
    for name in ("conll2002-es", "ncbi-disease", "wnut17"):
        row = [name]
        for split in ("train", SPLIT):
            X, y = entities(name, split)
            Path(folder, f"{split}.jsonl").write_text(
                "".join(json.dumps(each) + "\n" for each in map(as_record, X, y, strict=True))
            )
            sentences = list(map(columns.Sentence.from_words, X))
            for sentence, tags in zip(sentences, y, strict=True):
                sentence.append(tags)
            columns.write(f"{folder}/{split}.conll", sentences)
        for suffix in ("conll", "jsonl"):
            scores = []
            for seed in "012":
                command("train", "ner", f"{folder}/train.{suffix}", "--seed", seed, "-o", f"{folder}/ner.l2s")
                arguments = sys.executable, "-m", "l2s", "evaluate", f"{folder}/ner.l2s", f"{folder}/{SPLIT}.{suffix}"
                scores.append(json.loads(subprocess.check_output([*arguments, "--json"]))["f1"])
            row.append(f"{100 * sum(scores) / len(scores):.2f}")
        yield row


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        table("`parse`", ["Treebank", "Tokens", "Words", "Sentences", "LAS", "LAS from gold words"], accuracy(folder))
        table("`annotate`", ["", "spaCy", "l2s", "Ratio"], speed(folder))
        table("`l2s predict` with `pos`", ["Text", "1 MB", "10 MB", "100 MB"], growth(folder))
        table("`ner`, F1, mean of 3 seeds", ["Corpus", "Columns", "JSON Lines with offsets"], offsets(folder))
