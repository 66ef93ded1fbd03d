"""The tasks that come with l2s. They are written in the public DSL, and are meant to be copied."""

from typing import Any

from l2s.composing import pruner
from l2s.task import Task
from l2s.tasks.coref.finder import finder
from l2s.tasks.coref.links import pruned_links
from l2s.tasks.coref.task import coref, coreference
from l2s.tasks.coref.titles import titles
from l2s.tasks.coref.types import types
from l2s.tasks.multilabel.relevance import relevance
from l2s.tasks.multilabel.task import label_sets, multilabel
from l2s.tasks.ner import ner
from l2s.tasks.parse.task import parse
from l2s.tasks.pos import pos, tagger
from l2s.tasks.relations.task import relations
from l2s.tasks.segment.task import segment
from l2s.tasks.sequence import classify, sequence

BUNDLED = {each.name: each for each in (pos, ner, parse, segment, relations, coref, sequence, classify, multilabel)}
INNER = {each.name: each for each in (tagger, relevance, pruner, finder, pruned_links, types, titles)}
"""The tasks of models that others hold."""

__all__ = [
    "BUNDLED",
    "classify",
    "coref",
    "coreference",
    "label_sets",
    "multilabel",
    "ner",
    "parse",
    "pos",
    "relations",
    "segment",
    "sequence",
]


def stock(origin: str | None, signature: dict[str, Any]) -> Task | None:
    """The task that a model file names, if it comes with l2s."""
    if (origin, signature["templates"]) == (pos.name, None) and signature["history"] != 2:
        return tagger  # `SequenceTagger`, as format 2 saved it
    return (BUNDLED | INNER).get(origin or "")
