"""`l2s demo`: a tagger, an entity recogniser and a parser, trained on the built-in sample."""

from collections.abc import Iterator, Sequence
from typing import Any

from l2s import datasets, tasks
from l2s.cli import corpus
from l2s.formats import adapters
from l2s.formats.adapters.layout import Layout
from l2s.model import Model
from l2s.structures import spans, trees
from l2s.task import Task


def lines() -> Iterator[str]:
    yield "Training on a small model-labelled sample. Its scores say nothing about real text."
    scores, results = _run(tasks.pos, adapters.ConlluTags(Layout()))
    yield f"\nTags (accuracy {scores['accuracy']:.3f})"
    for words, tags in results[:3]:
        yield "  " + " ".join(f"{word}/{tag}" for word, tag in zip(words, tags, strict=True))
    scores, results = _run(tasks.ner, adapters.ConlluEntities(Layout()))
    yield f"\nEntities (F1 {scores['f1']:.3f})"
    for words, tags in results[:3]:
        yield "  " + _bracketed(words, tags)
    scores, results = _run(tasks.parse, adapters.Trees(Layout()))
    yield f"\nTree (LAS {scores['las']:.3f})"
    words, arcs = results[0]
    children = trees.children_of([arc[0] for arc in arcs])
    names = ["", *(f"{word} ({arc[1]})" for word, arc in zip(words, arcs, strict=True))]
    yield from ("  " + line for line in _drawn(children[0][0], children, names))


def _run(task: Task, adapter: adapters.Adapter) -> tuple[dict[str, Any], list[tuple[list[str], Any]]]:
    """The scores on the test sample, and each of its sentences with the output for it."""
    X, y, _ = corpus.labelled(adapter, datasets.sample("train"))
    model = Model(task, progress=False).fit(X, y)
    X, y, _ = corpus.labelled(adapter, datasets.sample("test"))
    return model.evaluate(X, y), list(zip(X, model.predict(X), strict=True))


def _bracketed(words: Sequence[str], tags: Sequence[str]) -> str:
    marked = list(words)
    for start, end, kind in spans.spans(tags):
        marked[start] = f"[{kind} {marked[start]}"
        marked[end - 1] += "]"
    return " ".join(marked)


def _drawn(word: int, children: list[list[int]], names: list[str]) -> Iterator[str]:
    """A subtree in ASCII, which every terminal can show."""
    yield names[word]
    for child in children[word]:
        top, *rest = _drawn(child, children, names)
        branch, stem = ("`-- ", "    ") if child == children[word][-1] else ("|-- ", "|   ")
        yield branch + top
        yield from (stem + line for line in rest)
