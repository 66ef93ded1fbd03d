"""What was read of the items in one epoch, kept for the next."""

from typing import Any, Protocol

from l2s.graph.records import Records
from l2s.search.search import Program


class Reading(Protocol):
    """Something read from an item's function, which does not depend on the weights."""

    def bind(self, program: Program) -> None: ...
    def shrink(self) -> int: ...


class Cache:
    """It keeps as many readings as fit, and so changes only the time that training takes. A closed one keeps none."""

    def __init__(self, is_open: bool = False) -> None:
        self.is_open = is_open
        """Whether it takes offers. What it holds can be taken out in any case."""
        self._kept: dict[tuple[int, type], tuple[Any, int, int]] = {}  # each with its bytes, and its `_actions`
        self._bytes = 0

    def take[R: Reading](self, graph: Records, kind: type[R]) -> R | None:
        """The reading of a graph's item that was last offered, if it is still good. An audit reads all anew."""
        if not self._kept or (kept := self._kept.pop((graph.item, kind), None)) is None:
            return None
        reading: R = kept[0]
        self._bytes -= kept[1]
        if graph.audited or kept[2] != graph.program.classifiers.n_actions:
            return None
        reading.bind(graph.program)
        return reading

    def offer(self, graph: Records, reading: Reading, megabytes: float) -> None:
        if self.is_open and not graph.audited and self._bytes + (size := reading.shrink()) <= megabytes * 2**20:
            self._kept[graph.item, type(reading)] = reading, size, graph.program.classifiers.n_actions
            self._bytes += size
