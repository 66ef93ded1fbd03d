"""Models that run one after another, each on what those before it gave."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from l2s.data import derived, paired
from l2s.data.dataset import Dataset
from l2s.data.streams import Pairs
from l2s.errors import L2SError, located
from l2s.model import Model
from l2s.task import Task, require_task

Outputs = dict[str, Any]


@dataclass(frozen=True)
class Part:
    """A task within another. `reads(x, outputs)` makes its item from the whole's, and the others' latest outputs."""

    task: Task
    reads: Callable[[Any, Outputs], Any] | None = None

    def __post_init__(self) -> None:
        require_task(self.task)

    def __call__(self, name: str, x: Any, outputs: Outputs) -> Any:
        """The item of the part with this name. One that has not run yet has no output."""
        return x if self.reads is None else self.reads(x, {key: outputs[key] for key in outputs if key != name})


class Guessed(NamedTuple):
    """A training item, with the outputs of models that never saw it."""

    x: Any
    outputs: Outputs


@dataclass(frozen=True)
class Pipeline:
    """Parts with their names, in order. An item's labels are a dict by name, and so are its outputs.

    It holds no model, since a task's `setup` must. With no `folds` it makes no guesses.
    """

    stages: Sequence[tuple[str, Part]]
    folds: int = 5
    epochs: int | None = None
    """Of each fold's model, if not the task's own."""

    def fit(self, X: Sequence[Any], y: Sequence[Any] | None) -> tuple[list[Model], Sequence[Guessed]]:
        """A model for each stage, and the items to train on whatever follows. Streamed data stay streamed."""
        data = Dataset(X, y)
        models, data = [], data.with_items(Guessed(x, {}) for x in data.X)
        for name, part in self.stages:
            with located(f"the part {name!r}"):
                own = dataset(data, partial(pairs_of, name, part, data))
                models.append(Model(part.task, progress=False).fit(own.X, own.y))
                if self.folds:
                    pairs = zip(data.X, self._jackknifed(models[-1], own), strict=True)
                    data = data.with_items(Guessed(x, outputs | {name: guess}) for (x, outputs), guess in pairs)
        return models, data.X

    def run(self, models: Sequence[Model], x: Any) -> Guessed:
        """An item with each part's latest output. One from `fit` or `update` has them already."""
        if type(x) is Guessed:
            return x
        outputs: Outputs = {}
        for (name, part), model in zip(self.stages, models, strict=True):
            [outputs[name]] = model.predict([part(name, x, outputs)])
        return Guessed(x, outputs)

    def update(self, models: Sequence[Model], x: Any, y: Any) -> Guessed:
        """Teach the models one more item. It is returned with the outputs that they gave before."""
        outputs: Outputs = {}
        for (name, part), model in zip(self.stages, models, strict=True):
            [outputs[name]] = model.predict([item := part(name, x, outputs)])
            model.partial_fit([item], None if y is None else [labels_of(name, y)])
        return Guessed(x, outputs)

    def _jackknifed(self, whole: Model, data: Dataset) -> Iterator[Any]:
        """Outputs with the mistakes of unseen items. Folds are contiguous, since neighbours are often alike."""
        count, items = len(data.X), iter(data.X)
        for number in range(self.folds):
            if fold := range(number * count // self.folds, (number + 1) * count // self.folds):
                model = fitted(whole.task, dataset(data, partial(outside, fold, data)), self.epochs) or whole
                for x in islice(items, len(fold)):
                    yield _guess(model, whole, x)


def labels_of(name: str, y: Any) -> Any:
    if y is not None and not (isinstance(y, Mapping) and name in y):
        raise L2SError(f"the labels are {y!r:.60}; give a dict with those of each part, such as {name!r}")
    return y and y[name]


def pairs_of(name: str, part: Part, data: Dataset) -> Pairs:
    """A part's items and labels, from data that have guesses."""
    for number, ((x, outputs), y) in data.numbered():
        with located(f"item {number}"):
            pair = part(name, x, outputs), labels_of(name, y)
        yield pair


def dataset(like: Dataset, read: Callable[[], Pairs]) -> Dataset:
    X, y = derived(like.X, read)
    return Dataset(X, None if like.y is None else y)


def outside(fold: range, data: Dataset) -> Pairs:
    return (pair for item, pair in enumerate(paired(data.X, data.y)) if item not in fold)


def fitted(task: Task, share: Dataset, epochs: int | None = None) -> Model | None:
    """A model of a share of data that are known to be sound; None if it is too small to learn from."""
    try:
        return Model(task, epochs=epochs, progress=False, calibrated=False).fit(share.X, share.y)
    except L2SError:
        return None


def _guess(model: Model, whole: Model, x: Any) -> Any:
    try:
        return model.predict([x])[0]
    except L2SError:  # the item needs a learner that only its own fold teaches
        return whole.predict([x])[0]
