from collections.abc import Sequence
from typing import Any

from l2s.features.example import Example
from l2s.search.heads import Heads

def teach(
    heads: Heads,
    learner: Any,
    actions: Sequence[Any] | None,
    features: list[Example],
    context: list[int],
    costs: Sequence[float],
    weight: float,
) -> None: ...
