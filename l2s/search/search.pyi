from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, SupportsFloat, final

from typing_extensions import disjoint_base

from l2s.learners.classifiers import Classifiers
from l2s.learners.unit import Unit

class Abort(BaseException): ...

@disjoint_base
class Guide: ...

@final
class Program:
    declared_loss: bool
    rollouts: int
    setup: Any
    usual_weight: Unit
    def __new__(cls, task: Any, setup: Any, classifiers: Classifiers, state: Any = None) -> Program: ...
    @property
    def task(self) -> Any: ...
    @property
    def state(self) -> dict[str, Any]: ...
    @property
    def memo(self) -> dict[Any, Any]: ...
    @property
    def most_states(self) -> float: ...
    @property
    def order(self) -> int: ...
    @property
    def classifiers(self) -> Classifiers: ...

@final
class Search:
    @property
    def setup(self) -> Any: ...
    @property
    def step(self) -> int: ...
    @property
    def module(self) -> Any: ...
    def once[T](self, function: Callable[[], T], /) -> T: ...
    def loop[T](self, state: T, /) -> Iterator[T]: ...
    def predict(
        self,
        features: Any,
        oracle: Any = None,
        allowed: Iterable[Any] | None = None,
        *,
        costs: Any = None,
        learner: str | int | None = None,
        state: Hashable = ...,
        weight: float = 1.0,
        greedy: bool = False,
    ) -> Any: ...
    def choose(
        self,
        candidates: Iterable[Any] | Callable[[], Iterable[Any]],
        oracle: Any = None,
        *,
        costs: Any = None,
        learner: str | int | None = None,
        state: Hashable = ...,
        weight: float = 1.0,
        greedy: bool = False,
        sketches: Any = None,
    ) -> int: ...
    def loss(self, value: SupportsFloat | Callable[[], SupportsFloat], name: str | None = None, /) -> None: ...
