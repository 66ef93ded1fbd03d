"""The errors that l2s raises for a user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["FormatError", "L2SError", "ModelFileError", "NotFittedError", "TaskError", "located"]


class L2SError(ValueError):
    """A mistake in a task, its data or a file. The message says where it is and how to mend it."""


class TaskError(L2SError):
    """The task's function misused `search`, or broke a promise."""


class Unrepeatable(TaskError):
    """Two runs with the same input and the same actions went differently."""


class BrokenPromise(TaskError):
    """Runs that a promise let the driver merge or copy went on differently."""


class UnequalLoss(BrokenPromise):
    """They declared different losses, which matters only to an algorithm that adds up the losses of edges."""


class FormatError(L2SError):
    """A data file is not what its format requires."""


class NothingToLearn(TaskError):
    """No decision of the training data held a lesson."""


class ModelFileError(L2SError):
    """A model file is damaged, too new, or of another task."""


class NotFittedError(L2SError):
    """The model has not been trained."""


class MissingExtra(L2SError, ImportError):
    """A feature needs a library that is not installed."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Begin the message of any `L2SError` from the block with its place."""
    try:
        yield
    except L2SError as error:
        error.args = (f"{place}: {error}",)
        raise
