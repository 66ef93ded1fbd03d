from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, final

from l2s.learners.actions import Actions
from l2s.learners.backbone import Backbone
from l2s.learners.interface import Scorer

@final
class Classifier:
    @property
    def name(self) -> Any: ...
    @property
    def actions(self) -> Actions | None: ...
    @property
    def scorer(self) -> Scorer: ...
    def scores(
        self,
        batch: Sequence[Any],
        *,
        actions: Iterable[Any] | None = None,
        contexts: Sequence[Sequence[int]] | None = None,
    ) -> list[Any]: ...
    def best(self, candidates: Iterable[Any], count: int) -> list[int]: ...
    def update(
        self,
        batch: Sequence[Any],
        costs: Sequence[Any],
        *,
        actions: Iterable[Any] | None = None,
        contexts: Sequence[Sequence[int]] | None = None,
        weights: Sequence[float] | None = None,
    ) -> None: ...
    def step(
        self,
        batch: Sequence[Any],
        gradients: Sequence[Any],
        *,
        actions: Iterable[Any] | None = None,
        contexts: Sequence[Sequence[int]] | None = None,
        weights: Sequence[float] | None = None,
    ) -> None: ...

@final
class Classifiers:
    def __new__(
        cls,
        triples: Iterable[tuple[Any, Actions | None, Scorer]] = (),
        factory: Callable[[Any, bool], tuple[Actions | None, Scorer]] | None = None,
        backbone: Backbone | None = None,
    ) -> Classifiers: ...
    @property
    def backbone(self) -> Backbone: ...
    def __iter__(self) -> Iterator[Classifier]: ...
    @property
    def n_actions(self) -> int: ...
    def add(self, name: Any, actions: Iterable[Any] | None, scorer: Scorer) -> Classifier: ...
    def multiclass(self, name: Any, actions: Iterable[Any] = ()) -> Classifier: ...
    def ranker(self, name: Any) -> Classifier: ...
    def find_ranker(self, name: Any) -> Classifier | None: ...
    @property
    def grows(self) -> bool: ...
    def regressor(self, *name: Any) -> Classifier: ...
    def grown(self, name: Any, actions: Iterable[Any] | None) -> Classifier: ...
