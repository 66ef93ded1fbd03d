"""The features that a task makes of a specimen, which a model file records so that it can refuse other features.

The task's code is not compared, so it may be edited freely as long as it still makes these.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np

from l2s.features import Example
from l2s.learners.actions import in_order, plain
from l2s.model.specimens import realised
from l2s.search.search import Abort, Program
from l2s.task import Task

MOST_STEPS, MOST_FEATURES = 24, 48

Step = tuple[Any, Any, Any, Any]
"""A decision's learner and action, and some of its features' keys and values. For `choose`, those of the chosen."""


def record(task: Task, program: Program, specimens: Sequence[Any]) -> dict[str, Any] | None:
    """The probe of the first specimen that the task takes, and makes the same features of each time."""
    for specimen in specimens:
        recorder = Recorder(program)
        recorder.run(task, specimen)
        probe = {"specimen": specimen, "steps": recorder.steps}
        if any(len(keys) for _, _, keys, _ in recorder.steps) and passes(task, program, probe):
            return probe
    return None


def passes(task: Task, program: Program, probe: dict[str, Any]) -> bool:
    """Whether the task still makes the recorded features. New ones do no harm, since they have no weights."""
    checker = Checker(program, probe["steps"])
    checker.run(task, probe["specimen"])
    return checker.agrees


class StandIn:
    """Takes the place of `search`, with no learner behind it."""

    def __init__(self, program: Program) -> None:
        self.setup, self.module, self.step = program.setup, program.classifiers.backbone.module, 0
        self._actions = {
            classifier.name: list(classifier.actions)
            for classifier in program.classifiers
            if classifier.actions is not None
        }

    def run(self, task: Task, specimen: Any) -> None:
        with suppress(Exception, Abort):  # a task may refuse an invented item, which says nothing of its features
            task.function(self, task.examples(realised(specimen), None, self.setup, 0))  # type: ignore[arg-type]

    def predict(self, features: Any, oracle: Any = None, allowed: Any = None, *, learner: Any = None, **_: Any) -> Any:
        actions = self._actions[learner] if allowed is None else sorted(map(plain, in_order(allowed)), key=repr)
        return self._decide(learner, [features] * (len(actions) > 1), actions)

    def choose(self, candidates: Any, oracle: Any = None, *, learner: Any = None, **_: Any) -> Any:
        candidates = list(candidates() if callable(candidates) else candidates)
        return self._decide(learner, candidates, None) if len(candidates) > 1 else self._decide(learner, [], [0])

    def once(self, function: Callable[[], Any]) -> Any:
        return function()

    def loop(self, state: Any) -> Iterator[Any]:
        return repeat(state)

    def loss(self, value: Any, name: Any = None) -> None:
        pass

    def _decide(self, learner: Any, features: list[Any], actions: list[Any] | None) -> Any:
        """`features` holds those of the decision, or of each candidate, or nothing if the choice is forced."""
        if self.step >= MOST_STEPS:
            raise Abort
        action = self.decide(learner if learner is None else plain(learner), features, actions)
        self.step += 1
        return action

    def decide(self, learner: Any, features: list[Any], actions: list[Any] | None) -> Any:
        raise NotImplementedError


class Recorder(StandIn):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.steps: list[Step] = []

    def decide(self, learner: Any, features: list[Any], actions: list[Any] | None) -> Any:
        option = (3 * self.step + self.step // 2) % len(actions or features)
        found = _values(features[0 if actions else option])[0] if features else {}
        keys = sorted(found)[:MOST_FEATURES]
        action = actions[option] if actions else option
        self.steps.append((learner, action, np.array(keys, np.uint64), np.array([found[key] for key in keys], "f")))
        return action


class Checker(StandIn):
    def __init__(self, program: Program, steps: Sequence[Step]) -> None:
        super().__init__(program)
        self._steps, self.agrees = steps, True

    def decide(self, learner: Any, features: list[Any], actions: list[Any] | None) -> Any:
        name, action, keys, values = self._steps[self.step]
        if not (features and len(keys)):
            return action
        for option, each in enumerate(features if learner == name else ()):
            found, slack = _values(each)
            if np.allclose([found[key] for key in keys.tolist()], values, rtol=0.01, atol=slack):
                return action if actions else option  # candidates may come in any order
        self.agrees = False
        raise Abort


def _values(features: Any) -> tuple[Counter[int], float]:
    """The features' values by key, and by how much rounding on another machine may move them."""
    features, slack = features() if callable(features) else features, 1e-6
    if hasattr(features, "detach"):
        features, slack = features.detach().cpu().float().numpy(), 0.05
    values: Any = Counter()
    for key, value in Example(features).hashed():
        values[key] += value
    return values, slack
