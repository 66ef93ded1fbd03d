"""All that a model has learned, and the passes that teach it more."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from itertools import islice, zip_longest
from random import Random
from typing import Any

from l2s.algorithms.base import Algorithm, Epoch, Outcome, State
from l2s.data.pairs import sequences
from l2s.errors import L2SError, TaskError
from l2s.graph import Graph, audit
from l2s.graph.cache import Cache
from l2s.graph.policies import NoActions
from l2s.graph.records import Records
from l2s.graph.rollin import survey
from l2s.learners.actions import Actions
from l2s.learners.backbone import Backbone, Settings
from l2s.learners.classifiers import Classifiers
from l2s.learners.interface import Learner
from l2s.learners.scopes import is_draft
from l2s.search.search import Program
from l2s.task import Setup, Task

Items = Iterable[tuple[int, Any]]
"""Each item's number, and the examples that `prepare` made of it."""


@dataclass
class Report:
    """What one pass met on its roll-ins."""

    items: int = 0
    decisions: int = 0
    loss: float = 0.0
    has_oracle: bool = False  # the reference had an opinion somewhere
    has_choice: bool = False  # some decision had more than one option
    declared_loss: bool = False  # the function has called `search.loss`
    rollouts: int = 0  # of one action each
    traffic: int = 0  # bytes to and from workers

    def plus(self, other: Report) -> Report:
        return Report(
            *(a or b if type(a) is bool else a + b for a, b in zip(astuple(self), astuple(other), strict=True))
        )

    def add(self, outcome: Outcome) -> None:
        self.items += 1
        self.decisions += len(outcome)
        self.loss += outcome.total
        self.has_oracle |= outcome.has_oracle
        self.has_choice = self.has_choice or bool(outcome.has_choice)


@dataclass
class Trainer:
    """A task's learners, and how far their training has come."""

    task: Task
    learner: Settings
    backbone: Backbone
    setup: Any
    took_y: bool  # the labels came as `y`, and not inside X
    has_oracle: bool = False  # some roll-in met an oracle
    passes: int = 0
    items_seen: int = 0
    algorithm_state: State = field(default_factory=State)
    program: Program = field(init=False)

    def __post_init__(self) -> None:
        classifiers = Classifiers(factory=partial(_new_classifier, self.task, self.backbone), backbone=self.backbone)
        self.program = Program(self.task, self.setup, classifiers, self.algorithm_state)

    def __reduce__(self) -> tuple[Any, ...]:
        return Trainer.restore, (self.task, self.learner, self.state(resumable=True))

    @classmethod
    def start(cls, task: Task, learner: Settings, seed: int, X: Any, y: Any) -> tuple[Trainer, Any, Any]:
        """A new trainer, once the task's `setup` has run, and the X and y to train it on."""
        setup = None
        if task.setup is not None:
            X, y = sequences(X, y)
            setup, X, y = Setup.of(task.setup(X, y), X, y)
        return cls(task, learner, learner.start(setup, seed), setup, took_y=y is not None), X, y

    def lacks_labels(self, y: object) -> bool:
        return y is None and self.took_y and self.task.prepare is not None

    def require_labels(self, y: object) -> None:
        if self.lacks_labels(y):
            raise L2SError("the labels are missing: this model was trained on X and y, so give it y too")

    def prepared(self, pairs: Iterable[tuple[int, tuple[Any, Any]]]) -> Iterator[tuple[int, Any]]:
        return ((item, self.task.examples(x, y, self.setup, item)) for item, (x, y) in pairs)

    def survey(self, items: Items, partial: bool = False) -> int:
        """The reference pass, which collects the actions before any update. Returns a fingerprint of what it met.

        The items must name some action, unless they are `partial`: one share of the data.
        """
        fingerprint, waiting = 0, None
        for item, examples in items:
            if (digest := self._survey(item, examples, item)) is None:
                waiting = waiting or Graph(self.program, examples, item)
            fingerprint += digest or 0
        if waiting is not None and not partial:
            try:
                survey(waiting)
            except NoActions as error:
                raise TaskError(f"there is nothing to learn from: {error}. Were the labels left out?") from None
        return fingerprint

    def meet(self, item: int, examples: Any) -> bool:
        """Survey an item that passes only once. False if it has no labels and comes before any action is known."""
        return self._survey(item, examples, self.items_seen) is not None

    def epoch(self, algorithm: Algorithm, seed: int, items: Items, cache: Cache) -> Report:
        """One pass over the items."""
        report = self.train(algorithm, f"{seed} {self.passes}", items, cache)
        self.end_pass(algorithm)
        return report

    def train(
        self,
        algorithm: Algorithm,
        seed: str,
        items: Items,
        cache: Cache,
        then: Callable[[int, Any], None] | None = None,
    ) -> Report:
        """Learn from the items, as all or part of a pass. `then(item, examples)` is called once one is learned from."""
        backbone, random, report, algorithm = self.backbone, Random(seed), Report(), algorithm.phase(self.passes)
        # A lattice of tensors would be stale by the next pass.
        epoch = Epoch(self.passes, random, self.algorithm_state, Cache() if backbone.learns_features else cache)

        def graphs() -> Iterator[Graph]:
            for seen, (item, examples) in enumerate(items, self.items_seen):
                if due := audit.is_due(seen, random):
                    self._audit(algorithm, item, examples)
                yield Graph(self.program, examples, item, due and not backbone.is_noisy)

        rollouts = self.program.rollouts
        with backbone.training(seed):
            for graph, outcome in _trained(algorithm, graphs(), epoch):
                report.add(outcome if hasattr(outcome, "has_choice") else graph.rollin())
                backbone.after_item()
                self.items_seen += 1
                if then is not None:
                    then(graph.item, graph.examples)
        self.has_oracle |= report.has_oracle
        report.declared_loss, report.rollouts = self.program.declared_loss, self.program.rollouts - rollouts
        return report

    def end_pass(self, algorithm: Algorithm) -> None:
        phase, self.passes = algorithm.phase(self.passes), self.passes + 1
        for learner in self.learners():
            learner.end_pass()
        phase.end_epoch(self.algorithm_state, lambda: self._classifiers(lambda learner: learner.snapshot()))

    def go_online(self) -> None:
        for learner in self.learners():
            learner.go_online()

    def has_learned(self) -> bool:
        return any(learner.lessons for learner in self.learners())

    def averaged(self) -> Program:
        """The task as it predicts now. It is cheap to make, and good until the next pass."""
        program = self._program(lambda learner: learner.averaged())
        program.usual_weight = self.program.usual_weight
        return program

    def snapshot(self) -> Program:
        """The same on a copy of the averaged weights, which takes time to make and predicts faster."""
        return self._program(lambda learner: learner.snapshot())

    def copy(self) -> Trainer:
        backbone, learners = self.backbone.copy(self.learners())
        copy = replace(
            self, backbone=backbone, algorithm_state=State(self.algorithm_state, self.algorithm_state.policies)
        )
        for classifier, learner in zip(self.program.classifiers, learners, strict=True):
            copy._add(classifier.name, classifier.actions, learner)
        copy.program.usual_weight.absorb(self.program.usual_weight.state())
        return copy

    def state(self, resumable: bool) -> dict[str, Any]:
        """Plain data for `restore`, with the optimiser's state if `resumable`."""
        state = {name: getattr(self, name) for name in ("setup", "took_y", "passes", "items_seen")}
        state["advised"] = self.has_oracle
        state |= {"tallies": dict(self.algorithm_state), "backbone": self.backbone.state(resumable)}
        state["usual_weight"] = self.program.usual_weight.state()
        state["heads"] = [
            (
                classifier.name,
                None if classifier.actions is None else list(classifier.actions),
                classifier.scorer.state(resumable),
            )
            for classifier in self.program.classifiers
            if resumable or not is_draft(classifier)
        ]
        state["earlier"] = [
            [classifier.scorer.state(False) for classifier in classifiers]
            for classifiers in self.algorithm_state.policies
            if resumable
        ]
        return state

    @classmethod
    def restore(cls, task: Task, learner: Settings, state: dict[str, Any]) -> Trainer:
        backbone = learner.start(state["setup"], 0, state.get("backbone"))
        counts = state["passes"], state["items_seen"], State(state.get("tallies"))
        trainer = cls(task, learner, backbone, state["setup"], state["took_y"], state["advised"], *counts)
        if "usual_weight" in state:
            trainer.program.usual_weight.absorb(state["usual_weight"])
        for name, actions, learned in state["heads"]:
            trainer._add(name, actions, backbone.learner(name, learned))
        for scorers in state["earlier"]:
            pairs = zip(trainer.program.classifiers, scorers, strict=False)
            triples = [
                (classifier.name, classifier.actions, backbone.scorer(classifier.name, learned))
                for classifier, learned in pairs
            ]
            trainer.algorithm_state.policies.append(Classifiers(triples))
        return trainer

    def _add(self, name: Any, actions: Iterable[Any] | None, learner: Learner) -> None:
        declared = self.task.declared_actions(name) is not None
        self.program.classifiers.add(name, None if actions is None else Actions(actions, declared), learner)

    def _audit(self, algorithm: Algorithm, item: int, examples: Any) -> None:
        with self.backbone.resting():
            audit.check_repeats(Graph(self.program, examples, item, audited=True))
            if self.backbone.is_noisy:
                # Its real runs cannot be compared, so the algorithm rehearses where nothing is learned.
                rehearsal = Epoch(self.passes, Random(item), State(None, self.algorithm_state.policies))
                algorithm.train_batch([Graph(self.program, examples, item, audited=True)], rehearsal)

    def _survey(self, item: int, examples: Any, items_seen: int) -> int | None:
        """The item's fingerprint, or None if it has no labels and comes before any action is known."""
        try:
            with self.backbone.resting():
                return survey(Records(self.program, examples, item, items_seen < audit.FIRST_ITEMS))
        except NoActions:
            return None

    def actions(self, learner: Any) -> list[Any]:
        return [
            action
            for classifier in self.program.classifiers
            if classifier.name == learner
            for action in classifier.actions or ()
        ]

    def learners(self) -> list[Learner]:
        return [classifier.scorer for classifier in self.program.classifiers if isinstance(classifier.scorer, Learner)]

    def _program(self, scorer: Callable[[Learner], Any]) -> Program:
        return Program(self.task, self.setup, self._classifiers(scorer, self.backbone.frozen()), self.algorithm_state)

    def _classifiers(self, scorer: Callable[[Learner], Any], backbone: Backbone | None = None) -> Classifiers:
        pairs = zip(self.program.classifiers, self.learners(), strict=True)
        triples = [(each.name, each.actions, scorer(learner)) for each, learner in pairs if not is_draft(each)]
        return Classifiers(triples, backbone=backbone)


def _trained(algorithm: Algorithm, graphs: Iterator[Graph], epoch: Epoch) -> Iterator[tuple[Any, Any]]:
    """Each graph with its outcome, once it is learned from."""
    if type(algorithm).train_batch is Algorithm.train_batch:  # which only loops, and a batch takes time to make
        for graph in graphs:
            yield graph, algorithm.train(graph, epoch)
    while batch := list(islice(graphs, algorithm.batch_size)):
        yield from zip_longest(batch, algorithm.train_batch(batch, epoch) or ())


def _new_classifier(task: Task, backbone: Backbone, name: Any, chooses: bool) -> tuple[Actions | None, Learner]:
    declared = task.declared_actions(name)
    return None if chooses else Actions(declared or (), declared is not None), backbone.learner(name)
