"""One pass over items as they come, for `partial_fit`."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from l2s.algorithms.base import Algorithm
from l2s.data.pairs import paired
from l2s.data.streams import Numbered, unzipped, window
from l2s.decoding.decoder import Decoder
from l2s.errors import located
from l2s.graph.cache import Cache
from l2s.task import Setup, Task
from l2s.training.corrections import correct
from l2s.training.fitting import nothing_learned
from l2s.training.trainer import Report, Trainer

LONE_ITEMS = 1_000
"""Calls with a single item that count as one pass, by which algorithms hand over from the reference."""


def online_pass(
    trainer: Trainer, algorithm: Algorithm, seed: int, decoder: Decoder, pairs: Iterator[Numbered]
) -> Report:
    """Each item is surveyed just before it is learned from, and corrected just after."""

    def items() -> Iterator[tuple[int, Any]]:
        for item, examples in trainer.prepared(pairs):
            if trainer.meet(item, examples):
                trainer.go_online()
                yield item, examples

    def then(item: int, examples: Any) -> None:
        if not trainer.backbone.defers_updates:
            correct(trainer.averaged(), examples, item, decoder, not algorithm.obeys_loss)

    report = trainer.train(algorithm, f"{seed} {trainer.passes} {trainer.items_seen}", items(), Cache(), then)
    if report.items > 1 or trainer.items_seen % LONE_ITEMS == 0:
        trainer.end_pass(algorithm)
    return report


def begin(
    start: Callable[[Any, Any], tuple[Trainer, Any, Any]], task: Task, pairs: Iterator[Numbered], has_y: bool
) -> tuple[Trainer, Iterator[Numbered]]:
    """A new trainer, and the pairs to train it on. A `setup` that can be updated reads only the first window."""
    if task.setup is None:
        return start([], [] if has_y else None)[0], pairs
    X, y = unzipped(pair for _, pair in (pairs if task.update is None else window(pairs)))
    trainer, X, y = start(X, y if has_y else None)
    return trainer, chain(enumerate(paired(X, y)), updating(trainer, pairs))


def updating(trainer: Trainer, pairs: Iterator[Numbered]) -> Iterator[Numbered]:
    """The pairs to train on, each once the task's `update` has seen it."""
    for item, (x, y) in pairs:
        if trainer.task.update is None:
            yield item, (x, y)
            continue
        given = [x], [y] if trainer.took_y else None
        with located(f"item {item}"):
            trainer.setup, items, labels = Setup.of(trainer.task.update(trainer.setup, *given), *given)
        trainer.program.setup = trainer.setup
        yield from ((item, pair) for pair in paired(items, labels))


def require_means(algorithm: Algorithm, report: Report) -> None:
    """A first batch may be too small to hold a lesson, but it must have the means to teach."""
    able = (algorithm.obeys_loss and report.declared_loss) or (not algorithm.needs_loss and report.has_oracle)
    if not report.decisions or (report.has_choice and not able):
        raise nothing_learned(algorithm, report)
