from typing import Any, final

from l2s.search.search import Program

BROKEN: str

@final
class Chain:
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def best(self, examples: Any, item: int, options: list[int] | None = None) -> Any: ...

def chain_of(program: Program) -> Chain | None: ...
