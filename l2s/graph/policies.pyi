from collections.abc import Callable, Container, Iterable, Sequence
from typing import final

from typing_extensions import disjoint_base

from l2s.errors import TaskError
from l2s.graph.record import Record
from l2s.learners.classifiers import Classifiers

class NoActions(TaskError):
    def __init__(self, message: str = ...) -> None: ...

@disjoint_base
class Policy: ...

LEARNED: Policy
REFERENCE: Policy
ORACLE: Policy

@final
class Earlier(Policy):
    def __new__(cls, classifiers: Classifiers) -> Earlier: ...

@final
class Mixture(Policy):
    def __new__(cls, policies: Sequence[Policy], shares: Sequence[float], seed: int) -> Mixture: ...

@final
class Scripted(Policy):
    def __new__(cls, options: Iterable[int], then: Policy) -> Scripted: ...

@final
class Sampled(Policy):
    def __new__(cls, seed: int, temperature: float) -> Sampled: ...

@final
class Uniform(Policy):
    def __new__(cls, seed: int) -> Uniform: ...

@final
class Steered(Policy):
    def __new__(
        cls, steer: Callable[[Record], int] | None, steps: Container[int] | None, then: Policy, last: int = -1
    ) -> Steered: ...
    def read_oracle(self, node: Record) -> None: ...
