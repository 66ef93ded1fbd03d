"""The tasks that come with l2s. They are written in the public DSL, and are meant to be copied."""

from l2s.tasks.ner import ner
from l2s.tasks.parse.task import parse
from l2s.tasks.pos import pos
from l2s.tasks.relations.task import relations
from l2s.tasks.sequence import classify, sequence

BUNDLED = {each.name: each for each in (pos, ner, parse, relations, sequence, classify)}

__all__ = ["BUNDLED", "classify", "ner", "parse", "pos", "relations", "sequence"]
