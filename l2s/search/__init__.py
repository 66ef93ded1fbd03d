"""The object that a task talks to."""

from l2s.search.search import Search

__all__ = ["Search"]
