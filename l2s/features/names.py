"""Readable names for hashed features, recovered by hashing their source again, one feature at a time."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from l2s._util import limits
from l2s.features.attributes import case, shape
from l2s.features.example import Example
from l2s.features.grammar import Atom, parse
from l2s.features.templates import Templates, vector_keys


def names(example: Example) -> dict[int, str]:
    """Each feature's name, by key. An Example that was unpickled has none."""
    source, arguments, width = example.origin()
    named = _of_features(source) if arguments is None else _of_templates(source[0], source[1], arguments)
    vectors = {} if arguments is None or len(example) <= len(source[0].templates) else _vectors(source[0].vectors)
    return dict(named) | _columns(width) | vectors | ({} if arguments is None else dict(_extras(source, arguments)))


def subject(example: Example) -> str:
    """The word at the first place of an example that templates made; otherwise ""."""
    source, arguments, _ = example.origin()
    if arguments is None:
        inner = [each for each in source if isinstance(each, Example)] if isinstance(source, list) else []
        return subject(inner[0]) if inner else ""
    return _value(Atom("word", 0, 0, 0), source[1], arguments if isinstance(arguments, tuple) else (arguments,))


def _extras(source: tuple[Any, ...], arguments: Any) -> Iterator[tuple[int, str]]:
    templates, tokens, *extras = source
    arguments = arguments if isinstance(arguments, tuple) else (arguments,)
    for place, columns in zip(templates.vectors, *extras, strict=True) if extras else ():
        if 0 <= (word := arguments[templates.places.index(place)]) < len(tokens):
            yield from (pair for examples in columns for pair in names(examples[word]).items())


def distinct(tokens: Iterable[Any]) -> list[Any]:
    """The features of some tokens that are their own, each once: as a name, or as an item of a dict."""
    found = set[Any]()
    for token in tokens:
        try:
            found.update(token.items() if type(token) is dict else token if type(token) is list else [{}])
        except TypeError:  # it holds more than strings and numbers
            found.update(name for _, name in _of_features(token))
    return list(found)


def by_key(features: Iterable[Any]) -> dict[int, str]:
    """The names of what `distinct` gives."""
    return dict(_of_features([dict([each]) if type(each) is tuple else each for each in features]))


def _of_features(features: Any, prefix: str = "") -> Iterator[tuple[int, str]]:
    if isinstance(features, Example):
        yield from names(features).items()
    elif isinstance(features, str):
        yield Example([prefix + features]).hashed()[0][0], prefix + features
    elif isinstance(features, Mapping):
        for name, value in features.items():
            nested = isinstance(value, str | dict | list | tuple | set | frozenset)
            yield from _of_features(value, f"{prefix}{name}:") if nested else _of_features(name, prefix)
    elif isinstance(features, list | tuple | set | frozenset):
        for each in features:
            yield from _of_features(each, prefix)


@lru_cache(maxsize=4)
def _columns(width: int) -> dict[int, str]:
    return {key: f"column {i}" for i, (key, _) in enumerate(Example(np.ones(min(width, 1_000_000))).hashed())}


@lru_cache(maxsize=4)
def _vectors(places: tuple[str, ...]) -> dict[int, str]:
    keys = np.frombuffer(vector_keys(places, limits.DIMENSIONS), np.uint64).reshape(len(places), -1).tolist()
    return {key: f"vector[{place}] {i}" for place, row in zip(places, keys, strict=True) for i, key in enumerate(row)}


def _of_templates(templates: Templates, tokens: tuple[Any, ...], arguments: Any) -> Iterator[tuple[int, str]]:
    arguments = arguments if isinstance(arguments, tuple) else (arguments,)
    for text in templates.templates:
        alone, atoms = _alone(text, templates.places, templates.values)
        # Only the tokens that the template can see are read again.
        places = [each for each in arguments[: len(templates.places)] if 0 <= each < len(tokens)] or [0]
        reach = max(abs(atom.offset) for atom in atoms) + 1
        start = max(0, min(places) - reach) if len(templates.places) == 1 else 0
        window = tokens[start : max(places) + reach] if len(templates.places) == 1 else tokens
        moved = [each - start if i < len(templates.places) else each for i, each in enumerate(arguments)]
        [(key, _)] = alone.read(window).at(*moved).hashed()
        yield key, f"{text}={'+'.join(_value(atom, tokens, arguments) for atom in atoms)}"


@lru_cache(maxsize=1024)
def _alone(text: str, places: tuple[str, ...], values: tuple[str, ...]) -> tuple[Templates, tuple[Atom, ...]]:
    return Templates(text, places=places, values=values), parse(text, places, values)


def _value(atom: Atom, tokens: tuple[Any, ...], arguments: tuple[Any, ...]) -> str:
    if atom.kind == "value":
        return str(arguments[atom.argument])
    position = arguments[atom.argument]
    position += atom.offset if 0 <= position < len(tokens) else 0
    if not 0 <= position < len(tokens):
        return "<s>" if position < 0 else "</s>"
    token = (tokens[position],) if isinstance(tokens[position], str) else tokens[position]
    if atom.kind == "column":
        return str(token[atom.size])
    word, lower = str(token[0]), token[0].casefold()
    affixes = {"lower": lower, "prefix": lower[: atom.size], "suffix": lower[-atom.size :]}
    return str({"word": word, "case": case(word), "shape": shape(word), **affixes}[atom.kind])
