"""Features: examples, and templates that make them from words."""

from l2s._util.limits import COLUMNS as MOST_COLUMNS
from l2s.features.example import Example, examples_of
from l2s.features.grammar import for_column
from l2s.features.pieces import Pieces, script
from l2s.features.templates import Templates, Tokens
from l2s.features.vectors import Encoded, like, vectors_of

words = Templates(
    *("word", "lower", "shape", "prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4"),
    *("lower[-1]", "suffix3[-1]", "shape[-1]", "lower[1]", "suffix2[1]", "suffix3[1]", "shape[1]"),
    *("lower[-2]", "lower[2]", "lower[-1]+lower", "lower+lower[1]"),
)
"""Ready-made features for tagging words, in any language."""

__all__ = [
    "MOST_COLUMNS",
    "Encoded",
    "Example",
    "Pieces",
    "Templates",
    "Tokens",
    "examples_of",
    "for_column",
    "like",
    "script",
    "vectors_of",
    "words",
]
