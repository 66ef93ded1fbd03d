from collections.abc import Iterable, Mapping
from typing import Any, final

from l2s.search.search import Program

BROKEN: str

@final
class Chain:
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def best(self, examples: Any, item: int) -> Any: ...

def chain_of(program: Program, follows: Mapping[Any, Iterable[Any]]) -> Chain | None: ...
