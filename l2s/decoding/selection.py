"""Generating complete outputs, and selecting the one that a cost function ranks first."""

import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from l2s.decoding.decoder import BeamSearch, Decoder
from l2s.features import Example
from l2s.graph import Graph, Node, Outputs
from l2s.learners.classifiers import Classifier, Classifiers
from l2s.learners.scopes import scorer_of

ByOutput = NDArray[np.float64]

HEURISTIC, COST = "heuristic", "cost"
"""The scopes of H and C."""


PRIOR = 0.5
"""H and C learn what to add to this share of an output's log-probability under the policy."""


class Candidates:
    """Outputs, scored by their decisions, their n-grams of actions, and the task's `output_features`."""

    def __init__(self, graph: Graph, order: int, losses: bool = False, policy: str | None = None) -> None:
        self.graph, self.policy, self.outputs = graph, policy, Outputs(graph, order, losses, policy)
        self._features: list[Example] = []

    def scores(self, scope: str, averaged: bool = True, trust: float = 1.0) -> ByOutput:
        """What a scope has learned counts by `trust`, beside the policy's opinion."""
        scores = self.outputs.scores(scope, averaged)
        if (describe := self.graph.program.task.output_features) is not None:
            new = range(len(self._features), len(self.outputs))
            self._features += [Example(describe(self.graph.examples, self.outputs.output(each))) for each in new]
            scores += self._ranker(scope, averaged).scores([self._features])[0]
        return trust * scores + PRIOR * self.outputs.scores(self.policy, averaged=True, normalised=True)

    def final_scores(self) -> ByOutput:
        return self.scores(COST, trust=self.graph.program.state.get("trust", 1.0))

    def learn(self, gradient: ByOutput, scope: str) -> None:
        """One update against a gradient of the latest `scores`."""
        self.outputs.learn(gradient, scope)
        if self._features and len(moved := np.flatnonzero(abs(gradient) > 1e-3)):
            self._ranker(scope, False).step([[self._features[each] for each in moved]], [gradient[moved]])

    def _ranker(self, scope: str, averaged: bool) -> Classifier:
        scorer = scorer_of(self.graph.classifiers, "whole outputs", True, scope, averaged)
        return Classifiers().add(None, None, scorer)


@dataclass(frozen=True)
class Selection(Decoder):
    """A subclass says how the candidates are generated."""

    order: int

    normalised = True  # the model's own weights are those of a greedy policy

    @abstractmethod
    def generate(self, candidates: Candidates, heuristic: Callable[[], ByOutput], count: int = 1) -> None:
        """Add outputs: at least `count`, if there are so many. `heuristic()` scores those that there are so far."""

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        scores = (candidates := self._generated(graph, count)).final_scores()
        return ((scores.item(each), candidates.outputs.options(each)) for each in (-scores).argsort(kind="stable"))

    def review(self, graph: Graph, labelled: Graph) -> tuple[list[int], dict[str, float]]:
        candidates, judged = self._generated(graph), Outputs(labelled, losses=True)
        paths = list(map(candidates.outputs.options, range(len(candidates.outputs))))
        numbers, best = list(map(judged.add, paths)), int(candidates.final_scores().argmax())
        least, loss = min(losses := judged.losses()), losses[numbers[best]]
        return paths[best], {"generation_loss": float(least), "selection_loss": float(loss - least)}

    def _generated(self, graph: Graph, count: int = 1) -> Candidates:
        candidates = Candidates(graph, self.order)
        self.generate(candidates, lambda: candidates.scores(HEURISTIC), count)
        return candidates


@dataclass(frozen=True)
class LocalSearch(Selection):
    """From the greedy output, expand the `width` best that are not yet expanded, `steps` times."""

    flips: bool  # a change keeps all later actions, and not only the forced ones
    alternatives: int | None
    width: int
    steps: int
    seconds: float | None = None

    def generate(self, candidates: Candidates, heuristic: Callable[[], ByOutput], count: int = 1) -> None:
        start = time.perf_counter()
        for step, _ in enumerate(self.rounds(candidates.outputs, heuristic)):
            is_late = self.seconds is not None and time.perf_counter() - start >= self.seconds
            if (step >= self.steps or is_late) and len(candidates.outputs) >= count:
                break

    def rounds(self, outputs: Outputs, heuristic: Callable[[], ByOutput]) -> Iterator[None]:
        """Pause once there is a first output, and then after each step. It ends when all are expanded."""
        beam, expanded = [outputs.add()], list[int]()
        yield
        while beam:
            for each in beam:
                outputs.expand(each, self.flips, self.alternatives)
            yield
            scores, expanded = heuristic(), expanded + beam
            scores[expanded] = -np.inf
            room = min(self.width, len(scores) - len(expanded))
            beam = [int(scores.argmax())] if room == 1 else (-scores).argsort(kind="stable")[:room].tolist()


@dataclass(frozen=True)
class BestList(Selection):
    """The policy's `size` best paths or, with a `diversity`, paths that are each pushed away from those before."""

    size: int
    diversity: float

    def generate(self, candidates: Candidates, heuristic: Callable[[], ByOutput], count: int = 1) -> None:
        graph, size = candidates.graph, max(self.size, count)
        graph = graph if candidates.policy is None else graph.under(candidates.policy, averaged=True)
        if self.diversity:
            found = list(_diverse(graph, size, self.diversity))
        else:
            paths = BeamSearch(size, normalised=True).paths(graph, size)
            found = [options for _, (_, options) in zip(range(size), paths, strict=False)]
        for options in found:
            candidates.outputs.add(options)


def _diverse(graph: Graph, size: int, penalty: float) -> Iterator[list[int]]:
    """Batra and others (2012), with greedy inference: an action pays for each earlier path that took it at its step."""
    taken = Counter[tuple[int, Any]]()

    def policy(node: Node) -> Any:
        scores = node.scores()
        return max(scores, key=lambda action: scores[action] - penalty * taken[node.step, action])

    for _ in range(size):
        taken.update(enumerate((path := graph.run(policy)).actions))
        yield path.options
