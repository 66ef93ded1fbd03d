"""The tasks that come with l2s. They are written in the public DSL, and are meant to be copied."""

from l2s.tasks.tagging import pos

BUNDLED = {each.name: each for each in (pos,)}

__all__ = ["BUNDLED", "pos"]
