"""Coreference as one task. docs/coreference.md gives the forms of its items, labels and output."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from l2s.composing import Composition, Part, pruned, pruner
from l2s.data import derived, paired
from l2s.errors import L2SError
from l2s.metrics import chain_scores
from l2s.model import Model
from l2s.search import Search
from l2s.structures.chains import Discourse, Mention
from l2s.task import Description, Setup, Task, task
from l2s.tasks.coref.documents import (
    also_bare,
    as_discourse,
    as_mentions,
    found_spans,
    labelled,
    narrowed,
    sentences,
    width,
)
from l2s.tasks.coref.finder import finder
from l2s.tasks.coref.links import KEEP, links, prepare_all, pruned_links
from l2s.tasks.coref.text import Text
from l2s.tasks.coref.titles import titles
from l2s.tasks.coref.types import types
from l2s.tasks.coref.vocabulary import vocabulary

BARE = 4  # one document in so many is also learned without its tags and trees
FOLDS = 3
PARTS = ("links", "types", "titles")  # in the order of a mention's fields, and in that in which they run


class Item(NamedTuple):
    parts: Composition
    text: Text
    examples: Any


class Staged(NamedTuple):
    """A training item."""

    text: Text
    item: Any


@dataclass(frozen=True, eq=False)
class Resolver:
    """The `setup`, `update` and `prepare` of one architecture."""

    architecture: Any
    links: Task
    _compositions: dict[Any, Composition] = field(default_factory=dict)

    def parts(self, names: Sequence[str]) -> Composition:
        if (key := tuple(names)) not in self._compositions:
            tasks = {"links": self.links, "types": types, "titles": titles}
            parts = {name: Part(tasks[name], partial(with_outputs, name)) for name in names}
            self._compositions[key] = Composition(parts, self.architecture, FOLDS)
        return self._compositions[key]

    def setup(self, X: Sequence[Any], y: Sequence[Any] | None) -> Setup:
        if y is None:
            raise L2SError("the labels are missing: give y, with a list of mentions for each document")
        documents, names, widths = partial(labelled, X, y), {"links"}, {1}
        for discourse, mentions in documents():
            widths.add(width(discourse))
            names |= {"types" for each in mentions if each.type is not None}
            names |= {"titles" for each in mentions if each.title is not None and discourse.candidates}
        known, order = vocabulary(documents()), [name for name in PARTS if name in names]
        found = Model(finder, progress=False).fit(*derived(X, lambda: sentences(also_bare(documents(), 1), known)))
        texts, labels = derived(X, lambda: (with_labels(*each, known) for each in also_bare(documents(), BARE)))
        value, items, _ = self.parts(order).setup(texts, labels)
        setup = {"vocabulary": known, "finder": found, "widths": sorted(widths), "names": order, "parts": value}
        return Setup(setup, *derived(X, lambda: paired(map(Staged, texts, items, strict=True), labels)))

    def update(self, setup: dict[str, Any], X: Sequence[Any], y: Sequence[Any]) -> Setup:
        [document] = [(narrowed(discourse, setup["widths"]), mentions) for discourse, mentions in labelled(X, y)]
        text, labels = with_labels(*document, setup["vocabulary"])
        setup["finder"].partial_fit(*derived(X, lambda: sentences([document], setup["vocabulary"])))
        value, [item], _ = self.parts(setup["names"]).update(setup["parts"], [text], [labels])
        return Setup(setup | {"parts": value}, [Staged(text, item)], [labels])

    def prepare(self, x: Any, y: Any, setup: dict[str, Any]) -> Item:
        parts, known = self.parts(setup["names"]), setup["vocabulary"]
        if type(x) is Staged:
            return Item(parts, x.text, parts.prepare(x.item, y, setup["parts"]))
        if (discourse := narrowed(as_discourse(x), setup["widths"])).spans is None:
            discourse = discourse._replace(spans=found_spans(setup["finder"], discourse, known))
        text, labels = (Text(discourse, known), None) if y is None else with_labels(discourse, as_mentions(y), known)
        return Item(parts, text, parts.prepare(text, labels, setup["parts"]))


def with_outputs(name: str, text: Text, outputs: dict[str, Any]) -> tuple[Any, ...]:
    """A part's item: the text, and the latest outputs of the two others."""
    return text, *[outputs.get(other) for other in PARTS if other != name]


def with_labels(discourse: Discourse, mentions: list[Mention], known: dict[str, Any]) -> tuple[Text, dict[str, Any]]:
    """The text, and each part's labels by phrase. A span that is no gold mention is an entity of its own."""
    text, gold = Text(discourse, known), dict[Any, list[Mention]]()
    for mention in reversed(mentions):
        gold.setdefault(mention[:2], []).append(mention)
    spans = [(each.start, each.end) for each in text.phrases]
    found = [gold[span].pop() if gold.get(span) else Mention(*span, ("no mention", span)) for span in spans]
    return text, {name: [each[field] for each in found] for field, name in enumerate(PARTS, 2)}


def is_sound(setup: Any) -> bool:
    known, names, setups = setup["vocabulary"], setup["names"], setup["parts"]["setups"]
    models, keep = [(setup["finder"], finder), (setups["links"]["pruner"], pruner)], setups["links"]["keep"]
    return (
        all(type(known[name]) is frozenset for name in ("pronouns", "function words"))
        and all(model.task is task for model, task in models if task is finder or model is not None)
        and setups["links"]["task"] is None
        and type(keep) is int
        and 0 < keep <= KEEP
        and 1 in setup["widths"]
        and set(setup["widths"]) <= {1, 3, 5}
        and names == list(setups) == [name for name in PARTS if name in names]
        and setup["parts"]["models"] == []
    )


DEFAULT = Resolver("joint", pruned_links)


@task(
    prepare=DEFAULT.prepare,
    setup=DEFAULT.setup,
    update=DEFAULT.update,
    history=0,
    metrics=chain_scores,
    defaults=links.defaults,
)
@Description("chains", is_sound=is_sound)
def coref(search: Search, item: Item) -> list[Mention]:
    """Each mention with its entity, which counts from 0 in the document, its type and its title."""
    parts, text, examples = item
    outputs, numbers, found = parts(search, examples), dict[int, int](), {}
    columns = [outputs.get(name) or [None] * len(text.order) for name in PARTS]
    for place, phrase, entity, kind, title in zip(text.order, text.phrases, *columns, strict=True):
        found[place] = Mention(phrase.start, phrase.end, numbers.setdefault(entity, len(numbers)), kind, title)
    return [found[place] for place in range(len(found))]


def coreference(architecture: str = DEFAULT.architecture, pruning: str | None = "agnostic") -> Task:
    """`coref` in another architecture, or with a "sensitive" pruner, or with None, which scores every antecedent."""
    choices = {
        "agnostic": pruned_links,
        "sensitive": pruned(links, KEEP, True),
        None: replace(links, prepare=prepare_all),
    }
    if pruning not in choices:
        raise L2SError(f"pruning is {pruning!r:.60}; it must be one of {', '.join(map(repr, choices))}")
    resolver = Resolver(architecture, choices[pruning])
    resolver.parts(["links"])  # which refuses a wrong name
    return replace(coref, prepare=resolver.prepare, setup=resolver.setup, update=resolver.update)
