from collections.abc import Callable
from typing import Protocol, final

from l2s.graph.policies import Policy
from l2s.graph.record import Record
from l2s.graph.records import Records
from l2s.graph.walker import Walker

class _Path(Protocol):
    @property
    def nodes(self) -> list[Record]: ...
    @property
    def options(self) -> list[int]: ...

@final
class RollOuts(Walker):
    def __new__(
        cls,
        graph: Records,
        path: _Path,
        policies: dict[int, Policy],
        horizon: int | None = None,
        shortlist: Callable[[Record], list[int] | None] | None = None,
    ) -> RollOuts: ...
    def costs(self) -> dict[int, list[float]]: ...
    def learn(self) -> None: ...
