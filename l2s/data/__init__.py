"""The items that a model is given, held in memory or streamed."""

from l2s.data.pairs import fold_of, paired
from l2s.data.streams import derived, unzipped, window

__all__ = ["derived", "fold_of", "paired", "unzipped", "window"]
