"""Several tasks as one, in a pipeline, a joint search or a cycle (Ma and others, 2017)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple, get_args

from l2s._util.validation import require_choice, require_integer
from l2s.algorithms import as_algorithm
from l2s.composing.pipeline import Guessed, Outputs, Part, Pipeline, dataset, labels_of, pairs_of
from l2s.composing.relay import Apart, Named, Sharing, own
from l2s.data import derived, paired
from l2s.data.dataset import Dataset
from l2s.errors import L2SError, located
from l2s.graph.policies import LEARNED, Scripted
from l2s.graph.rollin import RollIn
from l2s.model import Model
from l2s.search import Search
from l2s.task import Setup, Task

Architecture = Literal["separate", "pipeline", "joint", "cyclic", "shared"]


class Staged(NamedTuple):
    """A training item, with the item and labels of each searched part that does not wait for another."""

    guessed: Guessed
    pairs: dict[str, tuple[Any, Any]]


class Item(NamedTuple):
    """What the function receives."""

    guessed: Guessed
    labels: Any
    setups: dict[str, Any]
    examples: dict[str, Any]  # of the parts that are prepared already
    losses: dict[str, float]  # of those that have run already


class Composition:
    """The `setup`, `update`, `prepare`, function and `metrics` of a task that is made of parts.

    The first parts are a `Pipeline` within the setup, and the others are `searched` by the model itself.
    """

    def __init__(
        self, parts: Mapping[str, Part | Task], architecture: Architecture = "pipeline", folds: int = 5, rounds: int = 2
    ) -> None:
        require_choice("architecture", architecture, get_args(Architecture))
        require_integer("folds", folds, 2)
        require_integer("rounds", rounds, 2)
        if not (isinstance(parts, Mapping) and parts and all(isinstance(name, str) for name in parts)):
            raise L2SError(f"the parts are {parts!r:.60}; give a dict of tasks by name, in the order in which they run")
        self.parts = {name: each if isinstance(each, Part) else Part(each) for name, each in parts.items()}
        if architecture == "separate":
            self.parts, folds = {name: Part(each.task, partial(_alone, each)) for name, each in self.parts.items()}, 0
        stages = list(self.parts.items())
        if architecture in ("separate", "pipeline"):
            self.pipeline, self.searched = Pipeline(stages[:-1], folds), dict(stages[-1:])
        else:
            self.pipeline = Pipeline([] if architecture == "joint" else stages * (rounds - 1), folds)
            self.searched = self.parts
        # In a joint search a part learns from the outputs of the roll-in, and elsewhere from the pipeline's guesses.
        self._staged = list(self.searched)[: 1 if architecture == "joint" else None]
        self._relay = Named if len(self.searched) == 1 else Sharing if architecture == "shared" else Apart

    def setup(self, X: Sequence[Any], y: Sequence[Any] | None) -> Setup:
        models, guessed = self.pipeline.fit(X, y)
        data, setups, staged = Dataset(guessed, y), {}, {}
        for name, part in self.searched.items():
            with located(f"the part {name!r}"):
                given = data if name in self._staged else dataset(data, partial(self._with_gold, name, data))
                its = dataset(data, partial(pairs_of, name, part, given))
                found = Setup.of(part.task.setup and part.task.setup(its.X, its.y), its.X, its.y)
                setups[name], staged[name] = found.value, (found.X, found.y)

        def items() -> Iterator[tuple[Staged, Any]]:
            for (x, labels), *pairs in zip(data, *(paired(*staged[name]) for name in self._staged), strict=True):
                yield Staged(x, dict(zip(self._staged, pairs, strict=True))), labels

        items_and_labels = dataset(data, items)
        return Setup({"models": models, "setups": setups}, items_and_labels.X, items_and_labels.y)

    def update(self, setup: dict[str, Any], X: Sequence[Any], y: Sequence[Any] | None) -> Setup:
        [(x, labels)] = paired(X, y)
        guessed, setups, pairs = self.pipeline.update(setup["models"], x, labels), dict(setup["setups"]), {}
        for name, part in self.searched.items():
            outputs = guessed.outputs if name in self._staged else self._gold_before(name, labels)
            its = [part(name, x, outputs)], None if y is None else [labels_of(name, labels)]
            found = setups[name] if part.task.update is None else part.task.update(setups[name], *its)
            setups[name], items, updated = Setup.of(found, *its)
            [pairs[name]] = paired(items, updated)
        return Setup(setup | {"setups": setups}, [Staged(guessed, {name: pairs[name] for name in self._staged})], y)

    def prepare(self, x: Any, y: Any, setup: dict[str, Any]) -> Item:
        setups, losses = setup["setups"], {}
        if type(x) is Staged:
            guessed, pairs = x
        else:
            guessed, (name, part) = self.pipeline.run(setup["models"], x), next(iter(self.searched.items()))
            pairs = {name: (part(name, *guessed), labels_of(name, y))}
            if y is not None and len(self.searched) == 1:
                losses = dict(self._losses(setup["models"], guessed, y))
        examples = {name: self.parts[name].task.examples(*pair, setups[name]) for name, pair in pairs.items()}
        return Item(guessed, y, setups, examples, losses)

    def __call__(self, search: Search, item: Item) -> Outputs:
        (x, outputs), labels, setups, examples, losses = item
        for name, loss in losses.items():
            search.loss(loss, name)
        for name, part in self.searched.items():
            if name in examples:
                its = examples[name]
            else:
                pair = part(name, x, outputs), labels_of(name, labels)
                its = search.once(partial(part.task.examples, *pair, setups[name]))
            relay: Any = self._relay(search, setups[name], name)
            outputs = outputs | {name: part.task.function(relay, its)}
        return outputs

    def metrics(self, gold: Sequence[Any], outputs: Sequence[Outputs]) -> dict[str, Any]:
        """Each part's own, under its name."""
        scores: dict[str, Any] = {}
        for name, part in self.parts.items():
            found = part.task.scores(*derived(gold, partial(_of_part, name, gold, outputs)))
            scores |= {f"{name}_{key}": value for key, value in found.items()}
        return scores

    def _gold_before(self, name: str, labels: Any) -> Outputs:
        """The labels stand in for the outputs of a joint search, which a `setup` cannot wait for."""
        names = list(self.parts)
        return {each: labels_of(each, labels) for each in names[: names.index(name)] if labels is not None}

    def _with_gold(self, name: str, data: Dataset) -> Iterator[tuple[Guessed, Any]]:
        return ((Guessed(x, self._gold_before(name, labels)), labels) for (x, _), labels in data)

    def _losses(self, models: list[Model], guessed: Guessed, y: Any) -> Iterator[tuple[str, float]]:
        earlier: Outputs = {}
        for (name, part), model in zip(self.pipeline.stages, models, strict=True):
            item, earlier[name] = part(name, guessed.x, earlier), guessed.outputs[name]
            graph, decoder = model.graph(item, labels_of(name, y)), model.algorithm.decoder(model.beam)
            options = [] if decoder.is_greedy else decoder.review(model.graph(item), graph)[0]
            loss = RollIn(graph, Scripted(options, LEARNED)).total
            if graph.program.declared_loss:
                yield name, loss


def compose(
    parts: Mapping[str, Part | Task], architecture: Architecture = "pipeline", *, folds: int = 5, rounds: int = 2
) -> Task:
    """One task of several, in their order. Its labels and its output are dicts by name.

    >>> import l2s
    >>> def tagged(words, outputs):
    ...     return list(zip(words, outputs["tags"]))
    >>> both = l2s.compose({"tags": l2s.tasks.pos, "names": l2s.Part(l2s.tasks.ner, tagged)})
    >>> labels = {"tags": ["PROPN", "VERB"], "names": ["B-PER", "O"]}
    >>> l2s.Model(both).fit([["Ann", "left"]] * 9, [labels] * 9).predict([["Ann", "left"]])
    [{'tags': ['PROPN', 'VERB'], 'names': ['B-PER', 'O']}]
    """
    whole = Composition(parts, architecture, folds, rounds)

    def function(search: Search, item: Item) -> Outputs:
        return whole(search, item)

    function.__name__ = f"{architecture}({', '.join(whole.parts)})"  # by which a model file refuses another
    hooks: dict[str, Any] = {name: getattr(whole, name) for name in ("prepare", "setup", "update", "metrics")}
    tasks = {name: part.task for name, part in whole.searched.items()}
    if len(tasks) > 1:
        return Task(function, **hooks, **_common(tasks))
    [(name, last)] = tasks.items()
    if for_data := last.defaults.get("for_data"):
        hooks["defaults"] = {
            **last.defaults,
            "for_data": lambda X, y: for_data(X, None if y is None else map(partial(labels_of, name), y)),
        }
    if spelling := last.spelling:
        hooks["spelling"] = lambda setup: spelling(setup["setups"][name])
    if constraints := last.constraints:
        hooks["constraints"] = lambda item: constraints(item.examples[name])
    if output_features := last.output_features:
        hooks["output_features"] = lambda item, outputs: output_features(item.examples[name], outputs[name])
    return replace(last, function=function, **hooks)


def _common(tasks: Mapping[str, Task]) -> dict[str, Any]:
    """The settings of tasks that share a search."""
    actions, defaults = dict[Any, Any](), dict(next(iter(tasks.values())).defaults)
    for name, task in tasks.items():
        if task.max_steps or task.constraints:
            raise L2SError(f"the part {name!r} has `max_steps` or `constraints`, so it needs a pipeline")
        declared = task.actions if isinstance(task.actions, Mapping) else {None: task.actions} if task.actions else {}
        actions |= {own(name, learner): each for learner, each in declared.items()}
        defaults = {key: value for key, value in defaults.items() if task.defaults.get(key) == value}
    defaults.pop("for_data", None)
    if as_algorithm(defaults.get("algorithm", "auto")).is_global:  # which needs the states that are dropped here
        del defaults["algorithm"]
    if epochs := max(task.defaults.get("epochs", 0) for task in tasks.values()):
        defaults["epochs"] = epochs
    return {"actions": actions or None, "defaults": defaults, "history": max(each.history for each in tasks.values())}


def _alone(part: Part, x: Any, outputs: Outputs) -> Any:
    return part("", x, {})


def _of_part(name: str, gold: Sequence[Any], outputs: Sequence[Outputs]) -> Iterator[tuple[Any, Any]]:
    return ((labels_of(name, labels), each[name]) for labels, each in paired(gold, outputs))
