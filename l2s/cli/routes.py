"""Which format a file has, and which adapter joins it to a task."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from l2s.cli import contents
from l2s.cli.survey import Survey
from l2s.errors import L2SError
from l2s.features import Templates
from l2s.formats import adapters
from l2s.formats.adapters import Adapter
from l2s.formats.adapters import vw as vw_adapters
from l2s.formats.adapters.layout import Layout
from l2s.formats.streams import Source, StrPath, display_name
from l2s.task import Output, Task
from l2s.tasks import BUNDLED

Routes = Mapping[str, type[Adapter]]

FORMATS = ("conllu", "columns", "text", "conll04", "vw")
SUFFIXES = {".corp": "conll04", ".json": "conll04", ".vw": "vw"}
SUFFIXES |= dict.fromkeys([".conllu", ".conllup", ".cupt"], "conllu")
SUFFIXES |= dict.fromkeys([".conll", ".tsv", ".iob", ".iob2", ".bio", ".txt"], "columns")

# By kind of output. The first of a kind's formats is its default.
ROUTES: dict[Output | None, Routes] = {
    "tags": {"conllu": adapters.ConlluTags, "columns": adapters.ColumnTags, "text": adapters.TextTags},
    "spans": {"columns": adapters.ColumnEntities, "conllu": adapters.ConlluEntities, "text": adapters.TextColumns},
    "tree": {"conllu": adapters.Trees, "text": adapters.TextTrees},
    "relations": {"conll04": adapters.Relations},
    "labels": {"vw": vw_adapters.Sequences},
    "classes": {"vw": vw_adapters.Lines},
    None: {
        "columns": adapters.ColumnTags,
        "conllu": adapters.ConlluTags,
        "text": adapters.TextColumns,
        "vw": vw_adapters.OwnSequences,
    },
}
GOLD_TAGS: Routes = {"conllu": adapters.TaggedTrees}


def task_for(task: Task, path: str, format: str | None) -> Task:
    """The task to train on a file. One that reads words may name another for ready-made features."""
    is_vw = (format or SUFFIXES.get(_suffix(path))) == "vw"
    return (task.description.for_features or task) if is_vw and task in BUNDLED.values() else task


class Router:
    """Finds the adapter for each file of one command. What the user typed overrides what the model remembers.

    `known` are the tags of the model, if there is one yet.
    """

    def __init__(self, task: Task, remembered: Layout, given: dict[str, Any], known: Iterable[str] = ()) -> None:
        self._layout, self._given, self._name = replace(remembered, **given), given, task.name
        self._routes, self._known = ROUTES[task.description.output], frozenset(known)
        self._needs_words = isinstance(task.prepare, Templates)
        if self._layout.gold_tags and task.description.output == "tree":
            self._routes, self._name = GOLD_TAGS, f"{task.name} with --gold-tags"

    def for_training(self, source: Source) -> Adapter:
        return self._adapter(source, self._labelled_format(source), Survey.for_training)

    def for_scoring(self, source: Source) -> Adapter:
        return self._adapter(source, self._labelled_format(source), Survey.for_scoring)

    def for_input(self, source: Source) -> Adapter:
        """The adapter for a file to predict on, which may be plain text."""
        return self._adapter(source, self._given.get("format") or self._input_format(source), Survey.for_input)

    def _labelled_format(self, source: Source) -> str:
        if self._given.get("format") == "text":
            raise L2SError("--format text has no labels, so it serves only `l2s predict`")
        return self._given.get("format") or self._usual_format(source)

    def _input_format(self, source: Source) -> str:
        format, suffix = self._usual_format(source), _suffix(source)
        if format not in ("columns", "conllu") or "text" not in self._routes or "word_column" in self._given:
            return format
        table = "columns" if suffix == ".txt" and "columns" in self._routes else format
        kind = contents.text_or_table(contents.first_lines(source), self._known)
        if suffix != ".txt" and suffix in SUFFIXES:  # the name promises a table
            if kind == "text" and table == "columns" and contents.is_even(contents.first_lines(source)):
                raise L2SError(
                    f"{display_name(source)} seems to hold a sentence a line; give --format text or --format columns"
                )
            return table
        if kind is None or (kind == "list" and suffix == ".txt"):
            raise L2SError(
                f"{display_name(source)} may hold a sentence a line or a word a line; "
                f"give --format text or --format {table}"
            )
        return "text" if kind == "text" else table

    def _usual_format(self, source: Source) -> str:
        """The format that the file's name implies, unless it is plainly in one that l2s does not read."""
        format = self._by_name(source)
        if format == "vw" or "conll04" in self._routes:
            return format
        if foreign := contents.foreign(contents.first_lines(source), _suffix(source)):
            table = "a column file, with a token a line and tabs" if "columns" in self._routes else "CoNLL-U"
            raise L2SError(
                f"{display_name(source)} seems to be {foreign}, which {self._name} does not read; "
                f"convert it to {table}, or if it is not, give --format {' or '.join(self._routes)}"
            )
        return format

    def _by_name(self, path: StrPath) -> str:
        named = SUFFIXES.get(_suffix(path))
        # Names such as .conll and .txt are given to files of every format, so they bind only a task that reads columns.
        if named and (named != "columns" or (named in self._routes and self._layout.format != "vw")):
            return named
        choices = [each for each in self._routes if each != "text"]
        return min(choices, key=lambda each: (len(self._unused(each)), each != self._layout.format))

    def _unused(self, format: str) -> list[str]:
        return [option for option in self._given if option not in ("format", *self._routes[format].options)]

    def _adapter(self, path: Source, format: str, settled: Callable[[Survey], Layout]) -> Adapter:
        source = display_name(path)
        if format not in self._routes:
            raise L2SError(
                f"{source}: {self._name} cannot read {format}; it takes --format {' or '.join(self._routes)}"
            )
        if format == "vw" and self._needs_words:
            raise L2SError(
                f"{source}: the templates of {self._name} need words, and this file has ready-made features; "
                "leave out `prepare`, and the function receives them as examples with their labels"
            )
        if unused := self._unused(format):
            option = "--" + unused[0].replace("_", "-")
            raise L2SError(f"{option} does not apply to {self._name} on {source}, whose format is {format}")
        layout = replace(self._layout, format=format)
        if format == "columns":
            layout = settled(Survey(path, layout, self._given, self._known))
        return self._routes[format](layout, self._known)


def _suffix(path: StrPath) -> str:
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix
