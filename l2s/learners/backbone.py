"""What all the learners of one model share, and the settings that make it."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from l2s.learners.interface import Learner, Scorer

REGRESSOR = "l2s critic"
"""The first part of every regressor's name, as model files hold it."""


def is_regressor(name: Any) -> bool:
    """Whether the classifier of this name estimates one number, and makes no decisions."""
    return isinstance(name, tuple) and name[:1] == (REGRESSOR,)


class Backbone(ABC):
    """It makes each classifier's learner. Linear learners share nothing more, so the other methods are idle here."""

    module: Any = None
    """What the task's function reads as `search.module`."""

    is_noisy = False
    """Features may change from one run to the next, as with dropout, unless it is `resting`."""

    learns_features = False
    """Features depend on the weights, so those of one pass are stale by the next."""

    defers_updates = False
    """An update waits for the end of its mini-batch, so it does not show in the next scores."""

    @abstractmethod
    def learner(self, name: Any, state: dict[str, Any] | None = None) -> Learner:
        """A new learner for a classifier, or the one whose `state` this is."""

    def scorer(self, name: Any, state: dict[str, Any]) -> Scorer:
        """A scorer that will learn no more."""
        return self.learner(name, state).snapshot()

    def training(self, seed: str) -> AbstractContextManager[object]:
        """Around a pass. By its end every lesson has had its effect."""
        return nullcontext()

    def after_item(self) -> None:  # noqa: B027
        """Called within `training`."""

    def resting(self) -> AbstractContextManager[object]:
        """Around runs that are not learned from."""
        return nullcontext()

    def frozen(self) -> Backbone:
        """The one to predict with."""
        return self

    def copy(self, learners: list[Learner]) -> tuple[Backbone, list[Learner]]:
        """An independent backbone and learners in the same state."""
        return self, [learner.copy() for learner in learners]

    def state(self, resumable: bool) -> Any:
        """Plain data for `Settings.start`."""
        return None


class Settings(ABC):
    """A kind of learner, as users give it to `Model`."""

    is_portable: ClassVar[bool] = False
    """Its lessons and its changes are plain data, which can go to another process."""

    @property
    def mixes(self) -> bool:
        """False to train in one process whatever `n_jobs` is."""
        return True

    def plain(self) -> dict[str, Any] | None:
        """The settings as a model file holds them, or None if they are code."""
        return None

    @abstractmethod
    def start(self, setup: Any, seed: int, state: Any = None) -> Backbone:
        """A new backbone, or the one whose `state` this is."""
