"""The items that a model is given, held in memory or streamed."""

from l2s.data.pairs import paired
from l2s.data.streams import derived, unzipped, window

__all__ = ["derived", "paired", "unzipped", "window"]
