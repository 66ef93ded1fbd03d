from collections.abc import Callable

from l2s.graph.graph import Graph
from l2s.graph.policies import Policy
from l2s.graph.record import Record
from l2s.graph.rollin import Path

def roll_out(
    graph: Graph,
    path: Path,
    policies: dict[int, Policy],
    horizon: int | None = None,
    shortlist: Callable[[Record], list[int] | None] | None = None,
) -> dict[int, list[float]]: ...
