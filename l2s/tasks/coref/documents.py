"""Checking the documents that a user gives, and cutting them down to what a part reads."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from l2s.data import paired
from l2s.errors import L2SError, located
from l2s.features import Encoded, like, vectors_of
from l2s.model import Model
from l2s.structures.chains import Discourse, Mention
from l2s.structures.trees import BLANK
from l2s.tasks.coref.text import require_sound

Labelled = tuple[Discourse, list[Mention]]


def as_discourse(x: Any) -> Discourse:
    if not (isinstance(x, tuple) and 2 <= len(x) <= len(Discourse._fields) and isinstance(x[0], list)):
        raise L2SError(f"a document is a Discourse, not {x!r:.60}; make one with `Discourse.of(sentences)`")
    return Discourse(*x)


def as_mentions(y: Any) -> list[Mention]:
    if not (isinstance(y, list | tuple) and all(isinstance(each, tuple | list) and 3 <= len(each) <= 5 for each in y)):
        raise L2SError(f"the labels are {y!r:.60}; give a list of mentions, each as (start, end, entity)")
    return [Mention(*each) for each in y]


def labelled(X: Sequence[Any], y: Sequence[Any]) -> Iterator[Labelled]:
    """Training documents, each with the spans of its gold mentions."""
    for item, (x, labels) in enumerate(paired(X, y)):
        with located(f"item {item}"):
            mentions = as_mentions(labels)
            discourse = as_discourse(x)._replace(spans=[each[:2] for each in mentions])
            require_sound(discourse)
        yield narrowed(discourse, [1, 3, 5]), mentions


def width(discourse: Discourse) -> int:
    """How much every token has: 1 for a word, 3 with tags, and 5 with a tree."""
    sizes = {len(token) if isinstance(token, tuple | list) else 1 for token in discourse.tokens}
    if (least := min(sizes, default=1)) > 3:
        return 5
    return 3 if least > 1 and any(token[1] != BLANK for token in discourse.tokens) else 1


def narrowed(discourse: Discourse, widths: Sequence[int]) -> Discourse:
    """The document with no more than training showed the use of."""
    own = width(discourse)
    if (size := max(each for each in widths if each <= own)) == 5:
        return discourse
    tokens = [token[:size] if isinstance(token, tuple | list) else token for token in discourse.tokens]
    return discourse._replace(tokens=like(discourse.tokens, tokens))


def also_bare(documents: Iterable[Labelled], one_in: int) -> Iterator[Labelled]:
    """Some documents come again as words alone, so that such input is resolved well too."""
    for item, (discourse, mentions) in enumerate(documents):
        yield discourse, mentions
        if item % one_in == 0 and width(discourse) > 1:
            yield narrowed(discourse, [1]), mentions


def each_sentence(discourse: Discourse, known: dict[str, Any]) -> Iterator[tuple[list[Any], frozenset[str]]]:
    """The finder's items."""
    tokens, vectors = discourse.tokens, vectors_of(discourse.tokens)
    for start, end in pairwise([*discourse.starts, len(tokens)] if tokens else ()):
        yield (
            tokens[start:end] if vectors is None else Encoded(tokens[start:end], vectors[start:end]),
            known["function words"],
        )


def sentences(documents: Iterable[Labelled], known: dict[str, Any]) -> Iterator[tuple[Any, list[tuple[int, int]]]]:
    """The same with their spans."""
    for discourse, mentions in documents:
        items, starts = list(each_sentence(discourse, known)), discourse.starts
        spans: list[list[tuple[int, int]]] = [[] for _ in items]
        for start, end, *_ in mentions:
            number = bisect_right(starts, start) - 1
            if 0 <= start < end <= starts[number] + len(items[number][0]):
                spans[number].append((start - starts[number], end - starts[number]))
        yield from zip(items, spans, strict=True)


def found_spans(finder: Model, discourse: Discourse, known: dict[str, Any]) -> list[tuple[int, int]]:
    require_sound(discourse)
    outputs = zip(discourse.starts, finder.predict(each_sentence(discourse, known)), strict=False)
    return [(shift + start, shift + end) for shift, spans in outputs for start, end in spans]
