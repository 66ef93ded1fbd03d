"""All that a model has learned, and the passes that teach it more."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from typing import Any

from l2s.algorithms.base import Algorithm, Epoch, Outcome, Shelf
from l2s.errors import L2SError, TaskError
from l2s.items import listed
from l2s.learners import Linear
from l2s.learners.interface import Learner
from l2s.search import audit
from l2s.search.actions import Actions
from l2s.search.graph import Graph
from l2s.search.heads import Heads
from l2s.search.policies import NoActions
from l2s.search.search import Program
from l2s.search.walks import survey
from l2s.task import Setup, Task

Items = Iterable[tuple[int, Any]]
"""Each item's number, and the examples that `prepare` made of it."""


@dataclass
class Report:
    """What one pass met on its roll-ins."""

    items: int = 0
    decisions: int = 0
    loss: float = 0.0
    advised: bool = False  # the reference had an opinion somewhere
    contested: bool = False  # some decision had more than one option

    def add(self, outcome: Outcome) -> None:
        self.items += 1
        self.decisions += len(outcome)
        self.loss += outcome.total
        self.advised |= outcome.advised
        self.contested = self.contested or bool(outcome.contested)


@dataclass
class Trainer:
    """A task's learners, and how far their training has come."""

    task: Task
    learner: Linear
    setup: Any
    took_y: bool  # the labels came as `y`, and not inside X
    advised: bool = False  # some roll-in met an oracle
    passes: int = 0
    items_seen: int = 0
    earlier: list[Heads] = field(default_factory=list)  # see `Epoch.earlier`
    program: Program = field(init=False)

    def __post_init__(self) -> None:
        self.program = Program(self.task, self.setup, Heads(factory=partial(_new_head, self.task, self.learner)))

    @classmethod
    def start(cls, task: Task, learner: Linear, X: Any, y: Any) -> tuple["Trainer", Any, Any]:
        """A new trainer, once the task's `setup` has run, and the X and y to train it on."""
        setup = None
        if task.setup is not None:
            X, y = listed(X, y)
            if isinstance(setup := task.setup(X, y), Setup):
                setup, X, y = setup
        return cls(task, learner, setup, took_y=y is not None), X, y

    def lacks_labels(self, y: object) -> bool:
        return y is None and self.took_y and self.task.prepare is not None

    def require_labels(self, y: object) -> None:
        if self.lacks_labels(y):
            raise L2SError("the labels are missing: this model was trained on X and y, so give it y too")

    def prepared(self, pairs: Iterable[tuple[Any, Any]]) -> Iterator[tuple[int, Any]]:
        return ((item, self.task.examples(x, y, self.setup, item)) for item, (x, y) in enumerate(pairs))

    def survey(self, items: Items) -> None:
        """The reference pass: collect the actions before any update."""
        waiting = [(item, examples) for item, examples in items if not self._survey(item, examples, item)]
        for item, examples in waiting:
            try:
                survey(Graph(self.program, examples, item))
            except NoActions as error:
                raise TaskError(f"there is nothing to learn from: {error}. Were the labels left out?") from None

    def surveyed(self, items: Items) -> Iterator[tuple[int, Any]]:
        """The items, each surveyed just before it is learned from: for data that passes only once."""
        return ((item, examples) for item, examples in items if self._survey(item, examples, self.items_seen))

    def epoch(self, algorithm: Algorithm, seed: int, items: Items, shelf: Shelf) -> Report:
        """One pass over the items."""
        epoch, report = Epoch(self.passes, Random(f"{seed} {self.passes}"), self.earlier, shelf), Report()
        for item, examples in items:
            graph = Graph(self.program, examples, item, audit.is_due(self.items_seen, epoch.random))
            if graph.audited:
                audit.check_repeats(Graph(self.program, examples, item, audited=True))
            report.add(algorithm.train(graph, epoch))
            self.items_seen += 1
        self.passes += 1
        self.advised |= report.advised
        if algorithm.memory:
            self.earlier = [*self.earlier, self._heads(lambda each: each.snapshot())][-algorithm.memory :]
        return report

    def has_learned(self) -> bool:
        return any(learner.lessons for learner in self._learners())

    def averaged(self) -> Program:
        """The task as it predicts now. It is cheap to make, and good until the next pass."""
        return Program(self.task, self.setup, self._heads(lambda learner: learner.averaged()))

    def snapshot(self) -> Program:
        """The same on a copy of the averaged weights, which takes time to make and predicts faster."""
        return Program(self.task, self.setup, self._heads(lambda learner: learner.snapshot()))

    def copy(self) -> "Trainer":
        copy = replace(self)
        for head, learner in zip(self.program.heads, self._learners(), strict=True):
            copy._add(head.name, head.actions, learner.copy())
        return copy

    def state(self, resumable: bool) -> dict[str, Any]:
        """Plain data for `restore`, with the optimiser's state if `resumable`."""
        state = {name: getattr(self, name) for name in ("setup", "took_y", "advised", "passes", "items_seen")}
        state["heads"] = [
            (head.name, None if head.actions is None else list(head.actions), head.scorer.state(resumable))
            for head in self.program.heads
        ]
        state["earlier"] = [[head.scorer.state(False) for head in heads] for heads in self.earlier if resumable]
        return state

    @classmethod
    def restore(cls, task: Task, learner: Linear, state: dict[str, Any]) -> "Trainer":
        trainer = cls(task, learner, **{key: state[key] for key in state.keys() - {"heads", "earlier"}})
        for name, actions, learned in state["heads"]:
            trainer._add(name, actions, learner.build(learned))
        for scorers in state["earlier"]:
            pairs = zip(trainer.program.heads, scorers, strict=False)
            triples = [(head.name, head.actions, learner.build(learned).averaged()) for head, learned in pairs]
            trainer.earlier.append(Heads(triples))
        return trainer

    def _add(self, name: Any, actions: Iterable[Any] | None, learner: Learner) -> None:
        declared = self.task.declared_actions(name) is not None
        self.program.heads.add(name, None if actions is None else Actions(actions, declared), learner)

    def _survey(self, item: int, examples: Any, items_seen: int) -> bool:
        """False if the item has no labels and comes before any action is known."""
        try:
            survey(Graph(self.program, examples, item, items_seen < audit.FIRST_ITEMS))
        except NoActions:
            return False
        return True

    def _learners(self) -> list[Learner]:
        return [head.scorer for head in self.program.heads if isinstance(head.scorer, Learner)]

    def _heads(self, scorer: Callable[[Learner], Any]) -> Heads:
        pairs = zip(self.program.heads, self._learners(), strict=True)
        return Heads([(head.name, head.actions, scorer(learner)) for head, learner in pairs])


def _new_head(task: Task, learner: Linear, name: Any, chooses: bool) -> tuple[Actions | None, Learner]:
    declared = task.declared_actions(name)
    return None if chooses else Actions(declared or (), declared is not None), learner.build()
