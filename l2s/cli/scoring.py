"""What `l2s evaluate` finds in a labelled file."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import batched
from typing import Any

from l2s.cli import corpus
from l2s.cli.predictions import LARGE_BATCH
from l2s.data import derived, paired
from l2s.debugging.mistakes import Mistakes
from l2s.errors import TaskError
from l2s.formats.adapters import Adapter, as_tags
from l2s.formats.streams import Source
from l2s.metrics import strict_span_scores, tag_scores
from l2s.model import Model


def labelled(model: Model, adapter: Adapter, source: Source, encoding: str | None) -> tuple[Any, Any]:
    X, y, first = corpus.labelled(adapter, source, encoding)
    if model.task.bundled and model.task.description.output == "tags":  # its actions are its tags
        adapter.require_known(first, y)
    return X, y


def scores(model: Model, X: Any, y: Any) -> tuple[dict[str, Any], Mistakes | None]:
    description = model.task.description
    found = model.evaluate(X, y)
    if description.output in (None, "spans"):
        tagged = derived(X, partial(_tagged, model, X, y))
        if description.output is None:
            found = tag_scores(*tagged) | found
        else:
            strict = strict_span_scores(*tagged)
            found |= {f"strict_{name}": strict[name] for name in ("precision", "recall", "f1")}
    try:
        return found, description.units and model.mistakes(X, y)
    except TaskError as error:  # prediction needs no lattice, but scores do, and one may be too large
        print(f"l2s: the mistakes are left out: {error}", file=sys.stderr)
        return found, None


def _tagged(model: Model, X: Any, y: Any) -> Iterator[tuple[Any, Any]]:
    for batch in batched(paired(X, y), LARGE_BATCH, strict=False):
        outputs = model.predict([words for words, _ in batch])
        yield from ((tags, as_tags(output, words)) for (words, tags), output in zip(batch, outputs, strict=True))


def own_tags(model: Model, words: Any) -> Any:
    return as_tags(model.predict([words])[0], words)
