"""Jobs on workers, which keep a copy of a model from one job to the next.

A worker may be new, and on a cluster any worker may get a job. So a job carries only the model's latest changes, and
a worker that has nothing to apply them to asks for the whole.
"""

import os
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Protocol

from l2s.errors import L2SError

CRASHES = 3
"""How often one round of jobs may lose its workers."""

SMALL_CHANGES = 200_000
"""Up to so many bytes of earlier changes go along with the latest, for a worker that had no job in a short round."""

MODELS_KEPT = 2
"""By each worker. The one that was used longest ago goes first."""


def require_jobs(n_jobs: object) -> None:
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or not 0 < abs(int(n_jobs)) <= 4096:
        raise L2SError(f"n_jobs is {n_jobs!r}; it must be a number of workers up to 4,096, or -1 for one per core")


def count_jobs(n_jobs: int) -> int:
    require_jobs(n_jobs)
    if n_jobs > 0:
        return int(n_jobs)
    import joblib

    return int(joblib.effective_n_jobs(n_jobs))


class Pool(Protocol):
    size: int

    def run(self, calls: Mapping[int, Callable[[], Any]]) -> dict[int, Any]:
        """Each call's result, under its number. Raises `BrokenExecutor` if a worker dies."""


class Backend:
    """The pool of a `joblib.Parallel`: threads, a cluster, or this thread alone."""

    def __init__(self, parallel: Any) -> None:
        self._parallel, self.size = parallel, int(parallel.n_jobs)

    def run(self, calls: Mapping[int, Callable[[], Any]]) -> dict[int, Any]:
        from concurrent.futures import BrokenExecutor

        try:
            return dict(zip(calls, self._parallel([(call, (), {}) for call in calls.values()]), strict=True))
        except Exception as error:
            if any(kind.__name__ == "RayError" for kind in type(error).__mro__):
                raise BrokenExecutor(str(error)) from error
            raise


@contextmanager
def pool(size: int) -> Iterator[Pool]:
    """Workers of joblib's active backend. Some keep their copies only as long as the block lasts."""
    import joblib

    from l2s.training.parallel import processes

    backend, _ = joblib.parallel.get_active_backend()
    local = type(backend) in (joblib.parallel.LokyBackend, joblib.parallel.MultiprocessingBackend)
    if local and backend.effective_n_jobs(size) > 1:
        with processes.borrowed(size) as workers:
            yield workers
    else:
        with joblib.Parallel(size, batch_size=1) as parallel:
            yield Backend(parallel)


def warn_of_other_code() -> None:
    warnings.warn(
        "the task acts otherwise on the workers than here, so it runs here alone. Workers import its modules from "
        "their files: reload any that you have edited, set no globals of theirs, and restart a cluster's workers",
        stacklevel=2,
    )


class Briefing(NamedTuple):
    """What a job knows of the shared object."""

    token: str
    version: int
    changes: tuple[bytes, ...]  # those that led to this version, the latest last
    whole: bytes | None


class Shared:
    """An object that the workers keep copies of. It changes only through `update`, which calls its `absorb`."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.traffic = 0  # bytes, both ways
        self._briefing, self._sent = Briefing(os.urandom(16).hex(), 0, (), None), False

    def update(self, change: Any) -> None:
        self.value.absorb(change)
        token, version, earlier, _ = self._briefing
        while sum(map(len, earlier)) > SMALL_CHANGES:
            earlier = earlier[1:]
        self._briefing = Briefing(token, version + 1, (*earlier, pickled(change)), None)

    def map(self, job: Callable[[Any, Any], Any], arguments: Sequence[Any], workers: Pool) -> list[Any]:
        """`job(copy, argument)` for each argument. A job may be run again, so it must leave the copy as it is."""
        from concurrent.futures import BrokenExecutor

        briefing, crashes = self._briefing if self._sent else self._whole(), 0
        payloads, results = [pickled((job, each)) for each in arguments], dict[int, bytes]()
        while waiting := [i for i in range(len(payloads)) if i not in results]:
            self.traffic += sum(
                len(payloads[i]) + sum(map(len, [*briefing.changes, briefing.whole or b""])) for i in waiting
            )
            try:
                answers = workers.run({i: partial(_serve, briefing, payloads[i]) for i in waiting})
                results |= {i: answer for i, answer in answers.items() if answer is not None}
            except BrokenExecutor as error:
                if (crashes := crashes + 1) == CRASHES:
                    raise L2SError(f"a worker died {CRASHES} times in a row; is memory short? Lower n_jobs") from error
            if len(results) < len(payloads) and briefing.whole is None:
                briefing = self._whole()
        self._sent = True
        self.traffic += sum(map(len, results.values()))
        return [pickle.loads(results[i]) for i in range(len(payloads))]

    def release(self, workers: Pool) -> None:
        """Let the workers that this reaches free their copies."""
        from concurrent.futures import BrokenExecutor

        with suppress(BrokenExecutor):
            workers.run(dict.fromkeys(range(4 * workers.size), partial(_forget, self._briefing.token)))

    def _whole(self) -> Briefing:
        return self._briefing._replace(changes=(), whole=pickled(self.value))


def pickled(value: Any) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except (TypeError, pickle.PicklingError) as error:
        raise L2SError(f"workers need a task, items and outputs that pickle, but: {error}; use n_jobs=1") from error


def copied(items: Any) -> Any:
    """Items as a worker gets them, for a `prepare` that may change what it is given."""
    return pickle.loads(pickled(items))


# The rest runs in a worker.
_copies: dict[str, tuple[int, Any]] = {}
_lock = threading.Lock()


def _serve(briefing: Briefing, payload: bytes) -> bytes | None:
    """The job's result, or None if this worker needs the whole object."""
    with _lock:
        version, value = _copies.pop(briefing.token, (0, None))
        if value is not None and 0 <= (behind := briefing.version - version) <= len(briefing.changes):
            for change in briefing.changes[len(briefing.changes) - behind :]:
                value.absorb(pickle.loads(change))
        elif briefing.whole is None:
            return None
        else:
            value = pickle.loads(briefing.whole)
        _copies[briefing.token] = briefing.version, value
        for token in list(_copies)[:-MODELS_KEPT]:
            del _copies[token]
    job, argument = pickle.loads(payload)
    return pickled(job(value, argument))


def _forget(token: str) -> None:
    with _lock:
        _copies.pop(token, None)
