"""Which format a file has, and which adapter joins it to a task."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import PurePath
from typing import Any

from l2s import tasks
from l2s.cli import adapters, vw_adapters
from l2s.cli.adapters import Adapter
from l2s.cli.layout import Layout
from l2s.errors import L2SError
from l2s.features import Templates
from l2s.formats import columns, streams
from l2s.task import Task

Routes = Mapping[str, type[Adapter]]

FORMATS = ("conllu", "columns", "text", "conll04", "vw")
SUFFIXES = {".conllu": "conllu", ".corp": "conll04", ".json": "conll04", ".vw": "vw"}
SUFFIXES |= dict.fromkeys([".conll", ".tsv", ".iob", ".iob2", ".bio", ".txt"], "columns")

# The first of a task's formats is its default.
BUNDLED: dict[str, Routes] = {
    "pos": {"conllu": adapters.ConlluTags, "columns": adapters.ColumnTags, "text": adapters.TextTags},
    "ner": {"columns": adapters.ColumnEntities, "conllu": adapters.ConlluEntities, "text": adapters.TextColumns},
    "parse": {"conllu": adapters.Trees, "text": adapters.TextTrees},
    "relations": {"conll04": adapters.Relations},
    "sequence": {"vw": vw_adapters.Sequences},
    "classify": {"vw": vw_adapters.Lines},
}
GOLD_TAGS: Routes = {"conllu": adapters.TaggedTrees}
OWN: Routes = {
    "columns": adapters.ColumnTags,
    "conllu": adapters.ConlluTags,
    "text": adapters.TextColumns,
    "vw": vw_adapters.OwnSequences,
}


def task_for(task: Task, path: str, format: str | None) -> Task:
    """The task to train on a file. Ready-made features leave a tagger nothing to do but what `sequence` does."""
    is_vw = (format or SUFFIXES.get(_suffix(path))) == "vw"
    return tasks.sequence if is_vw and task in (tasks.pos, tasks.ner) else task


class Router:
    """Finds the adapter for each file of one command. What the user typed overrides what the model remembers."""

    def __init__(self, task: Task, remembered: Layout, given: dict[str, Any]) -> None:
        self._layout, self._given, self._name = replace(remembered, **given), given, task.name
        self._routes = BUNDLED[task.name] if task.bundled else OWN
        self._needs_words = not task.bundled and isinstance(task.prepare, Templates)
        if self._layout.gold_tags and self._routes is BUNDLED["parse"]:
            self._routes, self._name = GOLD_TAGS, "parse with --gold-tags"

    def for_labelled(self, path: str) -> Adapter:
        """The adapter for a file to train or to score on."""
        if self._given.get("format") == "text":
            raise L2SError("--format text has no labels, so it serves only `l2s predict`")
        return self._adapter(path, self._given.get("format") or self._by_name(path))

    def for_input(self, path: str, encoding: str | None) -> Adapter:
        """The adapter for a file to predict on, which may be plain text."""
        if "format" in self._given:
            return self._adapter(path, self._given["format"])
        may_be_text = "text" in self._routes and self._layout.format != "vw"
        if _suffix(path) != ".txt" or not may_be_text or "word_column" in self._given:
            return self._adapter(path, self._by_name(path))
        table = "columns" if "columns" in self._routes else "conllu"
        return self._adapter(path, _text_or_table(path, encoding, table))

    def _by_name(self, path: str) -> str:
        named = SUFFIXES.get(_suffix(path))
        # Names such as .conll and .txt are given to files of every format, so they bind only a task that reads columns.
        if named and (named != "columns" or (named in self._routes and self._layout.format != "vw")):
            return named
        choices = [each for each in self._routes if each != "text"]
        return min(choices, key=lambda each: (len(self._unused(each)), each != self._layout.format))

    def _unused(self, format: str) -> list[str]:
        return [option for option in self._given if option not in ("format", *self._routes[format].options)]

    def _adapter(self, path: str, format: str) -> Adapter:
        source = streams.display_name(path)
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
        return self._routes[format](replace(self._layout, format=format))


def _suffix(path: str) -> str:
    return PurePath(path.lower().removesuffix(".gz")).suffix


def _text_or_table(path: str, encoding: str | None, table: str) -> str:
    """What a .txt file is, if its first lines leave no doubt: rows have one width, and sentences have many."""
    lines = [line.strip() for line in islice(streams.lines(path, encoding), 500)]
    rows = [line for line in lines if not line.startswith(("#", columns.DOCSTART))]
    widths = [len(row.split()) for row in rows if row]
    alike = sum(this == following for this, following in pairwise(widths))
    if not any(lines) or (widths and all("\t" in row for row in rows if row)):
        return table
    if widths and 2 * alike < len(widths):
        return "text"
    if len(set(widths)) == 1 and "" in rows and any(map(all, pairwise(rows))):
        return table
    raise L2SError(f"{path} may hold a sentence a line or a word a line; give --format text or --format {table}")
