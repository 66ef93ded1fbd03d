"""Finding the tasks that another refers to, since a model file names an inner model's task and does not hold it."""

import gc
from collections.abc import Iterator
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

from l2s.task import Task


def referents(root: object) -> Iterator[Any]:
    """The functions, tasks and small collections that an object's code can reach by name, the nearest first."""
    found: list[Any] = [root]
    seen = {id(root)}
    for value in found:
        yield value
        for each in _parts(value):
            if id(each) not in seen and (callable(each) or type(each) in (list, tuple, dict)):
                seen.add(id(each))
                found.append(each)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, FunctionType):
        codes = [value.__code__]
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, type(code))]
        names = {name for code in codes for name in code.co_names}
        cells = [each for cell in value.__closure__ or () for each in gc.get_referents(cell)]  # none if it is empty
        named = [*cells, *[each for key, each in value.__globals__.items() if key in names or isinstance(each, Task)]]
        modules = [vars(each) for each in named if isinstance(each, ModuleType)]
        members = [module[name] for module in modules for name in names & module.keys()]
        return [*named, *members, value.__defaults__, value.__kwdefaults__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, getattr(value.__self__, "__dict__", None)]
    if isinstance(value, list | tuple | dict):
        return list(value.values() if isinstance(value, dict) else value) if len(value) <= 100 else []
    return [] if isinstance(value, type) else list(getattr(value, "__dict__", {}).values())
