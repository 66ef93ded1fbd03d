"""The commands and their options."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, chain, islice
from typing import Any

import click

import l2s
from l2s.algorithms import ALGORITHMS, as_algorithm
from l2s.cli import corpus, demo, failures, json_texts, paths, predictions, report, scoring, tasks
from l2s.cli.output import Output
from l2s.cli.routes import FORMATS, RAW, Router, task_for
from l2s.cli.segmenters import RawText
from l2s.cli.writers import TARGETS
from l2s.debugging import picture, table
from l2s.decoding.decoder import Width, require_width
from l2s.formats import records
from l2s.formats.adapters.layout import Layout, given
from l2s.formats.adapters.texts import Offsets
from l2s.formats.streams import Source, display_name, writing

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
threshold_option = click.option(
    "--threshold", type=click.FloatRange(0, 1), metavar="P", help="Give the entities whose score is at least P."
)
EXTRA_OPTIONS = [
    click.option("--lexicon", metavar="FILE", multiple=True, help="A gazetteer or word clusters. May be repeated."),
    click.option("--vectors", metavar="FILE|NAME", help="Word vectors, or a Hugging Face model's input embeddings."),
    click.option(
        "--template", multiple=True, help="A feature template, such as suffix6 or lower[-3]. May be repeated."
    ),
    click.option(
        "--feature-column",
        "feature_columns",
        metavar="N|NAME",
        multiple=True,
        help="A column of the file to make features from, such as 2 or lemma. May be repeated.",
    ),
]
FILE_OPTIONS = [
    click.option("--format", type=click.Choice(FORMATS), help="By default the file's name and first lines decide."),
    click.option("--encoding", help="The encoding of the text files.  [default: UTF-8]"),
    click.option("--column", metavar="NAME", help="The tags: upos or xpos in CoNLL-U, a CSV column or a JSON key."),
    click.option(
        "--labels",
        metavar="A,B,...",
        callback=lambda context, option, text: text and tuple(map(str.strip, text.split(","))),
        help="The names of tags that JSON gives as numbers from 0.",
    ),
    click.option("--word-column", type=click.IntRange(1), metavar="N", help="The words' column in a column file."),
    click.option("--gold-tags", is_flag=True, help="The parser reads the file's tags, and has no tagger."),
]


def with_options(options: list[Any], command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(options):
        command = option(command)
    return command


file_options, extra_options = partial(with_options, FILE_OPTIONS), partial(with_options, EXTRA_OPTIONS)


@click.group(cls=failures.Group)
@click.version_option(package_name="learning-to-search")
def commands() -> None:
    """Learning to search: train a structured predictor, run it and score it."""


@commands.command("demo")
def show_demo() -> None:
    """Train on a small built-in sample, and show tags, entities and a tree."""
    for line in demo.lines():
        print(line, flush=True)


@commands.command(
    help=f"Train TASK on TRAIN. TASK is {', '.join(l2s.tasks.BUNDLED)} or FILE.py:FUNCTION. "
    f"TRAIN is a file, or a corpus to download: {', '.join(l2s.datasets.CORPORA)}."
)
@click.argument("task")
@click.argument("train_path", metavar="TRAIN")
@click.option("--dev", metavar="DEV", help="Score this file after each epoch, and keep the best epoch.")
@click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the model; - is standard output.")
@click.option("--algorithm", help=f"One of {', '.join(ALGORITHMS)}.")
@click.option("--epochs", type=int, help="Passes over the training data.")
@click.option("--seed", type=int, default=0)
@click.option("--checkpoint", metavar="FILE", help="Write this after each epoch. The same command goes on from it.")
@click.option("--no-segmenter", is_flag=True, help="Do not also learn sentences and tokens from a treebank's raw text.")
@jobs_option
@beam_option
@encoder_option
@extra_options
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
    no_segmenter: bool,
    jobs: int,
    beam: Width | None,
    encoding: str | None,
    **options: Any,
) -> None:
    chosen = tasks.named(task)
    train_path, dev = paths.resolved(train_path, "train"), dev and paths.resolved(dev, "dev")
    read = [train_path, dev, tasks.file_of(task), *paths.encoder_files(options["encoder"])]
    read += [*options["lexicon"], options["vectors"], *paths.encoder_files(options["vectors"])]
    if checkpoint == "-" or (output == "-" and os.isatty(1)):
        raise l2s.L2SError("a checkpoint needs a file, and a model a file or a pipe; give a name in place of -")
    if checkpoint is not None:
        paths.require_output(checkpoint, read)
    paths.require_output(output, [*read, checkpoint])
    chosen = task_for(chosen, train_path, options["format"])
    more = options["lexicon"], options["vectors"], options["template"], len(options["feature_columns"])
    features: dict[str, Any] = {"encoder": options["encoder"], "extra": l2s.ExtraFeatures(*more) if any(more) else None}
    model = l2s.Model(chosen, algorithm, epochs, seed, jobs, progress=True, beam=beam, **features)
    adapter = Router(model.task, Layout(), given(options)).for_training(source := Source(train_path, encoding))
    is_own = model.task.description.output is None  # so it must be a tagger
    if is_own and model.task.prepare is None and not adapter.ready_made:
        raise l2s.L2SError(f"{task} would never see the tags; give it a `prepare(words, tags)`")
    raw_text = RawText(is_wanted=not (no_segmenter or options["gold_tags"]))
    X, y, first = corpus.labelled(adapter, source, encoding, raw_text.keep)
    adapter.review_training(first, y)
    model.notes.update(adapter.found().notes())
    if algorithm is None and beam in (None, 1):
        model.algorithm = as_algorithm(adapter.algorithm() or model.algorithm)
    elif algorithm is None:
        click.echo(f"for --beam {beam}, training with {model.algorithm}", err=True)
    held_out = None
    if dev is not None:
        router = Router(model.task, adapter.found(), given(options), chain.from_iterable(map(adapter.tags, y)))
        held_out = _held_out(router, dev, encoding)
    items, labels = adapter.for_training(X, y)
    takes_labels = model.task.prepare or model.task.setup  # otherwise the examples carry them
    model.fit(items, labels if takes_labels else None, held_out, checkpoint=checkpoint)
    if is_own:
        scoring.own_tags(model, next(iter(X)))
    model.segmenter = raw_text.segmenter(seed)
    model.save("/dev/stdout" if output == "-" else output)


@commands.command()
@model_argument
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option(
    "-o", "--output", default="-", help="Where to write; page.html gets pictures.  [default: standard output]"
)
@click.option("--to", type=click.Choice(TARGETS), help="The output's format, if not the usual one.")
@task_option
@click.option("--jobs", type=int, metavar="N", help="Processes; -1 is one per core.  [default: 2 for a large file]")
@beam_option
@threshold_option
@encoder_option
@file_options
def predict(
    model_path: str,
    inputs: list[str],
    output: str,
    to: str | None,
    task: str | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Annotate raw text with MODEL, or write a data file back with its predictions.

    Each INPUT is a file, a folder, or - for standard input, which is the default.
    """
    files = paths.expanded(inputs or ["-"])
    paths.require_output(output, _inputs(model_path, task, options, *files))
    model, router = _load(model_path, task, options.pop("beam"), options)
    model.n_jobs = 1 if options["jobs"] is None else options["jobs"]
    Output(model, router, output, to, encoding, may_fork=options["jobs"] is None).write(files)


@commands.command()
@model_argument
@click.argument("gold")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@task_option
@beam_option
@threshold_option
@encoder_option
@file_options
@tag_column_option
def evaluate(model_path: str, gold: str, as_json: bool, task: str | None, encoding: str | None, **options: Any) -> None:
    """Score MODEL on the labelled file GOLD, and show its mistakes."""
    gold = paths.resolved(gold, "test")
    paths.require_output("-", _inputs(model_path, task, options, gold))
    model, router = _load(model_path, task, options.pop("beam"), options)
    adapter = router.for_scoring(source := Source(gold, encoding))
    if isinstance(adapter, Offsets):
        batches = batched(records.read(source, encoding), predictions.LARGE_BATCH, strict=False)
        scores, mistakes = json_texts.span_scores(model, batches, display_name(source))
    else:
        scores, mistakes = scoring.scores(model, *scoring.labelled(model, adapter, source, encoding))
    with writing("-") as stream:
        print((report.as_json if as_json else report.as_text)(scores, mistakes), file=stream)


@commands.command()
@model_argument
@click.argument("input_path", metavar="INPUT")
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="Features for each label.")
@click.option("--learner", metavar="NAME", help="Another of the task's learners, such as the parser's label.")
@task_option
@encoder_option
@file_options
def weights(
    model_path: str,
    input_path: str,
    top: int,
    learner: str | None,
    task: str | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Show the top features of each label, and the transitions' weights.

    A model holds no text, so the features get their names from INPUT, which is best the training file.
    """
    source = Source(paths.resolved(input_path, "train"), encoding)
    paths.require_output("-", _inputs(model_path, task, options, os.fspath(source)))
    model, router = _load(model_path, task, None, options)
    with writing("-") as stream:
        print(model.weights(corpus.items(model, router, source, encoding), top, learner), file=stream)


@commands.command()
@model_argument
@click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the smaller model.")
@click.option("--megabytes", type=float, metavar="N", help="The size to fit in.")
@click.option("--dev", metavar="DEV", help="Or shrink as far as the score on this file allows.")
@click.option("--tolerance", type=float, metavar="POINTS", help="What it may lose on DEV, of 100.  [default: 0.2]")
@task_option
@encoder_option
@file_options
@tag_column_option
def shrink(
    model_path: str,
    output: str,
    megabytes: float | None,
    dev: str | None,
    tolerance: float | None,
    task: str | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Prune and round the weights of MODEL, to a size or to a loss on DEV."""
    if (megabytes is None) == (dev is None) or (tolerance is not None and dev is None):
        raise click.UsageError("give either --megabytes, or --dev and any --tolerance")
    dev = dev and paths.resolved(dev, "dev")
    paths.require_output(output, _inputs(model_path, task, options, *filter(None, [dev])))
    if output == "-" and os.isatty(1):
        raise l2s.L2SError("a model needs a file or a pipe; give a name in place of -")
    model, router = _load(model_path, task, None, options)
    held_out = None
    if dev is not None:
        held_out = scoring.labelled(model, router.for_scoring(source := Source(dev, encoding)), source, encoding)
    small = model.shrunk(megabytes, held_out, (0.2 if tolerance is None else tolerance) / 100)
    small.save("/dev/stdout" if output == "-" else output)
    click.echo(f"from {model.size() / 1e6:.2f} MB to {small.size() / 1e6:.2f} MB", err=True)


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
    source = Source(paths.resolved(input_path, "test"), encoding)
    paths.require_output(output, _inputs(model_path, task, options, os.fspath(source)))
    model, router = _load(model_path, task, None, options)
    if (format := router.input_format(source)) in RAW:
        sentences = islice(predictions.prose(model, source, encoding, format == "lines"), limit)
        traces = corpus.traced_prose(model, list(sentences), source)
    else:
        traces = corpus.traced(model, router.for_input(source, format), source, encoding, limit)
    with writing(output) as stream:
        if output.lower().endswith((".html", ".htm")):
            stream.write(picture.page([(title, trace.steps) for title, trace in traces]))
        else:
            stream.writelines(f"{table.printable(title)}\n\n{trace}\n\n" for title, trace in traces)


def _held_out(router: Router, path: str, encoding: str | None) -> tuple[Sequence[Any], Sequence[Any]]:
    """The items and labels of a file that can tell a better epoch from a worse one."""
    adapter = router.for_scoring(source := Source(path, encoding))
    X, y, first = corpus.labelled(adapter, source, encoding)
    adapter.require_known(first, y)
    adapter.review_training(first, y)
    return X, y


def _inputs(model_path: str, task: str | None, options: dict[str, Any], *files: str) -> list[str | None]:
    return [model_path, *files, task and tasks.file_of(task), *paths.encoder_files(options["encoder"])]


def _load(path: str, task: str | None, beam: Width | None, options: dict[str, Any]) -> tuple[l2s.Model, Router]:
    file = "/dev/stdin" if path == "-" else path
    model = l2s.load(file, None if task is None else tasks.named(task), encoder=options["encoder"])
    if beam is not None:
        require_width(beam)
        model.beam = beam
    if options.get("threshold") is not None:
        model.threshold = options["threshold"]
    layout = Layout.of(model.notes)
    if reads_tags := model.task.description.reads_tags:
        layout = replace(layout, gold_tags=reads_tags(model.setup))
    if options["gold_tags"] and not layout.gold_tags:
        raise l2s.L2SError(f"--gold-tags does not apply: {path} is not a parser that was trained with it")
    return model, Router(model.task, layout, given(options), map(str, model.actions()))
