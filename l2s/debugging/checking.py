"""`l2s.check`: a report on a task, for its author."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from random import Random
from typing import Any, NamedTuple

from l2s._util.validation import require_integer
from l2s.algorithms import DEFAULTS, as_algorithm
from l2s.data.pairs import paired, sequences
from l2s.errors import BrokenPromise, L2SError, Unrepeatable
from l2s.graph import Graph, audit, budget
from l2s.graph.cache import Cache
from l2s.graph.policies import REFERENCE, Policy, Scripted, Uniform
from l2s.graph.rollin import RollIn
from l2s.graph.rollouts import RollOuts
from l2s.learners import Linear
from l2s.learners.backbone import Settings
from l2s.search.search import Program
from l2s.task import Task, require_task
from l2s.training.forecast import duration
from l2s.training.trainer import Trainer

Items = list[tuple[int, Any]]

HIGHEST_ORDER = 3
"""That is tried, unless `history` is longer."""

RANDOM_PATHS = 4
TRIAL_SECONDS = 2

REALLY_ROLLED = Scripted([], REFERENCE)
"""The reference under another name, for which the task's `costs` do not stand in."""


class Deviation(NamedTuple):
    item: int
    step: int
    action: Any
    gain: float  # by how much it beats the reference


@dataclass(repr=False)
class Check:
    """What `check` found. None means that a question did not arise, or could not be answered."""

    items: int
    deterministic: bool = True
    promises_hold: bool | None = None
    declares_loss: bool | None = None
    reference_loss: float | None = None  # the mean
    better_deviations: list[Deviation] = field(default_factory=list)
    executions: float | None = None  # per item, to roll out the reference
    markov_order: int | None = None  # the least that holds
    markov_would_hold: bool | None = None  # for `markov=True`, if no order is promised
    markov_executions: float | None = None  # under that order, if it is a stronger promise
    markov_speedup: float | None = None  # of those roll-outs, as measured
    recommendation: str | None = None
    seconds: float | None = None  # an estimate for the default `fit` on all of the data
    problems: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether the task is sound to train."""
        return self.deterministic and self.promises_hold is not False

    def __repr__(self) -> str:
        answer = {True: "yes", False: "NO", None: "-"}
        lines = [f"Checked {self.items} items.", f"Deterministic: {answer[self.deterministic]}"]
        if self.deterministic:
            lines.append(f"Promises hold: {'none made' if self.promises_hold is None else answer[self.promises_hold]}")
        if self.declares_loss is False:
            lines.append("Loss: never declared, so only imitation can train this task")
        elif self.reference_loss is not None:
            lines.append(
                f"Reference reaches zero loss: {answer[self.reference_loss == 0]} (mean {self.reference_loss:g})"
            )
            lines.append(f"One-step deviations that beat it: {len(self.better_deviations)}")
            lines += [f"  item {i}, step {t}: {a!r} gains {gain:g}" for i, t, a, gain in self.better_deviations[:3]]
        if self.executions is not None:
            lines.append(f"Executions per item, with roll-outs: {self.executions:.0f}")
        if self.markov_executions is not None:
            saving = f"{self.markov_executions:.0f} executions per item, {self.markov_speedup:.1f}x as fast"
            lines.append(f"markov_order={self.markov_order} would hold on this data ({saving})")
        elif self.markov_would_hold is False:
            lines.append("No small markov_order would hold on this data")
        if self.seconds is not None:
            lines.append(f"Recommended: {self.recommendation}. It should take {duration(self.seconds)}.")
        return "\n".join([*lines, *self.problems])


def check(
    task: Task, X: Iterable[Any], y: Iterable[Any] | None = None, limit: int = 100, *, learner: Settings | None = None
) -> Check:
    """Examine a task on the first `limit` items. A misuse of `search` raises, as in `fit`."""
    require_task(task)
    require_integer("limit", limit, 1)
    trainer, X, y = Trainer.start(task, learner or task.defaults.get("learner", Linear()), 0, *sequences(X, y))
    items = list(trainer.prepared(enumerate(islice(paired(X, y), limit))))
    if not items:
        raise L2SError("there are no items to check")
    with trainer.backbone.resting():
        report = _report(trainer, items)
    if report.ok:
        _recommend(report, trainer, items, len(X))
    return report


def _recommend(report: Check, trainer: Trainer, items: Items, size: int) -> None:
    """Train for a moment as `fit` would, to see what it finds and how fast it goes."""
    defaults = {**DEFAULTS, **trainer.task.defaults}
    algorithm, start = as_algorithm(defaults["algorithm"]), time.perf_counter()
    in_time = takewhile(lambda _: time.perf_counter() - start < TRIAL_SECONDS, items)
    trial = trainer.train(algorithm, "check", in_time, Cache())
    report.seconds = (time.perf_counter() - start) / max(1, trial.items) * size * defaults["epochs"]
    report.recommendation = f"the default, {algorithm}"
    if findings := algorithm.findings(trainer.algorithm_state):
        report.recommendation += f": {findings}"
    if report.markov_executions is not None:
        report.recommendation += f". Promise markov_order={report.markov_order} if it holds for every input"


def _report(trainer: Trainer, items: Items) -> Check:
    task, report = trainer.task, Check(len(items))
    try:
        trainer.survey(items)
        for item, examples in items:
            audit.check_repeats(Graph(trainer.program, examples, item, audited=True))
        _examine(trainer.program, items, report)
    except (Unrepeatable, BrokenPromise) as error:
        report.deterministic = isinstance(error, BrokenPromise)
        report.promises_hold = False if report.deterministic else None
        report.problems.append(str(error))
        return report
    seconds, report.executions = _cost(trainer.program, items)
    report.markov_order = task.order
    for order in range(max(task.history, HIGHEST_ORDER) + 1 if task.order is None else task.order):
        promised = Program(replace(task, markov_order=order), trainer.setup, trainer.program.classifiers)
        with suppress(Unrepeatable, BrokenPromise):
            _examine(promised, items, Check(len(items)))
            merged_seconds, report.markov_executions = _cost(promised, items)
            report.markov_order, report.markov_speedup = order, seconds / merged_seconds
            break
    if task.order is None:
        report.markov_would_hold = report.markov_order is not None and report.markov_order <= task.history
    return report


def _examine(program: Program, items: Items, report: Check) -> None:
    """Roll out the reference from its own path, with every revisit audited."""
    total, merges = 0.0, False
    for item, examples in items:
        graph = Graph(program, examples, item, audited=True)
        path = RollIn(graph, REFERENCE)
        policies = _points(path, REALLY_ROLLED)
        for step, costs in RollOuts(graph, path, policies).costs().items():
            if (gain := costs[path.options[step]] - min(costs)) > 1e-9:
                report.better_deviations.append(
                    Deviation(item, step, path.nodes[step].action(costs.index(min(costs))), gain)
                )
        audit.check_merges(graph, path, policies)
        for seed in range(RANDOM_PATHS * graph.merges):  # one mistake at a time may not show all that matters
            RollIn(graph, Uniform(seed))
        total += path.total
        merges |= any(node.merges for node in path.nodes)
    report.promises_hold, report.declares_loss = merges or None, program.declared_loss
    report.reference_loss = total / len(items) if program.declared_loss else None


def _cost(program: Program, items: Items) -> tuple[float, float]:
    """The seconds that reference roll-outs take, and their executions per item."""
    start, executions = time.perf_counter(), 0
    for item, examples in items:
        graph = Graph(program, examples, item)
        path = RollIn(graph, REFERENCE, with_costs=True)
        RollOuts(graph, path, _points(path, REFERENCE))
        executions += graph.executions
    return time.perf_counter() - start, executions / len(items)


def _points(path: RollIn, policy: Policy) -> dict[int, Policy]:
    steps = path.has_choice
    return dict.fromkeys(sorted(Random(0).sample(steps, min(len(steps), budget.CHECK_POINTS))), policy)
