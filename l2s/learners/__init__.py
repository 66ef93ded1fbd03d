"""Cost-sensitive learners, behind the interface in `interface.pxd`."""

from l2s.learners.settings import Linear

__all__ = ["Linear"]
