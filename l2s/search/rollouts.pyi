from collections.abc import Callable

from l2s.search.graph import Graph
from l2s.search.node import Node
from l2s.search.policies import Policy
from l2s.search.walks import Path

def roll_out(
    graph: Graph,
    path: Path,
    policies: dict[int, Policy],
    horizon: int | None = None,
    shortlist: Callable[[Node], list[int] | None] | None = None,
) -> dict[int, list[float]]: ...
