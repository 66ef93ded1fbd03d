"""The state of a bandit model in use, and the two halves of its update: acting, and taking feedback."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol

import numpy as np

from l2s._util import limits
from l2s._util.validation import require_number
from l2s.algorithms.bandit.decision import Decision, Lesson
from l2s.algorithms.bandit.ledger import Ledger
from l2s.errors import L2SError
from l2s.features import Example
from l2s.graph import Graph
from l2s.graph.policies import LEARNED, REFERENCE, Scripted
from l2s.graph.rollin import RollIn
from l2s.learners import Linear
from l2s.learners.classifiers import Classifier, Classifiers
from l2s.learners.linear import serialize
from l2s.learners.linear.learner import LinearLearner
from l2s.learners.linear.weights import Weights
from l2s.search.search import Program

FAINTEST_IMITATION = 0.003
EXPLORED = Example(["explored"])


class Trainee(Protocol):
    """What a deployment needs of a model's trainer."""

    task: Any
    setup: Any
    program: Program
    items_seen: int

    def meet(self, item: int, examples: Any) -> bool: ...
    def averaged(self) -> Program: ...
    def go_online(self) -> None: ...


class Exploration(Protocol):
    """What a deployment needs of `BanditLOLS`."""

    @property
    def epsilon(self) -> float: ...
    @property
    def estimator(self) -> str: ...
    @property
    def beta(self) -> float: ...
    def trust(self, items_seen: int) -> float: ...
    def chances(self, path: RollIn) -> dict[tuple[int, int], float]: ...


def _baseline(state: dict[str, Any] | None = None) -> Classifier:
    """Its scores for the parts of an episode's summary add up to the loss to expect."""
    weights = Weights() if state is None else serialize.restored(state)
    return Classifiers().add("baseline", None, LinearLearner(Linear().for_regressors(), weights, adds_candidates=True))


@dataclass
class Deployment:
    """What a bandit model keeps between `act` and `feedback`, beside its weights."""

    ledger: Ledger = field(default_factory=Ledger)
    baseline: Classifier = field(default_factory=_baseline)
    # The losses so far. They are measured from their mean in units of their spread, so neither matters.
    count: int = 0
    mean: float = 0.0
    variance: float = 0.0

    def act(self, trainer: Trainee, algorithm: Exploration, seed: int, x: Any) -> Decision:
        random, trust = Random(f"{seed} act {trainer.items_seen}"), algorithm.trust(trainer.items_seen)
        examples = trainer.task.examples(x, None, trainer.setup, 0)
        trainer.meet(0, examples)
        graph = Graph(trainer.averaged(), examples)
        policy = REFERENCE if random.random() < trust else LEARNED
        path = RollIn(graph, policy, reads_loss=False)
        output, probability, deviation, summary = path.output, 1.0, None, _summary(path)
        if path.has_choice and random.random() < algorithm.epsilon:
            chances = algorithm.chances(path)
            [(step, option)] = random.choices(list(chances), list(chances.values()))
            rest = REFERENCE if random.random() < algorithm.beta else policy
            output = RollIn(graph, Scripted([*path.options[:step], option], rest), reads_loss=False).output
            node, probability = path.nodes[step], algorithm.epsilon * chances[step, option]
            if algorithm.estimator == "ips":
                deviation = Lesson.of(node, {each: node.size * (each == option) for each in range(node.size)})
            else:
                deviation = Lesson.of(node, {path.options[step]: 0, option: 1})
        elif path.has_choice:
            probability = 1 - algorithm.epsilon
        imitation = _imitation(path, trust) if trust > FAINTEST_IMITATION else []
        trainer.items_seen += 1
        return Decision(output, deviation is not None, probability, self.ledger.issue(), deviation, imitation, summary)

    def feedback(self, trainer: Trainee | None, algorithm: Exploration, decision: Decision, loss: float) -> None:
        if not isinstance(decision, Decision):
            raise L2SError(f"feedback is for a decision that `act` returned, not for {decision!r:.60}")
        loss = float(loss) if isinstance(loss, bool | np.bool_) else loss
        require_number("the loss", loss, -limits.VALUE, limits.VALUE)
        self.ledger.settle(decision.ticket)
        assert trainer is not None  # the ledger knows the decision
        trainer.go_online()
        for lesson in decision.imitation:
            lesson.teach(trainer.program.classifiers)
        standard = self._standardised(float(loss))
        if algorithm.estimator == "ips":
            factor = float(loss) / (math.hypot(self.mean, math.sqrt(self.variance)) or 1)
        else:
            # A long episode's loss says less about one of its steps.
            factor = (standard - self._expected(decision, standard)) / len(decision.summary) ** 0.5
        if decision.deviation is not None:
            decision.deviation.teach(trainer.program.classifiers, factor)

    def state(self) -> dict[str, Any]:
        return {**vars(self), "ledger": self.ledger.state(), "baseline": self.baseline.scorer.state(True)["weights"]}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Deployment:
        return cls(**{**state, "ledger": Ledger(*state["ledger"]), "baseline": _baseline(state["baseline"])})

    def _expected(self, decision: Decision, loss: float) -> float:
        """The loss that was to be expected without the deviation. The baseline then learns from the real one."""
        parts = [*decision.summary, EXPLORED] if decision.explored else decision.summary
        [scores] = self.baseline.scores([parts])
        self.baseline.step([parts], [[max(-10, min(10, sum(scores) - loss))] * len(parts)])
        return float(sum(scores[: len(decision.summary)]))

    def _standardised(self, loss: float) -> float:
        self.count += 1
        before = loss - self.mean
        self.mean += before / self.count
        self.variance += (before * (loss - self.mean) - self.variance) / self.count
        return (loss - self.mean) / (math.sqrt(self.variance) or 1)


def _summary(path: RollIn) -> list[Example]:
    """What might foretell an episode's loss: the features of each step, and how sure of it the learner was."""
    examples, notes = [], ["episode"]
    for step in path.has_choice:
        node, option = path.nodes[step], path.options[step]
        examples.append(node.features[option] if isinstance(node.features, list) else node.features)
        notes.append(f"{node.likes(option)} {int(min(node.lead(), 12))}")
        notes.append(f"{node.learner} {node.action(option)}")
    return [*examples, Example(notes)]


def _imitation(path: RollIn, weight: float) -> list[Lesson]:
    nodes = [node for node in path.nodes if node.has_oracle and node.size > 1]
    return [Lesson.of(node, {each: float(not node.likes(each)) for each in range(node.size)}, weight) for node in nodes]
