"""The commands and their options."""

import json
import os
from typing import Any

import click

import l2s
from l2s.algorithms import ALGORITHMS
from l2s.cli import corpus, report
from l2s.formats import conllu

encoding_option = click.option("--encoding", help="The encoding of the text files.  [default: UTF-8]")
model_argument = click.argument("model_path", metavar="MODEL")


@click.group()
@click.version_option(package_name="learning-to-search")
def commands() -> None:
    """Learning to search: train a structured predictor, run it and score it."""


@commands.command()
def demo() -> None:
    """Train a tagger on a small built-in sample, score it and show its work."""
    X, y = corpus.labelled(l2s.datasets.sample("train"), None, "upos")
    test = corpus.labelled(l2s.datasets.sample("test"), None, "upos")
    model = l2s.Model(l2s.tasks.pos, progress=False).fit(X, y)
    print(f"Trained on {len(X)} model-labelled sentences; accuracy {model.evaluate(*test)['accuracy']:.3f}.\n")
    for words, tags in zip(test[0][:3], model.predict(test[0][:3]), strict=True):
        print(" ".join(f"{word}/{tag}" for word, tag in zip(words, tags, strict=True)))


@commands.command()
@click.argument("task", type=click.Choice(["pos"]), metavar="TASK")
@click.argument("train_path", metavar="TRAIN")
@click.option("--dev", metavar="DEV", help="Score this file after each epoch, and keep the best epoch.")
@click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the model.")
@click.option("--algorithm", help=f"One of {', '.join(ALGORITHMS)}.")
@click.option("--epochs", type=int, help="Passes over the training data.")
@click.option("--seed", type=int, default=0)
@click.option("--column", type=click.Choice(["upos", "xpos"]), default="upos", help="The tags to learn.")
@encoding_option
def train(
    task: str,
    train_path: str,
    dev: str | None,
    output: str,
    column: str,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Train TASK on the file TRAIN."""
    model = l2s.Model(l2s.tasks.BUNDLED[task], progress=True, **settings)
    if not os.path.isdir(os.path.dirname(output) or ".") or os.path.isdir(output):
        raise l2s.L2SError(f"cannot save the model as {output}: name a file in a folder that exists")
    model.notes["column"] = column
    X, y = corpus.labelled(train_path, encoding, column)
    model.fit(X, y, dev=None if dev is None else corpus.labelled(dev, encoding, column)).save(output)


@commands.command()
@model_argument
@click.argument("input_path", metavar="INPUT")
@click.option("-o", "--output", default="-", help="Where to write.  [default: standard output]")
@encoding_option
def predict(model_path: str, input_path: str, output: str, encoding: str | None) -> None:
    """Write INPUT back with MODEL's predictions filled in. INPUT may be -."""
    model = l2s.load(model_path)
    conllu.write(output, corpus.annotated(model, conllu.read(input_path, encoding)), encoding)


@commands.command()
@model_argument
@click.argument("gold")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@encoding_option
def evaluate(model_path: str, gold: str, as_json: bool, encoding: str | None) -> None:
    """Score MODEL on the labelled file GOLD."""
    model = l2s.load(model_path)
    scores = model.evaluate(*corpus.labelled(gold, encoding, model.notes.get("column", "upos")))
    print(json.dumps(scores) if as_json else report.scores_text(scores))
