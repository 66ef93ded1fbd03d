"""The label of one decision on ready-made features."""

from collections.abc import Mapping
from typing import Any, NamedTuple

__all__ = ["Label"]


class Label(NamedTuple):
    """All that a line of a file says about its decision. Lines that say the same mostly share one."""

    best: Any = None  # the right label, or the first of the cheapest; None if the line has no answer
    weight: float = 1.0
    costs: Mapping[Any, float] | None = None
    allowed: tuple[Any, ...] | None = None  # None allows every label

    def cost(self, action: Any) -> float:
        """What an allowed action costs, before the weight."""
        return float(action != self.best) if self.costs is None else self.costs[action]
