"""Telling the user early that an epoch will take minutes."""

import threading
import time
from collections.abc import Iterable, Iterator

from l2s.search.search import Program
from l2s.training.progress import Progress

PERIOD = 3.0
"""Seconds between looks. They come from a thread, since one item may take minutes."""

LONG = 120.0
"""Seconds, for an epoch."""

ROLLOUT_CURE = (
    "A roll-out runs the function again: give it an oracle or `costs`, promise `markov_order=`, "
    "hand over its state with `search.loop`, or sample with LOLS(steps=..., actions=...)"
)
RUN_CURE = "Pass features as functions or make them in `prepare`, or set `n_jobs`"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 1 else "under a second"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


class Forecast:
    """It speaks at most once, and has no say in what is learned."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._is_due = progress, progress.announces

    def watch[T](self, items: Iterable[T], total: int | None, program: Program) -> Iterable[T]:
        """The items of one epoch."""
        return self._watched(items, total, program) if self._is_due and total else items

    def _watched[T](self, items: Iterable[T], total: int, program: Program) -> Iterator[T]:
        start, rollouts, begun, over = time.perf_counter(), program.rollouts, 0, threading.Event()

        def look() -> None:
            while self._is_due and not over.wait(PERIOD):
                if (seconds := (time.perf_counter() - start) * total / max(1, begun)) >= LONG:
                    self._is_due = False
                    self._progress.announce(_warning(seconds, begun, program.rollouts - rollouts))

        threading.Thread(target=look, daemon=True).start()
        try:
            for item in items:
                begun += 1
                yield item
        finally:
            over.set()


def _warning(seconds: float, items: int, rollouts: int) -> str:
    news = f"l2s: an epoch will take {'about' if items > 1 else 'at least'} {duration(seconds)}"
    if rollouts > 10 * items:
        return f"{news}, since its first {items:,} items have needed {rollouts:,} roll-outs. {ROLLOUT_CURE}."
    return f"{news}, most of it in the task's function and its features. {RUN_CURE}."
