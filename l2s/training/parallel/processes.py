"""Worker processes on this machine.

joblib's own pools do not suit workers that hold a shard: they give a job to any worker, end one that grows, keep
modules that have since been reloaded, and outlive a parent that is killed.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

import cloudpickle
import joblib

from l2s.errors import TaskError

IDLE = 300  # seconds after which a worker with no job ends

# Ctrl-C is for the parent, which then ends its workers.
_START = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
from multiprocessing.connection import Connection
channel = Connection(int(sys.argv[1]))
parent, sys.path[:], sys.argv[:] = channel.recv()
from l2s.training.parallel.processes import serve
serve(channel, parent)
"""


class WorkerTraceback(Exception):
    """Where in a worker an exception arose, as text."""


class Worker:
    """A process that makes the calls that are sent to it. It ends with this object."""

    def __init__(self, threads: int) -> None:
        self.channel, theirs = Pipe()
        limits = dict.fromkeys(joblib.parallel.ParallelBackendBase.MAX_NUM_THREADS_VARS, str(threads))
        command = [sys.executable, "-Puc", _START, str(theirs.fileno())]
        with theirs:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], env=limits | dict(os.environ)
            )
        self.end = weakref.finalize(self, _end, self.process, os.getpid())
        self.send((os.getpid(), sys.path, sys.argv))

    def send(self, message: Any) -> None:
        with suppress(ConnectionError):  # a death shows in `receive`
            self.channel.send(message)

    def receive(self) -> Any:
        try:
            result, error, where = self.channel.recv()
        except EOFError, OSError:
            self.end()
            raise BrokenExecutor(f"a worker ended with status {self.process.returncode}") from None
        if error is not None:
            raise pickle.loads(error) from WorkerTraceback(where)
        return result


class Processes:
    """Workers that start when they are needed. The call numbered i always goes to the worker numbered i % `size`."""

    def __init__(self, size: int) -> None:
        self.size, self._workers = size, dict[int, Worker]()
        self._surroundings, self._imports = _surroundings(), _imports()

    def run(self, calls: Mapping[int, Callable[[], Any]]) -> dict[int, Any]:
        results, waiting = dict[int, Any](), list(calls)
        while waiting:
            turn = {number % self.size: number for number in waiting}
            results |= self._run({self._worker(place): number for place, number in turn.items()}, calls)
            waiting = [number for number in waiting if number not in results]
        return results

    def is_current(self) -> bool:
        """Whether new workers would be like these."""
        before, self._imports = self._imports, _imports()
        reloaded = any(self._imports.get(name) is not spec for name, spec in before.items())
        return not reloaded and self._surroundings == _surroundings()

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].end()

    def _run(self, turn: dict[Worker, int], calls: Mapping[int, Callable[[], Any]]) -> dict[int, Any]:
        for worker, number in turn.items():
            worker.send(calls[number])
        busy, results, death = {worker.channel: worker for worker in turn}, {}, None
        while busy:
            ready: Any = wait(list(busy))
            worker = busy.pop(ready[0])
            try:
                results[turn[worker]] = worker.receive()
            except BrokenExecutor as error:
                death = error  # the others finish, and keep their shards
        if death is not None:
            raise death
        return results

    def _worker(self, place: int) -> Worker:
        if place not in self._workers or self._workers[place].process.poll() is not None:
            self._workers[place] = Worker(threads=max(1, joblib.cpu_count() // self.size))
        return self._workers[place]


_kept: dict[str, Processes] = {}


@contextmanager
def borrowed(size: int) -> Iterator[Processes]:
    """The workers that were last used, if they are free and still current, or else new ones."""
    kept = _kept.pop("free", None)
    processes = kept if kept is not None and kept.size == size and kept.is_current() else Processes(size)
    del kept
    try:
        yield processes
    except BaseException:
        processes.close()
        raise
    if processes.is_current():
        _kept["free"] = processes


def _imports() -> dict[str, Any]:
    """Each module's spec, which a reload replaces. Asking a lazy module for it would load that."""
    return {
        name: object.__getattribute__(module, "__dict__").get("__spec__")
        for name, module in sys.modules.copy().items()
        if issubclass(type(module), type(sys))
    }


def _surroundings() -> tuple[Any, ...]:
    return os.getpid(), os.getcwd(), list(sys.path), dict(os.environ)


def _end(process: subprocess.Popen[bytes], parent: int) -> None:
    if os.getpid() == parent:  # and not a fork of it
        process.kill()
        process.wait()


# The rest runs in a worker.
def serve(channel: Connection, parent: int) -> None:
    threading.Thread(target=_follow, args=[parent], daemon=True).start()
    gc.set_threshold(50_000)  # a shard is many objects, and few of them are in cycles
    with suppress(EOFError, OSError):
        while channel.poll(IDLE):
            channel.send(_answer(channel.recv()))


def _answer(call: Callable[[], Any]) -> tuple[Any, bytes | None, str]:
    try:
        return call(), None, ""
    except BaseException as error:
        where = traceback.format_exc()
        try:
            pickle.loads(raised := cloudpickle.dumps(error))
        except Exception:
            raised = pickle.dumps(TaskError(f"{type(error).__name__}: {error}"))
        return None, raised, where


def _follow(parent: int) -> None:
    """End when the parent has, even in the middle of a job."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
