"""Tasks that are made of other tasks."""

from l2s.composing.composition import Composition, compose
from l2s.composing.pipeline import Guessed, Part, Pipeline
from l2s.composing.pruning import pruned, pruner

__all__ = ["Composition", "Guessed", "Part", "Pipeline", "compose", "pruned", "pruner"]
