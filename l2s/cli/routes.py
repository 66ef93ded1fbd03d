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
from l2s.formats import adapters, conll2012, records, token_lists
from l2s.formats.adapters import Adapter, chains, docbins, lines, named, texts
from l2s.formats.adapters import vw as vw_adapters
from l2s.formats.adapters.layout import Layout
from l2s.formats.streams import Source, StrPath, display_name
from l2s.task import Output, Task
from l2s.tasks import BUNDLED

Routes = Mapping[str, type[Adapter]]

RAW = ("prose", "lines")
FORMATS = (*RAW, "text", "conllu", "columns", "csv", "json", "slashed", "spacy", "conll04", "conll2012", "vw")
TREEBANKS = ("conllu", "spacy", "text")  # their tags are UPOS and XPOS
SUFFIXES = {".corp": "conll04", ".vw": "vw", ".csv": "csv", ".spacy": "spacy"}
SUFFIXES |= dict.fromkeys([".json", ".jsonl", ".ndjson"], "json")
SUFFIXES |= dict.fromkeys([".conllu", ".conllup", ".cupt", ".conllx"], "conllu")
SUFFIXES |= dict.fromkeys([".conll", ".tsv", ".iob", ".iob2", ".bio", ".bmes", ".txt"], "columns")

FOR_TAGS: Routes = {
    "csv": named.SheetTags,
    "json": named.ListTags,
    "slashed": lines.SlashedTags,
    "spacy": docbins.DocTags,
}

# By kind of output. The first of a kind's formats is its default. JSON that has offsets takes another adapter.
ROUTES: dict[Output | None, Routes] = {
    "tags": {"conllu": adapters.ConlluTags, "columns": adapters.ColumnTags, **FOR_TAGS, "text": adapters.TextTags},
    "spans": {
        "columns": adapters.ColumnEntities,
        "conllu": adapters.ConlluEntities,
        "csv": named.SheetEntities,
        "json": named.ListEntities,
        "slashed": lines.SlashedEntities,
        "spacy": docbins.DocEntities,
        "text": adapters.TextColumns,
    },
    "tree": {"conllu": adapters.Trees, "spacy": docbins.DocTrees, "text": adapters.TextTrees},
    "segments": {"conllu": texts.Paragraphs, "spacy": docbins.DocParagraphs},
    "relations": {"conll04": adapters.Relations},
    "chains": {"conllu": chains.CorefUD, "conll2012": chains.Conll2012},
    "labels": {"vw": vw_adapters.Sequences},
    "classes": {"vw": vw_adapters.Lines},
    "sets": {"vw": vw_adapters.LabelSets},
    None: {
        "columns": adapters.ColumnTags,
        "conllu": adapters.ConlluTags,
        **FOR_TAGS,
        "text": adapters.TextColumns,
        "vw": vw_adapters.OwnSequences,
    },
}
GOLD_TAGS: Routes = {"conllu": adapters.TaggedTrees, "spacy": docbins.DocTaggedTrees}


def task_for(task: Task, path: str, format: str | None) -> Task:
    """The task to train on a file. One that reads words may name another for ready-made features."""
    is_vw = (format or SUFFIXES.get(suffix_of(path))) == "vw"
    return (task.description.for_features or task) if is_vw and task in BUNDLED.values() else task


class Router:
    """Finds the adapter for each file of one command. What the user typed overrides what the model remembers.

    `known` are the tags of the model, if there is one yet.
    """

    def __init__(self, task: Task, remembered: Layout, given: dict[str, Any], known: Iterable[str] = ()) -> None:
        self.layout, self._remembered, self._given = replace(remembered, **given), remembered, given
        self._kind, self._name, self._known = task.description.output, task.name, frozenset(known)
        self._routes, self._needs_words = ROUTES[self._kind], isinstance(task.prepare, Templates)
        if self.layout.gold_tags and self._kind == "tree":
            self._routes, self._name = GOLD_TAGS, f"{task.name} with --gold-tags"
        self._reads_prose = "text" in self._routes or self._kind in ("segments", "chains")

    def for_training(self, source: Source) -> Adapter:
        return self._adapter(source, self._labelled_format(source), Survey.for_training)

    def for_scoring(self, source: Source) -> Adapter:
        return self._adapter(source, self._labelled_format(source), Survey.for_scoring)

    def for_input(self, source: Source, format: str) -> Adapter:
        """The adapter for a file to predict on, unless it is raw text."""
        if self._kind == "segments":
            raise L2SError(f"{display_name(source)}: a segmenter predicts on raw text, and not on {format}")
        return self._adapter(source, format, Survey.for_input)

    def input_format(self, source: Source) -> str:
        """The format of a file to predict on. It is prose, unless its name or its first lines say otherwise."""
        format = self._given.get("format") or self._found_format(source)
        if format in (*RAW, "json") and self._reads_prose:
            if unused := [each for each in self._given if each not in ("format", "column", "labels")]:
                raise self._unused_error(unused[0], source, format)
        else:
            self._require_route(source, format)
        return format

    def has_tokens(self, source: Source) -> bool:
        """Whether a JSON file has lists of tokens, and not texts."""
        return (first := records.first(source)) is not None and token_lists.has_tokens(first)

    def _labelled_format(self, source: Source) -> str:
        if (format := self._given.get("format")) in (*RAW, "text"):
            raise L2SError(f"--format {format} has no labels, so it serves only `l2s predict`")
        return format or self._usual_format(source)

    def _found_format(self, source: Source) -> str:
        format, suffix, name = self._usual_format(source), suffix_of(source), display_name(source)
        if format not in ("columns", "conllu") or not self._reads_prose or "word_column" in self._given:
            return format
        first = contents.first_lines(source)
        kind = contents.text_or_table(first, self._known)
        if suffix != ".txt" and suffix in SUFFIXES:  # the name promises a table
            if kind == "text" and format == "columns" and contents.is_even(first):
                raise L2SError(f"{name} seems to hold a sentence a line; give --format text or --format columns")
            return format
        if kind is None or (kind == "list" and suffix == ".txt"):
            raise L2SError(f"{name} may hold prose or a word a line; give --format prose, text or {format}")
        return "prose" if kind == "text" else format

    def _usual_format(self, source: Source) -> str:
        """The format that the file's name implies, unless its first lines plainly show another."""
        format = self._by_name(source)
        if "conll2012" in self._routes and format == "conllu" and conll2012.is_shown(source):
            return "conll2012"
        if format in ("vw", "conll04", "spacy", "json", "csv") and suffix_of(source) in SUFFIXES:
            return format
        if "conllu" not in self._routes or (format == "vw" and contents.shown(source) != "json"):
            return format
        shown = contents.shown(source)
        if shown == "XML":
            raise L2SError(f"{display_name(source)} seems to be XML; convert it, or if it is not, give --format")
        if shown == "vw":
            raise L2SError(
                f"{display_name(source)} seems to hold lines for Vowpal Wabbit; give --format vw, or another"
            )
        is_told = format == "columns" and shown == "conllu" and {"word_column", "tag_column"} & self._given.keys()
        if shown == "conllu" and (is_told or (self._kind == "spans" and format == self._remembered.format)):
            return format
        is_bound = SUFFIXES.get(suffix_of(source)) == "conllu" or "column" in self._given
        if not (shown or is_bound) and "columns" in self._routes and not contents.may_be_conllu(source):
            return "columns"
        return shown or format

    def _by_name(self, path: StrPath) -> str:
        named = SUFFIXES.get(suffix_of(path))
        if named == "json" and "conll04" in self._routes:
            return "conll04"
        # Names such as .conll and .txt are given to files of every format, so they bind only a task that reads columns.
        if named and (named != "columns" or (named in self._routes and self.layout.format != "vw")):
            return named
        choices = [each for each in self._routes if each in ("conllu", "columns", "conll04", "vw")]
        return min(choices, key=lambda each: (len(self._unused(each)), each != self.layout.format))

    def _unused(self, format: str) -> list[str]:
        return [option for option in self._given if option not in ("format", *self._routes[format].options)]

    def _unused_error(self, option: str, source: Source, format: str) -> L2SError:
        option = "--" + option.replace("_", "-").replace("columns", "column")
        return L2SError(f"{option} does not apply to {self._name} on {display_name(source)}, whose format is {format}")

    def _require_route(self, source: Source, format: str) -> None:
        if format not in self._routes:
            what = "raw text, which has no tags" if format in RAW and self.layout.gold_tags else format
            raise L2SError(
                f"{display_name(source)}: {self._name} cannot read {what}; "
                f"it takes --format {' or '.join(self._routes)}"
            )

    def _adapter(self, source: Source, format: str, settled: Callable[[Survey], Layout]) -> Adapter:
        self._require_route(source, format)
        if format == "vw" and self._needs_words:
            raise L2SError(
                f"{display_name(source)}: the templates of {self._name} need words, and this file has ready-made "
                "features; leave out `prepare`, and the function receives them as examples with their labels"
            )
        if self._remembered.feature_columns and format != self._remembered.format:
            raise L2SError(
                f"{display_name(source)}: the model reads extra columns, so it needs a file like the one that it was "
                f"trained on, whose format is {self._remembered.format} and not {format}"
            )
        if unused := self._unused(format):
            raise self._unused_error(unused[0], source, format)
        layout = replace(replace(self._for_format(format), **self._given), format=format)
        if format in TREEBANKS and layout.column not in (None, "upos", "xpos"):
            raise L2SError(
                f"--column is {layout.column!r:.40}, but the tags of {display_name(source)} are upos or xpos"
            )
        if format == "columns":
            layout = settled(Survey(source, layout, self._given, self._known))
        is_offsets = format == "json" and not self.has_tokens(source)
        return (texts.Offsets if is_offsets else self._routes[format])(layout, self._known)

    def _for_format(self, format: str) -> Layout:
        """What the model remembers, less the columns of a format that has other ones."""
        layout = self._remembered
        if layout.format in (format, None) or {layout.format, format}.isdisjoint(("csv", "json")):
            return layout
        column = layout.column if layout.column in ("upos", "xpos") and format in TREEBANKS else None
        return replace(layout, column=column, word_column=1, tag_column=None)


def suffix_of(path: StrPath) -> str:
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix
