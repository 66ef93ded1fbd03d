# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Where the parser's tags come from: the input, or a tagger of its own."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

from l2s.composing import Guessed, Part, Pipeline
from l2s.data import derived, paired
from l2s.errors import L2SError
from l2s.features import like
from l2s.model import Model
from l2s.structures.trees import BLANK
from l2s.tasks.pos import pos

TAGGING = Pipeline([("tags", Part(pos))], epochs=4)
MOST_TAG_PAIRS = 300  # past this, fine tags are too slow to learn, and too sparse to help
BLANKED_SHARE = 0.1

Data = tuple[Sequence[Any], Sequence[Any]]


def learn_tags(X: Sequence[Any], y: Sequence[Any]) -> tuple[dict[str, Any], Data]:
    """What `tagged` needs, and the sentences with the tags to train on. Streamed data stay streamed."""
    if any(not isinstance(token, str) for tokens in X for token in tokens):
        return {"tagger": None, "reads_tags": True}, derived(X, partial(blanked, X, y))
    kinds = {tuple(arc[2:4]) for arcs in y for arc in arcs}
    if kinds <= {()}:
        return {"tagger": None, "reads_tags": False}, (X, y)
    if () in kinds:
        raise L2SError("some words of y have tags after their head and relation, and some have none")
    kept = {pair: pair if len(kinds) <= MOST_TAG_PAIRS else (pair[0], BLANK) for pair in kinds}

    def with_tags() -> Iterator[tuple[Any, Any]]:
        return ((words, {"tags": [kept[tuple(arc[2:4])] for arc in arcs]}) for words, arcs in paired(X, y))

    [tagger], guessed = TAGGING.fit(*derived(X, with_tags))
    setup = {"tagger": tagger, "reads_tags": False}
    if all(pair[0] == BLANK and pair[1:] for pair in kept.values()):
        setup["fine tags only"] = True
    return setup, derived(X, partial(paired, guessed, y))


def update_tags(setup: dict[str, Any], tokens: Any, arcs: Sequence[Any]) -> Any:
    """One more sentence with the tags to train on."""
    require_tokens(tokens, setup)
    if setup["reads_tags"]:
        return coarse(tokens) if Random(repr(tokens)).random() < BLANKED_SHARE else tokens
    if not any(pairs := [tuple(arc[2:4]) for arc in arcs]):
        return tokens
    if (tagger := setup["tagger"]) is None:
        raise L2SError("y has tags, but this parser was trained with none; leave them out, or `fit` it again")
    known = dict.fromkeys(tagger.actions())
    width = len(next(iter(known)))
    if len(known) >= MOST_TAG_PAIRS or all(pair[1:] == (BLANK,) for pair in known):
        pairs = [pair if pair in known else pair[:1] for pair in pairs]
    return TAGGING.update([tagger], tokens, {"tags": [(*pair, BLANK)[:width] if pair else None for pair in pairs]})


def reads_tags(setup: dict[str, Any]) -> bool:
    return bool(setup.get("reads_tags"))


def submodels(setup: dict[str, Any]) -> dict[str, Model]:
    return {"tagger": setup["tagger"]} if setup.get("tagger") else {}


def has_sound_tags(setup: Any) -> bool:
    if setup["reads_tags"] or (tagger := setup["tagger"]) is None:
        return type(setup["reads_tags"]) is bool
    is_tagger = isinstance(tagger, Model) and tagger.task.name == pos.name
    return setup["reads_tags"] is False and is_tagger and {*map(type, tagger.actions())} <= {tuple}


def coarse(tokens: Any) -> list[Any]:
    return like(tokens, [token[:2] for token in tokens])


def blanked(X: Sequence[Any], y: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Some sentences lose their fine tags, so that input with only coarse ones is parsed well too."""
    random = Random(0)
    for tokens, arcs in paired(X, y):
        yield coarse(tokens) if random.random() < BLANKED_SHARE else tokens, arcs


def require_tokens(tokens: Any, setup: dict[str, Any]) -> None:
    if isinstance(tokens, str):
        raise L2SError(f"a sentence is a list of tokens, not {tokens!r:.60}; X is a list of such lists")
    if setup["reads_tags"]:
        for token in tokens:
            if not isinstance(token, (tuple, list)) or len(token) < 2 or token[1] in (BLANK, "", None):
                raise L2SError(f"the token {token!r:.60} has no tag, but this parser reads (word, tag) pairs")
    elif not all(isinstance(token, str) for token in tokens):
        raise L2SError("this parser was trained on words alone, so each token must be a string")


def tagged(x: Any, setup: dict[str, Any]) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
    """Each token as (word, tag, fine tag), and each one's predicted tags, if any."""
    require_tokens(tokens := x.x if type(x) is Guessed else x, setup)
    tags: list[Any] = TAGGING.run([setup["tagger"]], x).outputs["tags"] if setup["tagger"] else [()] * len(tokens)
    if setup["reads_tags"]:
        triples = [token if len(token) > 2 else (*token, BLANK) for token in tokens]
    elif setup.get("fine tags only"):  # most features read the coarse tag
        triples = [(word, pair[1], pair[1]) for word, pair in zip(tokens, tags, strict=True)]
    else:
        triples = [(word, *pair, BLANK, BLANK)[:3] for word, pair in zip(tokens, tags, strict=True)]
    return like(tokens, triples), tags
