"""What the algorithms that select among complete outputs share: a greedy policy, and a cost function."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from l2s._util import limits
from l2s._util.validation import require_integer, require_number
from l2s.algorithms.auto import Auto
from l2s.algorithms.base import Epoch, Outcome, State
from l2s.algorithms.families.linear import LinearOnly, fold_of
from l2s.decoding.decoder import Width
from l2s.decoding.selection import COST, HEURISTIC, ByOutput, Candidates, Selection
from l2s.graph import Graph
from l2s.graph.cache import Cache
from l2s.learners.scopes import draft


@dataclass(frozen=True, kw_only=True)
class Selecting(LinearOnly):
    """The cost function learns from candidates like those of new items.

    So each fold has a policy and a heuristic that learn from the other folds alone, and generate for its items.
    """

    order: int = 3
    """How many earlier actions the n-grams hold. The task's `history` is the least."""

    folds: int = 3

    margin: float = 2.0
    """By how much a better output must lead, for each mistake of usual cost."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("order", self.order, 0, limits.HISTORY)
        require_integer("folds", self.folds, 2, 20)
        require_number("margin", self.margin, 0, 1e6)

    @abstractmethod
    def decoder(self, beam: Width | None) -> Selection: ...

    def learn_heuristic(self, candidates: Candidates, scopes: list[str], state: State) -> None:
        """Teach the heuristics in these scopes, if the generator has any."""

    def findings(self, state: State) -> str | None:
        return Auto().findings(state)

    def train(self, graph: Graph, epoch: Epoch) -> Outcome:
        own, uncached = fold_of(graph, self.folds), replace(epoch, cache=Cache())
        others = [fold for fold in range(self.folds) if fold != own]
        outcome = Auto().train(graph, uncached)
        for fold in others:
            Auto().train(graph.under(draft(f"policy {fold}")), uncached)
        graph, policy = epoch.cache.take(graph, Graph) or graph, draft(f"policy {own}")
        scopes = [HEURISTIC, *(draft(f"{HEURISTIC} {fold}") for fold in others)]
        self.learn_heuristic(Candidates(graph, self.order, True, policy), scopes, epoch.state)
        candidates = Candidates(graph, self.order, True, policy)
        self.decoder(None).generate(candidates, lambda: candidates.scores(draft(f"{HEURISTIC} {own}")))
        self.rank(candidates, [len(candidates.outputs)], [COST], epoch.state)
        if graph.merges:  # in a tree the next search goes elsewhere
            epoch.cache.offer(graph, graph, self.megabytes)
        return outcome

    def rank(self, candidates: Candidates, sizes: list[int], scopes: list[str], state: State) -> None:
        """Teach each scope to put an output of least loss first, among the first so many for each of `sizes`."""
        losses = candidates.outputs.losses()
        regrets = [each for size in sizes if (each := in_mistakes(losses[:size], state)).any()]
        for scope in scopes if regrets else ():
            scores, gradient = candidates.scores(scope, averaged=False), np.zeros(len(losses))
            for each in regrets:
                rivals = _softmax(scores[: len(each)] + self.margin * np.minimum(each, 4))
                gradient[: len(each)] += rivals - _softmax(np.where(each == 0, scores[: len(each)], -np.inf))
            candidates.learn(gradient, scope)


def in_mistakes(losses: ByOutput, state: State) -> ByOutput:
    """Each loss over the least, in units of the usual gap between the best and the next."""
    regrets = losses - losses.min()
    regrets[regrets <= 1e-9 * abs(losses).max()] = 0  # equal losses, summed in another order
    if not regrets.any():
        return regrets
    total, count = state.get("gaps", (0.0, 0))
    total, count = state["gaps"] = total + float(regrets[regrets > 0].min()), count + 1
    return regrets * (count / total)


def _softmax(scores: ByOutput) -> ByOutput:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
