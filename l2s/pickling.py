"""Pickling a task for another process, which cannot import what a notebook or a script has defined."""

import importlib
import io
import pickle
import sys
from typing import Any

import cloudpickle


def reduced(task: Any) -> tuple[Any, ...]:
    """A task's `__reduce__`: its name if another process can import it, and else all of its parts."""
    if _importable(task.function) is task:
        return named, (task.function.__module__, task.function.__qualname__)
    with io.BytesIO() as stream:
        _TaskPickler(stream, type(task)).dump(task)
        return pickle.loads, (stream.getvalue(),)


def named(module: str, qualified_name: str) -> Any:
    found: Any = importlib.import_module(module)
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found


def _importable(function: Any) -> Any:
    """What another process finds under a function's name. As a decorator, a task has taken its place there."""
    module = getattr(function, "__module__", "")
    if module == "__main__" or module not in sys.modules or module in cloudpickle.list_registry_pickle_by_value():
        return None
    return named(module, getattr(function, "__qualname__", ""))


class _TaskPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, kind: type) -> None:
        super().__init__(stream)
        self._kind: Any = kind

    def reducer_override(self, value: Any) -> Any:
        is_task = type(value) is self._kind
        if is_task and _importable(value.function) is not value:
            # Made empty and then filled in, since its function may refer to it.
            return object.__new__, (self._kind,), vars(value)
        if callable(value) and not is_task and getattr(owner := _importable(value), "function", None) is value:
            return getattr, (owner, "function")
        return super().reducer_override(value)
