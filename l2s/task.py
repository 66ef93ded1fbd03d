"""`@l2s.task`: a greedy function, with what l2s must know to train it."""

import importlib
import inspect
import pickle
import sys
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args, overload

from l2s._util import limits
from l2s._util.validation import require_choice, require_integer
from l2s.decoding.constraints import Constraint
from l2s.decoding.spelling import Spelling
from l2s.errors import L2SError, located
from l2s.features import Templates
from l2s.learners.actions import in_order, plain
from l2s.search import Search

__all__ = ["Description", "Setup", "Spelling", "Task", "task"]

Function = Callable[[Search, Any], Any]
Metric = Callable[[Any, Any], Any]
Output = Literal["tags", "spans", "tree", "segments", "relations", "chains", "labels", "classes", "sets"]


class Setup(NamedTuple):
    """What `setup` returns if the model should train on other items than it was given, such as jackknifed ones."""

    value: Any
    X: Sequence[Any]
    y: Sequence[Any] | None

    @classmethod
    def of(cls, result: Any, X: Sequence[Any], y: Sequence[Any] | None) -> Setup:
        """What a `setup` or an `update` returned for these items, in this form."""
        return result if isinstance(result, Setup) else cls(result, X, y)


@dataclass(frozen=True)
class Description:
    """What the command line, spaCy and `load` need to know of a task. Put it between `@l2s.task` and the function.

    It belongs to the function: a copy of a task with other settings keeps it, and one with another function does not.
    """

    output: Output | None = None
    """The kind of output. docs/tasks.md gives the form of each, and of its items."""

    submodels: Callable[[Any], Mapping[str, Any]] | None = None
    """`submodels(setup)` returns the models within the setup, by name. The "tagger" adds tags to a tree's words."""

    reads_tags: Callable[[Any], bool] | None = None
    """`reads_tags(setup)` says whether a parser's tokens are (word, tag, fine tag)."""

    is_sound: Callable[[Any], bool] | None = None
    """`is_sound(setup)` says whether a bundled task can run on a setup from a file. It may raise if not."""

    for_features: Task | None = None
    """The task that `l2s train` takes in place of this bundled one, for a file of ready-made features."""

    units: Any = None
    """An `l2s.confidence.Units`, such as `Tags()`. The model is then calibrated, and scores those parts."""

    follows: Callable[[Any], Mapping[Any, Any]] | None = None
    """A promise that makes exact search quick: the function calls `predict` once on each of a list of `Example`s.

    `follows(setup)` gives the `allowed` of each call by the last action, which at first is None.
    """

    def __post_init__(self) -> None:
        if self.output is not None:
            require_choice("output", self.output, get_args(Output))

    def __call__(self, function: Function) -> Function:
        if isinstance(function, Task):
            raise L2SError("a description belongs to the function, so put it below @l2s.task")
        vars(function)["_l2s_description"] = self
        return function


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """A function `run(search, examples)` and its settings. Make one with `@l2s.task`.

    >>> import l2s
    >>> @l2s.task(prepare=l2s.features.words)
    ... def tag(search, examples):
    ...     return [search.predict(example, oracle=example.label) for example in examples]
    >>> l2s.Model(tag, "dagger").fit([["we", "run"]] * 9, [["PRON", "VERB"]] * 9).predict([["we", "run"]])
    [['PRON', 'VERB']]
    """

    function: Function

    prepare: Callable[..., Any] | None = None
    """`prepare(x, y)` makes an item's `examples`. If it takes a third argument, that is `setup`'s result."""

    setup: Callable[[Any, Any], Any] | None = None
    """`setup(X, y)` returns what the task learns besides weights. The function reads it as `search.setup`."""

    actions: Iterable[Any] | Mapping[Any, Iterable[Any]] | None = None
    """The action set, or one per learner. By default it is collected from oracles and `allowed` lists."""

    history: int = 1
    """How many of the learner's last actions become features."""

    markov: bool = False
    """Short for `markov_order=history`."""

    max_steps: int | None = None
    """The most decisions in an episode. The last is forced to be `stop`."""

    stop: Any = None
    """The action that ends an episode."""

    metrics: Metric | Mapping[str, Metric] | None = None
    """`metrics(gold, outputs)` returns a dict of scores; or a dict of such functions, one per score."""

    defaults: Mapping[str, Any] = field(default_factory=dict)
    """This task's own defaults for `Model`'s `algorithm`, `epochs` and `learner`.

    Under "beam" it may hold the same three again: its best beam trainer, and the settings for any global algorithm.
    There "exact" may name its best trainer for exact search, and "narrowest" the least width worth training for.
    Under "for_data" it may hold a function of the training X and y, which returns another algorithm for them, or None.
    """

    update: Callable[[Any, Any, Any], Any] | None = None
    """`update(setup, X, y)` returns the setup with what is new in one more item of `partial_fit`, such as a label."""

    spelling: Callable[[Any], Spelling | None] | None = None
    """`spelling(setup)` lets `marginals` and `actions` speak of the output's labels, where the actions are others."""

    markov_order: int | None = None
    """A promise: the function's own calls depend on its last so many actions and no others, whatever `history` is."""

    output_features: Callable[[Any, Any], Any] | None = None
    """`output_features(examples, output)` returns features of a whole output, for `HCSearch` and `Reranking`."""

    constraints: Callable[[Any], Iterable[Constraint]] | None = None
    """`constraints(examples)` returns the `Constraint`s that an item's actions must meet together."""

    def __post_init__(self) -> None:
        for name in ("function", "prepare", "setup", "update", "spelling", "output_features", "constraints"):
            if (value := getattr(self, name)) is not None and not callable(value):
                raise L2SError(f"the task's {name} must be a function, not {value!r:.60}")
        if inspect.isgeneratorfunction(self.function) or inspect.iscoroutinefunction(self.function):
            raise L2SError("the task's function must return its output; it cannot yield or be async")
        require_integer("history", self.history, 0, limits.HISTORY)
        if self.markov_order is not None:
            require_integer("markov_order", self.markov_order, 0, limits.HISTORY)
        if self.max_steps is not None:
            require_integer("max_steps", self.max_steps, 1)
        if self.stop is not None:
            if self.max_steps is None:
                raise L2SError("`stop` is forced at `max_steps`, so give that too")
            object.__setattr__(self, "stop", plain(self.stop))
        for name in self.defaults:
            require_choice("a key of `defaults`", name, ("algorithm", "epochs", "learner", "beam", "for_data"))
        if isinstance(self.actions, Mapping):
            object.__setattr__(self, "actions", {name: _listed(each) for name, each in self.actions.items()})
        elif self.actions is not None:
            object.__setattr__(self, "actions", _listed(self.actions))
        object.__setattr__(self, "__doc__", self.function.__doc__)

    def __call__(self, search: Search, examples: Any) -> Any:
        """Run the function, as one task may do inside another."""
        return self.function(search, examples)

    def __repr__(self) -> str:
        return f"<l2s task {self.name}>"

    def __deepcopy__(self, memo: object) -> Task:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from l2s._util import pickling  # not at the top, since cloudpickle is slow to import

        if pickling.importable(self.function) is self:
            return _named, (self.function.__module__, self.function.__qualname__)
        return pickle.loads, (pickling.whole(self),)

    @property
    def name(self) -> str:
        """For a bundled task, also its key in model files and on the command line."""
        return getattr(self.function, "__name__", type(self.function).__name__)

    @property
    def order(self) -> int | None:
        """The Markov order that is promised, in either way."""
        return self.history if self.markov and self.markov_order is None else self.markov_order

    @property
    def description(self) -> Description:
        return getattr(self.function, "_l2s_description", None) or Description()

    @property
    def bundled(self) -> bool:
        """Whether the task comes with l2s, or is a copy of one that differs only in what a model does not need."""
        module = str(getattr(self.function, "__module__", ""))
        stock = getattr(sys.modules.get(module), self.name, None) if module.startswith("l2s.") else None
        free = {"history", "markov", "markov_order", "metrics", "defaults"}  # a model has its history
        names = {each.name for each in fields(self)} - free
        return isinstance(stock, Task) and all(getattr(self, name) == getattr(stock, name) for name in names)

    def signature(self) -> dict[str, Any]:
        """What a saved model remembers of its task, so that it can refuse another."""
        templates = getattr(self.prepare, "templates", None)
        templates = sorted(templates) if isinstance(templates, tuple) else None
        return {"name": self.name, "history": self.history, "templates": templates, "actions": self.actions}

    def declared_actions(self, learner: Any) -> Iterable[Any] | None:
        return self.actions.get(learner) if isinstance(self.actions, Mapping) else self.actions

    def examples(self, x: Any, y: Any, setup: Any, item: int | None = None) -> Any:
        """What the function receives for one item, whose number an error then names."""
        if self.prepare is None:
            return x
        try:
            if self._require_item is not None:
                self._require_item(x, setup)
            return self.prepare(x, y, setup) if self._prepare_reads_setup else self.prepare(x, y)
        except Exception as error:
            if item is None:
                raise
            if not isinstance(error, L2SError):
                error.add_note(f"The task was preparing item {item}.")
            with located(f"item {item}"):
                raise

    def scores(self, gold: Sequence[Any], outputs: Sequence[Any]) -> dict[str, Any]:
        """The task's own metrics."""
        if isinstance(self.metrics, Mapping):
            return {name: metric(gold, outputs) for name, metric in self.metrics.items()}
        return {} if self.metrics is None else dict(self.metrics(gold, outputs))

    @cached_property
    def _require_item(self) -> Callable[[Any, Any], None] | None:
        """A check of `prepare`'s own, which holds for the user's items and not for what another `prepare` passes it."""
        return getattr(self.prepare, "require_item", None)

    @cached_property
    def _prepare_reads_setup(self) -> bool:
        if self.setup is None or self.prepare is None or isinstance(self.prepare, Templates):
            return False
        return len(inspect.signature(self.prepare, annotation_format=Format.STRING).parameters) > 2


@overload
def task(function: Function, /, **options: Any) -> Task: ...
@overload
def task(**options: Any) -> Callable[[Function], Task]: ...
def task(function: Function | None = None, /, **options: Any) -> Task | Callable[[Function], Task]:
    """Turn `run(search, examples)` into a task. Use it bare, or with any of `Task`'s fields as options."""
    return partial(Task, **options) if function is None else Task(function, **options)


def require_task(task: object) -> None:
    if not isinstance(task, Task):
        raise L2SError(f"{task!r:.60} is not a task; put @l2s.task above the function")


def _listed(actions: Iterable[Any]) -> list[Any]:
    if not (listed := [plain(action) for action in in_order(actions)]):
        raise L2SError("`actions` is empty; leave it out, and `fit` collects the actions")
    return listed


def _named(module: str, qualified_name: str) -> Any:
    """Pickles of tasks call this function by name."""
    return attrgetter(qualified_name)(importlib.import_module(module))
