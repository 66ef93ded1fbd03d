"""Pickling a task for another process, which cannot import what a notebook or a script has defined."""

import io
import pickle
import sys
from typing import Any

import cloudpickle


def whole(task: Any) -> bytes:
    """A pickle of all of a task's parts."""
    with io.BytesIO() as stream:
        _TaskPickler(stream, type(task)).dump(task)
        return stream.getvalue()


class Portable:
    """Unpickles as `value`, even where its class cannot be imported."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (cloudpickle.dumps(self._value),)


def importable(function: Any) -> Any:
    """What another process finds under a function's name. As a decorator, a task has taken its place there."""
    module = getattr(function, "__module__", "")
    if module == "__main__" or module not in sys.modules or module in cloudpickle.list_registry_pickle_by_value():
        return None
    found: Any = sys.modules[module]
    for name in getattr(function, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found


class _TaskPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, kind: type) -> None:
        super().__init__(stream)
        self._kind: Any = kind

    def reducer_override(self, value: Any) -> Any:
        is_task = type(value) is self._kind
        if is_task and importable(value.function) is not value:
            # Made empty and then filled in, since its function may refer to it.
            return object.__new__, (self._kind,), vars(value)
        if callable(value) and not is_task and getattr(owner := importable(value), "function", None) is value:
            return getattr, (owner, "function")
        return super().reducer_override(value)
