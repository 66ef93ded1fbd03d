from typing import Any, final

from typing_extensions import disjoint_base

from l2s.search.search import Guide, Program

@final
class Graph:
    def __new__(cls, program: Program, examples: Any, item: int = 0, audited: bool = False) -> Graph: ...
    @property
    def program(self) -> Program: ...
    @property
    def item(self) -> int: ...
    @property
    def audited(self) -> bool: ...
    @property
    def executions(self) -> int: ...

@disjoint_base
class Walker(Guide): ...
