"""Finding the task that the user named."""

import importlib.util
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path

from l2s.errors import L2SError
from l2s.task import Task
from l2s.tasks import BUNDLED

_MODULE = "__l2s_task__"  # the file's own name might hide a library


def named(name: str) -> Task:
    """A bundled task, or the one at FILE.py:FUNCTION."""
    if name in BUNDLED:
        return BUNDLED[name]
    file, _, function = name.rpartition(":")
    if not (file and function):
        raise L2SError(f"there is no task {name!r}; choose from {', '.join(BUNDLED)}, or give FILE.py:FUNCTION")
    import cloudpickle

    path = Path(file).absolute()
    loader = SourceFileLoader(_MODULE, str(path))
    module = sys.modules[_MODULE] = importlib.util.module_from_spec(ModuleSpec(_MODULE, loader))
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    if not isinstance(task := getattr(module, function, None), Task):
        raise L2SError(f"{file} has no task {function!r}; define that function with @l2s.task above it")
    return task


def file_of(name: str) -> str | None:
    """The file that a task's name refers to, if any."""
    return name.rpartition(":")[0] or None


@contextmanager
def blaming_user_code() -> Iterator[None]:
    """Make one line of an exception that passed through the user's file."""
    try:
        yield
    except L2SError:
        raise
    except SyntaxError as error:
        raise L2SError(f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}") from error
    except Exception as error:
        # An exception from a worker has its frames only as text, in which cloudpickle may have renamed the file.
        file, text = getattr(sys.modules.get(_MODULE), "__file__", ""), "".join(traceback.format_exception(error))
        if not (file and (lines := re.findall(rf'File "(?:{re.escape(file)}|<dynamic-code>)", line (\d+)', text))):
            raise
        raise L2SError(f"{file}:{lines[-1]}: {type(error).__name__}: {error}") from error
