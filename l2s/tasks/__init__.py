"""The tasks that come with l2s. They are written in the public DSL, and are meant to be copied."""

from l2s.tasks.entities import ner
from l2s.tasks.labelling import classify, sequence
from l2s.tasks.parsing import parse
from l2s.tasks.relation_extraction import relations
from l2s.tasks.tagging import pos

BUNDLED = {each.name: each for each in (pos, ner, parse, relations, sequence, classify)}

__all__ = ["BUNDLED", "classify", "ner", "parse", "pos", "relations", "sequence"]
