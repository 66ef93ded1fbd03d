"""What `Model.act` returns: an output, and all that is needed to learn from its loss later."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from l2s.errors import L2SError
from l2s.features.example import Example, from_hashed
from l2s.graph.record import Record
from l2s.learners.classifiers import Classifiers

VERSION = 1


class Lesson(NamedTuple):
    """Some options of one decision, with their costs up to a factor."""

    learner: Any
    actions: list[Any] | None  # None for `choose`
    features: list[Example]  # the one example, or each candidate's
    context: list[str]  # keys in hexadecimal, since many readers of JSON cannot hold a 64-bit integer
    costs: list[float]
    weight: float

    @classmethod
    def of(cls, node: Record, costs: dict[int, float], weight: float = 1.0) -> Lesson:
        chooses = isinstance(node.features, list)
        actions = None if chooses else [node.action(option) for option in costs]
        features = [node.features[option] for option in costs] if chooses else [node.features]
        context = [f"{key:x}" for key in node.context_keys]
        return cls(node.learner, actions, features, context, list(costs.values()), weight * node.importance)

    def teach(self, classifiers: Classifiers, factor: float = 1.0) -> None:
        classifier, costs = classifiers.grown(self.learner, self.actions), [factor * cost for cost in self.costs]
        batch = [self.features] if self.actions is None else self.features
        history = [int(key, 16) for key in self.context[:-1]]  # the last key is the bias
        classifier.update(batch, [costs], actions=self.actions, contexts=[history], weights=[self.weight])


@dataclass(frozen=True)
class Decision:
    """One output of a bandit model."""

    output: Any
    explored: bool
    probability: float
    """Of deviating exactly as this decision did or, if it did not explore, of not exploring."""

    ticket: tuple[str, str, int] = field(repr=False)  # the model, its spell in one process, and a serial number
    deviation: Lesson | None = field(repr=False)  # its costs are to be multiplied by what the loss turns out to be
    imitation: list[Lesson] = field(repr=False)
    summary: list[Example] = field(repr=False)  # of the episode without the deviation, for the baseline

    def to_json(self) -> str:
        """The decision as text. In it the output is plain JSON, with `repr` for whatever JSON cannot hold."""
        body = {"explored": self.explored, "probability": self.probability, "ticket": self.ticket}
        body |= {"deviation": self.deviation, "imitation": self.imitation, "summary": self.summary}
        body = json.loads(json.dumps(body, default=_example_as_json))
        return json.dumps({"l2s": VERSION, "output": _plain(self.output), **body, "checksum": _checksum(body)})

    @classmethod
    def from_json(cls, text: str) -> Decision:
        try:
            body = json.loads(text)
            version, output, checksum = body.pop("l2s"), body.pop("output"), body.pop("checksum")
            if version != VERSION or checksum != _checksum(body):
                raise ValueError("its version or its checksum is wrong")
            deviation, imitation = body["deviation"] and _lesson(body["deviation"]), map(_lesson, body["imitation"])
            ticket, summary = tuple(body["ticket"]), list(map(_example, body["summary"]))
            return cls(output, body["explored"], body["probability"], ticket, deviation, list(imitation), summary)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise L2SError(f"this is not a decision as `to_json` wrote it: {error}") from None


def _checksum(body: dict[str, Any]) -> str:
    # Databases that store JSON may reorder keys, and write 1.0 as 1.
    canonical = json.dumps(json.loads(json.dumps(body), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value if value is None or isinstance(value, str | int | float) else repr(value)


def _example_as_json(example: Example) -> Any:
    return [[f"{key:x}", value] for key, value in example.hashed()], example.origin()[2]


def _example(fields: Any) -> Example:
    return from_hashed([(int(key, 16), value) for key, value in fields[0]], fields[1], None)


def _lesson(fields: Any) -> Lesson:
    learner, actions, features, context, costs, weight = fields
    return Lesson(
        _action(learner), actions and list(map(_action, actions)), list(map(_example, features)), context, costs, weight
    )


def _action(value: Any) -> Any:
    return tuple(map(_action, value)) if isinstance(value, list) else value
