from collections.abc import Iterable
from typing import final

@final
class Centre:
    def __new__(cls, seen: int = 0, means: Iterable[tuple[int, float, int]] = ()) -> Centre: ...
    def state(self) -> tuple[int, list[tuple[int, float, int]]]: ...
