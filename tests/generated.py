"""Random tasks, and a driver for them that is as plain as can be: it runs every path from the start."""

import random
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat

from formulas import context_keys, keys_of, rows_of, total
from hypothesis import strategies as st

import l2s

LOCK = threading.Lock()


@contextmanager
def alone():
    """A lock that fails where a real one would wait for ever."""
    assert LOCK.acquire(blocking=False), "another run holds the lock"
    try:
        yield
    finally:
        LOCK.release()


@dataclass(frozen=True)
class Shape:
    """Everything that a task does is a random function of the item, the step and what it remembers."""

    seed: int
    actions: int
    promise: str  # "none", "markov", "state", or "both": markov narrowed by a state that is often None
    history: int
    order: int | None  # of the promise; None for `markov=True`
    constrained: bool
    early_exits: bool
    loss_at_end: bool
    lazy: bool
    two_learners: bool
    chooses: bool
    in_block: bool  # the decisions are made inside a `with` block
    loops: bool  # the function hands over its state

    def task(self):
        promise = {"markov": True} if self.order is None else {"markov_order": self.order}
        return l2s.task(history=self.history, **(promise if self.promise in ("markov", "both") else {}))(self.run)

    def items(self, longest=7):
        return [(item, length) for item, length in enumerate([3, longest, 0, 1, longest - 1, 4])]

    def memory(self, taken):
        recent = tuple(taken[max(0, len(taken) - (self.history if self.order is None else self.order)) :])
        return {"markov": recent, "state": sum(taken) % 3, "both": (recent, sum(taken) % 3)}.get(
            self.promise, tuple(taken)
        )

    def state(self, taken):
        """The keyword, which a task that promises no state does not pass."""
        return {"state": {"state": sum(taken) % 3}, "both": {"state": sum(taken) % 3 or None}}.get(self.promise, {})

    def run(self, search, item):
        if not self.in_block:
            return self.decide(search, item)
        with alone():
            return self.decide(search, item)

    def decide(self, search, item):
        name, length = item
        start = {"taken": (), "total": 0}
        for kept in search.loop(start) if self.loops else repeat(start):
            taken, step = kept["taken"], len(kept["taken"])
            if step == length:
                break
            memory = self.memory(taken)
            rng = random.Random(f"{self.seed} {name} {step} {memory}")
            if self.early_exits and step and rng.random() < 0.15:
                break
            allowed = list(range(self.actions))
            if self.constrained:
                allowed = sorted(rng.sample(allowed, rng.randint(1, self.actions)))
            oracle, losses = (
                rng.choice(allowed),
                [rng.choice([0, 0, 1, 2.5, 0.1]) for _ in range(self.actions)],
            )
            features = [f"f{rng.randrange(6)}", f"g{rng.randrange(3)}"]
            features = l2s.Example(features) if self.seed % 2 and not self.chooses else features
            state = self.state(taken)
            learner = "odd" if self.two_learners and step % 2 else None
            if self.chooses and step % 3 == 2:
                candidates = [[f"{feature} {action}" for feature in features] for action in allowed]
                action = search.choose(candidates, allowed.index(oracle), **state)
            else:
                arguments = (lambda f=features: f, lambda o=oracle: o) if self.lazy else (features, oracle)
                action = search.predict(*arguments, allowed, learner=learner, **state)
            kept.update(taken=(*taken, action), total=kept["total"] + losses[action])
            if not self.ends_with_loss:
                search.loss((lambda loss=losses[action]: loss) if self.lazy else losses[action])
        search.loss(kept["total"] ** 2 if self.ends_with_loss else 0)
        return list(kept["taken"])

    @property
    def ends_with_loss(self):
        return self.loss_at_end and self.promise == "none"


shapes = st.builds(
    Shape,
    seed=st.integers(0, 1000),
    actions=st.integers(2, 4),
    promise=st.sampled_from(["none", "markov", "state", "both"]),
    history=st.integers(0, 2),
    order=st.none() | st.integers(0, 2),
    constrained=st.booleans(),
    early_exits=st.booleans(),
    loss_at_end=st.booleans(),
    lazy=st.booleans(),
    two_learners=st.booleans(),
    chooses=st.booleans(),
    in_block=st.booleans(),
    loops=st.booleans(),
)


def value(argument):
    return argument() if callable(argument) else argument


class Plain:
    """A stand-in for `search` that takes `prefix`, and then what `policy(call)` says."""

    def __init__(self, prefix, policy):
        self.prefix, self.policy, self.taken, self.calls, self.total = prefix, policy, [], [], 0

    def predict(self, features, oracle=None, allowed=None, *, learner=None, state=None):
        return self.decide(
            Call(value(features), value(oracle), allowed, learner, False, list(self.calls), list(self.taken))
        )

    def choose(self, candidates, oracle=None, *, state=None):
        return self.decide(Call(candidates, oracle, list(range(len(candidates))), None, True, [], list(self.taken)))

    def loop(self, state):
        return repeat(state)

    def loss(self, loss):
        self.total += value(loss)

    def decide(self, call):
        step = len(self.taken)
        self.taken.append(self.prefix[step] if step < len(self.prefix) else self.policy(call))
        self.calls.append(call)
        return self.taken[-1]


@dataclass
class Call:
    features: list
    oracle: int
    allowed: list
    learner: str | None
    chooses: bool
    earlier: list
    taken: list


def play(shape, item, prefix, policy):
    search = Plain(prefix, policy)
    shape.run(search, item)
    return search


class Scores:
    """A model's scores, recomputed with numpy from the numbers that it saves."""

    def __init__(self, model):
        self.history, self.heads = model.task.history, {}
        for name, actions, learned in model.state(resumable=False)["trainer"]["heads"]:
            self.heads[name, actions is None] = actions, rows_of(learned, len(actions or [0]))

    def __call__(self, call):
        """By action, in the order in which ties are broken."""
        if len(call.allowed) == 1:
            return {call.allowed[0]: 0.0}
        actions, rows = self.heads[call.learner, call.chooses]
        if call.chooses:
            return {i: float(total(rows, keys_of(each))[0]) for i, each in enumerate(call.features)}
        pairs = zip(call.earlier, call.taken, strict=True)
        own = [action for earlier, action in pairs if not earlier.chooses and earlier.learner == call.learner]
        sums = total(rows, keys_of(call.features) + context_keys(own, self.history))
        return {action: float(sums[i]) for i, action in enumerate(actions) if action in call.allowed}

    def best(self, call):
        scores = self(call)
        return max(scores, key=scores.get)
