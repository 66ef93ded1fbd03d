"""One step of a trace."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from l2s.features import Example, names
from l2s.graph.record import Record

MOST_FEATURES = 10


@dataclass(frozen=True)
class Step:
    """One decision of the learned policy."""

    action: Any
    scores: dict[Any, float]

    costs: dict[Any, float]
    """Each allowed action's final loss, less the least of them. Empty if there were no labels."""

    oracle: list[Any]
    """The actions that the reference would take."""

    learner: Any
    _weights: list[tuple[int, float]] = field(repr=False, compare=False)
    _examples: list[Example] = field(repr=False, compare=False)
    _context: dict[int, str] = field(repr=False, compare=False)

    @classmethod
    def of(cls, node: Record, option: int, costs: list[float], earlier: list[Any]) -> Step:
        """`earlier` holds the actions that the node's learner took before."""
        actions, scores = [node.action(each) for each in range(node.size)], node.option_scores()
        rival = max((each for each in range(node.size) if each != option), key=scores.__getitem__, default=option)
        weights: defaultdict[int, float] = defaultdict(float)
        for side, sign in ((option, 1), (rival, -1)):
            for key, amount in node.contributions(side):
                weights[key] += sign * amount
        heaviest = sorted((pair for pair in weights.items() if pair[1]), key=lambda pair: -abs(pair[1]))
        features = node.features
        examples = [features[option], features[rival]] if isinstance(features, list) else [features] * (node.size > 1)
        *ngrams, bias = node.context_keys or [0]
        recent = [*["<s>"] * len(ngrams), *map(str, earlier[-len(ngrams) :])]
        context = {key: "history=" + " ".join(recent[-n:]) for n, key in enumerate(ngrams, 1)} | {bias: "bias"}
        least = min(costs, default=0)
        return cls(
            actions[option],
            dict(zip(actions, scores, strict=True)),
            {action: cost - least for action, cost in zip(actions, costs, strict=False)},
            [action for each, action in enumerate(actions) if node.likes(each)],
            node.learner,
            heaviest[:MOST_FEATURES],
            examples,
            context,
        )

    @cached_property
    def features(self) -> list[tuple[str, float]]:
        """The features that weighed most, as (name, how much it favours the action over the runner-up)."""
        known = {key: name for example in self._examples for key, name in names.names(example).items()} | self._context
        return [(known.get(key, f"#{key:016x}"), weight) for key, weight in self._weights]

    @property
    def subject(self) -> str:
        """The word that the decision is about, if templates made its features."""
        return names.subject(self._examples[0]) if self._examples else ""
