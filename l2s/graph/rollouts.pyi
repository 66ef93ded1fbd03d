from collections.abc import Callable

from l2s.graph.policies import Policy
from l2s.graph.record import Record
from l2s.graph.records import Records
from l2s.graph.rollin import RollIn

def roll_out(
    graph: Records,
    path: RollIn,
    policies: dict[int, Policy],
    horizon: int | None = None,
    shortlist: Callable[[Record], list[int] | None] | None = None,
) -> dict[int, list[float]]: ...
