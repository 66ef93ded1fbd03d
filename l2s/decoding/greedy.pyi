from typing import Any

from l2s.search.search import Program

def greedy(program: Program, examples: Any, item: int) -> Any: ...
