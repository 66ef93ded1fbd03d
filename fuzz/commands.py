"""The formats that have their own way through `l2s predict`: read for training, and predicted on into every target."""

import json
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from l2s import L2SError, Model, tasks
from l2s.cli import corpus, json_texts
from l2s.cli.output import Output
from l2s.cli.routes import Router
from l2s.cli.writers import TARGETS as FORMS
from l2s.formats import records
from l2s.formats.adapters.layout import Layout
from l2s.formats.streams import Source


@cache
def models() -> list[Model]:
    """An entity tagger on Unicode's boundaries, and a parser with a segmenter."""
    X, text = [["Ann", "'s", "de", "el", "."]] * 9, "Ann's del."
    ner = Model(tasks.ner, epochs=1).fit(X, [["B-PER", "I-PER", "O", "O", "O"]] * 9)
    parser = Model(tasks.parse, epochs=1).fit(X, [[(0, "root", "X"), *[(1, "dep", "Y")] * 4]] * 9)
    parser.segmenter = Model(tasks.segment).fit([text] * 9, [[[(0, 5, X[0][:2]), (6, 9, X[0][2:4]), (9, 10)]]] * 9)
    ner.notes["crosses_sentences"] = True
    return [ner, parser]


def exercise(format: str, path: Path, data: bytes) -> None:
    path.write_bytes(data)
    for task in tasks.ner, tasks.pos, tasks.parse, tasks.segment:
        with suppress(L2SError):
            adapter = Router(task, Layout(), {"format": format}).for_training(source := Source(path))
            _, y, first = corpus.labelled(adapter, source)
            adapter.review_training(first, y)
    if format == "json":
        with suppress(L2SError):
            json_texts.span_scores(models()[0], [list(records.read(path))], "")
    for model in models():
        for given in {"format": format}, {}:
            with suppress(L2SError):
                form = [None, *FORMS][len(data) % (len(FORMS) + 1)]
                Output(model, Router(model.task, Layout(), given), f"{path}.out", form, None, False).write([str(path)])


def target(format: str, *seeds: str | bytes) -> tuple[Any, list[bytes]]:
    return partial(exercise, format), [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds]


def docbin() -> list[bytes]:
    """None without spaCy, whose absence the reader then reports."""
    with suppress(ImportError):
        from spacy.tokens import Doc, DocBin
        from spacy.vocab import Vocab

        doc = Doc(Vocab(), ["Ann", "\n", "ran"], heads=[2, 2, 2], deps=["a", "b", "ROOT"], ents=["B-PER", "O", None])
        return [DocBin(docs=[doc]).to_bytes()]
    return []


STUDIO = {"value": {"start": 3, "end": 6, "text": "Ann", "labels": ["PER"]}}
TARGETS = {
    "prose": target("prose", "Dr. Ann's\r\nleft del.\n\n e\u0301 😀\u200d😀 我们。\u2029<b>", "a\tb\n"),
    "lines": target("lines", "Ann left. Bo\n\nleft\n"),
    "json": target(
        "json",
        '{"text": "J. Ann left", "label": [[0, 6, "PER"]]}\n["Ann\\ud83d", {"entities": [[0, 2, 1]]}]\n',
        json.dumps([{"data": {"text": "😀 Ann"}, "annotations": [{"result": [STUDIO]}]}], indent=1),
        '{"text": "Ann", "spans": [{"start_offset": 0, "end_offset": 3, "label": "A"}], "answer": "accept"}',
        '{"tokens": ["Ann", " "], "ner_tags": ["B-PER", null], "pos_tags": [1, -1], "text": "Ann "}\n',
    ),
    "csv": target(
        "csv",
        'title\nSentence #,Word,POS,Tag\nSentence: 1,Ann,NNP,B-per\n,"""",X,O\n\n2,",",X,O\n',
        'word\ttag\n"\tO\n',
    ),
    "slashed": target("slashed", "Ann/B-PER and/or/O\n\n./O\n"),
    "spacy": target("spacy", *docbin()),
    "treebank": target(
        "conllu",
        "# newpar\n# text = del.\n1-2\tdel"
        + "\t_" * 7
        + "\tSpaceAfter=No\n"
        + "".join(f"{i}\t{word}\t_\tX\t_\t_\t{i - 1}\tdep\t_\t_\n" for i, word in enumerate(["de", "el", "."], 1)),
    ),
}
