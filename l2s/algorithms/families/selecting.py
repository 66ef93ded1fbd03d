"""What the algorithms that select among complete outputs share: a greedy policy, and a cost function."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from l2s._util import limits
from l2s._util.validation import require_integer, require_number
from l2s.algorithms.auto import Auto
from l2s.algorithms.base import Epoch, Outcome, State
from l2s.algorithms.families.linear import LinearOnly, in_mistakes
from l2s.data import fold_of
from l2s.decoding.decoder import Width
from l2s.decoding.selection import COST, HEURISTIC, ByOutput, Candidates, Selection
from l2s.graph import Graph
from l2s.graph.cache import Cache
from l2s.graph.teacher import WIDEST_MARGIN
from l2s.learners.scopes import draft

TRUSTS = (1.0, 0.5, 2.0, 0.25, 0.125, 0.0)
"""How much C may count beside the policy. It gets the one that has lately lost least on items that it never saw."""

FADING = 0.999  # of those losses, for each item


@dataclass(frozen=True, kw_only=True)
class Selecting(LinearOnly):
    """The cost function learns from candidates like those of new items.

    So each fold has drafts of the policy, H and C that learn from the other folds alone, and search for its items.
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
        own, uncached = fold_of(graph.item, self.folds), replace(epoch, cache=Cache())
        others = [fold for fold in range(self.folds) if fold != own]
        outcome = Auto().train(graph, uncached)
        for fold in others:
            Auto().train(graph.under(draft(None, fold)), uncached)
        graph, policy = epoch.cache.take(graph, Graph) or graph, draft(None, own)
        self.learn_heuristic(Candidates(graph, self.order, True, policy), _scopes(HEURISTIC, others), epoch.state)
        candidates, heuristic = Candidates(graph, self.order, True, policy), draft(HEURISTIC, own)
        self.decoder(None).generate(candidates, lambda: candidates.scores(heuristic))
        _choose_trust(candidates, draft(COST, own), epoch.state)
        self.rank(candidates, [len(candidates.outputs)], _scopes(COST, others), epoch.state)
        if graph.merges:  # in a tree the next search goes elsewhere
            epoch.cache.offer(graph, graph, self.megabytes)
        return outcome

    def rank(self, candidates: Candidates, sizes: list[int], scopes: list[str], state: State) -> None:
        """Teach each scope to put an output of least loss first, among the first so many for each of `sizes`.

        A list counts by its cheapest mistake.
        """
        losses = candidates.outputs.losses()
        regrets = [each for size in sizes if (each := in_mistakes(losses[:size], losses[:size].min(), state)).any()]
        for scope in scopes if regrets else ():
            scores, gradient = candidates.scores(scope, averaged=False), np.zeros(len(losses))
            for each in regrets:
                own = scores[: len(each)]
                rivals = _softmax(own + self.margin * np.minimum(each, WIDEST_MARGIN))
                gradient[: len(each)] += each[each > 0].min() * (rivals - _softmax(np.where(each == 0, own, -np.inf)))
            candidates.learn(gradient, scope)


def _choose_trust(candidates: Candidates, cost: str, state: State) -> None:
    losses, totals = candidates.outputs.losses(), state.setdefault("trials", [0.0] * len(TRUSTS))
    for place, trust in enumerate(TRUSTS):
        totals[place] = FADING * totals[place] + float(losses[candidates.scores(cost, trust=trust).argmax()])
    state["trust"] = TRUSTS[totals.index(min(totals))]


def _scopes(scope: str, folds: list[int]) -> list[str]:
    return [scope, *(draft(scope, fold) for fold in folds)]


def _softmax(scores: ByOutput) -> ByOutput:
    weights: ByOutput = np.exp(scores - scores.max())
    return weights / float(weights.sum())
