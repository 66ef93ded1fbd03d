"""What a linear model has learned, by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from l2s.debugging.table import columns
from l2s.errors import L2SError
from l2s.features import Example, names
from l2s.graph import Graph
from l2s.graph.policies import LEARNED
from l2s.graph.rollin import RollIn
from l2s.learners.actions import history_key
from l2s.learners.classifiers import Classifier, Classifiers


@dataclass(frozen=True, repr=False)
class Weights:
    """It prints as two tables."""

    features: dict[Any, list[tuple[str, float]]]
    """For each action, the features that speak most for it."""

    transitions: dict[tuple[Any, Any], float]
    """By the last action and the next."""

    def __repr__(self) -> str:
        rows = [(action, name, f"{weight:+.2f}") for action, best in self.features.items() for name, weight in best]
        pairs = [(*pair, f"{weight:+.2f}") for pair, weight in sorted(self.transitions.items(), key=lambda x: -x[1])]
        tables = [(("action", "feature", "weight"), rows), (("from", "to", "weight"), pairs)]
        return "\n\n".join(columns([header, *body], "<<") for header, body in tables if body)


class Table:
    """A classifier's averaged weights, as parallel arrays with an entry for each."""

    def __init__(self, classifier: Classifier) -> None:
        if "weights" not in (state := classifier.scorer.state(False)):
            raise L2SError("only a model of the linear learner has weights to show")
        rows, self.labels = state["weights"]["rows"], list(classifier.actions or [None])
        self.keys, self.actions = np.repeat(rows["keys"], rows["counts"]), rows["actions"]
        self.weights = rows["entries"][0]
        self.scales = np.repeat(np.where(rows["scales"], rows["scales"], 1), rows["counts"]) if "scales" in rows else 1

    def named(self, known: Mapping[int, Any]) -> dict[tuple[Any, Any], float]:
        """By the name that is known for a key, and by action."""
        places = self.places(known)
        entries = zip(*(each[places].tolist() for each in (self.keys, self.actions, self.weights)), strict=True)
        return {(known[key], self.labels[action]): weight for key, action, weight in entries}

    def places(self, keys: Iterable[int]) -> Any:
        return np.flatnonzero(np.isin(self.keys, np.fromiter(keys, np.uint64)))

    def transitions(self) -> dict[tuple[Any, Any], float]:
        return self.named({history_key(action): action for action in self.labels if action is not None})


def weights(classifiers: Classifiers, graphs: Iterable[Graph], top: int, learner: Any) -> Weights:
    """A model holds only its features' hashes, so those that the graphs have get their names from there."""
    if not (found := [each for each in classifiers if each.name == learner]):
        known = ", ".join(dict.fromkeys(repr(each.name) for each in classifiers))
        raise L2SError(f"the model has no learner {learner!r:.60}; it has {known}")
    table, examples, best = Table(found[0]), dict[int, Example](), {}
    for graph in graphs:
        for node in RollIn(graph, LEARNED, False, False, False).nodes:
            if node.learner == learner and node.features is not None:
                for example in node.features if isinstance(node.features, list) else [node.features]:
                    examples |= dict.fromkeys(dict(example.hashed()), example)
    places = table.places(examples)
    amounts = (table.weights * table.scales)[places]  # a number counts at its largest
    for number, action in enumerate(table.labels):
        own = np.flatnonzero((table.actions[places] == number) & (amounts > 0))
        own = own[np.argsort(-amounts[own], kind="stable")[:top]]
        pairs = zip(table.keys[places[own]].tolist(), amounts[own].tolist(), strict=True)
        best[action] = [(names.names(examples[key]).get(key, f"#{key:016x}"), amount) for key, amount in pairs]
    return Weights(best, table.transitions())
