"""What a task receives in place of `search` when it runs within another."""

from typing import Any

from l2s.search import Search


class Relay:
    """It has the inner task's own `setup`, and passes every call on. Subclasses step into some."""

    def __init__(self, search: Search, setup: Any) -> None:
        self.search, self.setup = search, setup

    @property
    def step(self) -> int:
        return self.search.step

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(self.search, name)
        return found


class Named(Relay):
    """For a part of a composition, whose loss has its name."""

    def __init__(self, search: Search, setup: Any, name: str) -> None:
        super().__init__(search, setup)
        self.name = name

    def loss(self, value: Any, name: str | None = None, /) -> None:
        self.search.loss(value, self.name)


class Sharing(Named):
    """For one of several parts in a search. It has its own classifiers, and shares the others' rankers.

    Its promises of `state` are dropped, since the future depends on the other parts too.
    """

    def __init__(self, search: Search, setup: Any, name: str) -> None:
        super().__init__(search, setup, name)
        self._start = search.step

    @property
    def step(self) -> int:
        return self.search.step - self._start

    def predict(self, *arguments: Any, learner: Any = None, state: Any = None, **options: Any) -> Any:
        return self.search.predict(*arguments, learner=own(self.name, learner), **options)

    def choose(self, *arguments: Any, state: Any = None, **options: Any) -> int:
        return self.search.choose(*arguments, **options)


class Apart(Sharing):
    """The same with its own rankers."""

    def choose(self, *arguments: Any, learner: Any = None, state: Any = None, **options: Any) -> int:
        return self.search.choose(*arguments, learner=own(self.name, learner), **options)


def own(part: str, learner: Any) -> Any:
    """The name of a part's learner among those of the whole."""
    return part if learner is None else (part, learner)
