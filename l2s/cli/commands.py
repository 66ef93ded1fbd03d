"""The commands and their options."""

import json
from collections.abc import Callable
from typing import Any

import click

import l2s
from l2s import modelfile
from l2s.algorithms import ALGORITHMS, as_algorithm
from l2s.cli import corpus, demo, report, tasks
from l2s.cli.adapters import as_tags
from l2s.cli.layout import Layout, given
from l2s.cli.routes import FORMATS, Router, task_for
from l2s.decoding.decoder import Width, require_width
from l2s.formats.streams import writing
from l2s.items import paired
from l2s.streaming import derived
from l2s.tracing import picture, table

model_argument = click.argument("model_path", metavar="MODEL")
task_option = click.option("--task", metavar="FILE.py:FUNCTION", help="The task of a model of your own.")
tag_column_option = click.option(
    "--tag-column", type=click.IntRange(1), metavar="N", help="The tags' column in a column file.  [default: last]"
)
beam_option = click.option(
    "--beam",
    metavar="K|exact",
    callback=lambda context, option, text: int(text) if text and text.isdecimal() else text,
    help="Search with a beam of K. With no --algorithm, `train` also trains for it.",
)
jobs_option = click.option("--jobs", type=int, default=1, metavar="N", help="Worker processes; -1 is one per core.")
encoder_option = click.option(
    "--encoder", metavar="NAME", help="A Hugging Face model or its folder, whose vectors join the features."
)
FILE_OPTIONS = [
    click.option("--format", type=click.Choice(FORMATS), help="By default the file's name decides."),
    click.option("--encoding", help="The encoding of the text files.  [default: UTF-8]"),
    click.option("--column", type=click.Choice(["upos", "xpos"]), help="A tagger's column in CoNLL-U."),
    click.option("--word-column", type=click.IntRange(1), metavar="N", help="The words' column in a column file."),
    click.option("--gold-tags", is_flag=True, help="The parser reads the file's tags, and has no tagger."),
]


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(FILE_OPTIONS):
        command = option(command)
    return command


@click.group()
@click.version_option(package_name="learning-to-search")
def commands() -> None:
    """Learning to search: train a structured predictor, run it and score it."""


@commands.command("demo")
def show_demo() -> None:
    """Train on a small built-in sample, and show tags, entities and a tree."""
    for line in demo.lines():
        print(line, flush=True)


@commands.command()
@click.argument("task")
@click.argument("train_path", metavar="TRAIN")
@click.option("--dev", metavar="DEV", help="Score this file after each epoch, and keep the best epoch.")
@click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the model.")
@click.option("--algorithm", help=f"One of {', '.join(ALGORITHMS)}.")
@click.option("--epochs", type=int, help="Passes over the training data.")
@click.option("--seed", type=int, default=0)
@click.option("--checkpoint", metavar="FILE", help="Write this after each epoch. The same command goes on from it.")
@jobs_option
@beam_option
@encoder_option
@file_options
@tag_column_option
def train(
    task: str,
    train_path: str,
    dev: str | None,
    output: str,
    algorithm: str | None,
    epochs: int | None,
    seed: int,
    checkpoint: str | None,
    jobs: int,
    beam: Width | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Train TASK on the file TRAIN. TASK is pos, ner, parse, relations, sequence, classify or FILE.py:FUNCTION."""
    chosen = task_for(tasks.named(task), train_path, options["format"])
    model = l2s.Model(chosen, algorithm, epochs, seed, jobs, progress=True, beam=beam, encoder=options["encoder"])
    modelfile.require_place(output)
    adapter = Router(model.task, Layout(), given(options)).for_labelled(train_path)
    if not model.task.bundled and model.task.prepare is None and not adapter.ready_made:
        raise l2s.L2SError(f"{task} would never see the tags; give it a `prepare(words, tags)`")
    X, y = corpus.labelled(adapter, train_path, encoding)
    router = Router(model.task, adapter.found(), given(options))
    model.notes.update(adapter.found().notes())
    if algorithm is None and beam in (None, 1):
        model.algorithm = as_algorithm(adapter.algorithm() or model.algorithm)
    held_out = None if dev is None else corpus.labelled(router.for_labelled(dev), dev, encoding)
    model.fit(*adapter.for_training(X, y), held_out, checkpoint=checkpoint)
    if not model.task.bundled:
        _own_tags(model, next(iter(X)))
    model.save(output)


@commands.command()
@model_argument
@click.argument("input_path", metavar="INPUT")
@click.option("-o", "--output", default="-", help="Where to write.  [default: standard output]")
@task_option
@jobs_option
@beam_option
@encoder_option
@file_options
def predict(
    model_path: str, input_path: str, output: str, task: str | None, encoding: str | None, **options: Any
) -> None:
    """Write INPUT back with MODEL's predictions filled in. INPUT may be -."""
    model, router = _load(model_path, task, options.pop("beam"), options)
    adapter, model.n_jobs = router.for_input(input_path, encoding), options["jobs"]
    with writing(output, encoding) as stream:
        stream.writelines(corpus.annotated(model, adapter, input_path, encoding))


@commands.command()
@model_argument
@click.argument("gold")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@task_option
@beam_option
@encoder_option
@file_options
@tag_column_option
def evaluate(model_path: str, gold: str, as_json: bool, task: str | None, encoding: str | None, **options: Any) -> None:
    """Score MODEL on the labelled file GOLD."""
    model, router = _load(model_path, task, options.pop("beam"), options)
    known = set(model.actions()) if model.task is l2s.tasks.pos else None
    X, y = corpus.labelled(router.for_labelled(gold), gold, encoding, known)
    scores = model.evaluate(X, y)
    if not model.task.bundled:
        tagged = derived(X, lambda: ((tags, _own_tags(model, words)) for words, tags in paired(X, y)))
        scores = l2s.metrics.tag_scores(*tagged) | scores
    print(json.dumps(scores) if as_json else report.scores_text(scores))


@commands.command()
@model_argument
@click.argument("input_path", metavar="INPUT")
@click.option("-o", "--output", default="-", help="A name that ends in .html gets a page, and any other a text table.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many sentences to show.")
@task_option
@encoder_option
@file_options
@tag_column_option
def explain(
    model_path: str, input_path: str, output: str, limit: int, task: str | None, encoding: str | None, **options: Any
) -> None:
    """Show why MODEL decides as it does on the first sentences of INPUT, and what each choice costs."""
    model, router = _load(model_path, task, None, options)
    traces = corpus.traced(model, router.for_input(input_path, encoding), input_path, encoding, limit)
    with writing(output) as stream:
        if output.lower().endswith((".html", ".htm")):
            stream.write(picture.page([(title, trace.steps) for title, trace in traces]))
        else:
            stream.writelines(f"{table.printable(title)}\n\n{trace}\n\n" for title, trace in traces)


def _load(path: str, task: str | None, beam: Width | None, options: dict[str, Any]) -> tuple[l2s.Model, Router]:
    model = l2s.load(path, None if task is None else tasks.named(task), encoder=options["encoder"])
    if beam is not None:
        require_width(beam)
        model.beam = beam
    layout = Layout.of(model)
    if options["gold_tags"] and not layout.gold_tags:
        raise l2s.L2SError(f"--gold-tags does not apply: {path} is not a parser that was trained with it")
    return model, Router(model.task, layout, given(options))


def _own_tags(model: l2s.Model, words: Any) -> Any:
    return as_tags(model.predict([words])[0], words)
