"""Pairing a user's X with y."""

from collections.abc import Iterable, Iterator, Sized
from itertools import repeat, zip_longest
from typing import Any

from l2s.errors import L2SError

_MISSING = object()


def paired(X: Iterable[Any], y: Iterable[Any] | None) -> Iterator[tuple[Any, Any]]:
    """Each item with its labels, or with None. Lengths that can be known are compared at once."""
    for name, items in (("X", X), ("y", () if y is None else y)):
        if isinstance(items, str | bytes) or not hasattr(items, "__iter__"):
            raise L2SError(f"{name} must be a list with one entry per item, not {items!r:.60}")
    if y is None:
        return zip(X, repeat(None))
    if isinstance(X, Sized) and isinstance(y, Sized) and not hasattr(X, "tocsr") and len(X) != len(y):
        raise L2SError(f"X has {len(X)} items but y has {len(y)}; their lengths must be equal")
    return _in_step(X, y)


def listed(X: Iterable[Any], y: Iterable[Any] | None) -> tuple[list[Any], list[Any] | None]:
    """X and y as lists of one length."""
    pairs = list(paired(X, y))
    return [x for x, _ in pairs], None if y is None else [labels for _, labels in pairs]


def _in_step(X: Iterable[Any], y: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    for item, (x, labels) in enumerate(zip_longest(X, y, fillvalue=_MISSING)):
        if x is _MISSING or labels is _MISSING:
            short = "X" if x is _MISSING else "y"
            raise L2SError(f"item {item}: {short} has run out; X and y must be of equal length")
        yield x, labels
