from collections.abc import Callable, Iterable
from typing import Any

from l2s.search.search import Program

def greedy(program: Program, X: Iterable[Any], examples_of: Callable[..., Any], first: int) -> list[Any]: ...
