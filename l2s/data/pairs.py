"""Pairing a user's X with y."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence, Sized
from functools import partial
from itertools import repeat, zip_longest
from typing import Any

from l2s.data.streams import Pairs, Side, gathered, unzipped
from l2s.errors import L2SError

_MISSING = object()


def require_items(name: str, items: object) -> None:
    if type(items) is list:
        return
    if isinstance(items, str | bytes) or not hasattr(items, "__iter__"):
        raise L2SError(f"{name} must be a list with one entry per item, not {items!r:.60}")
    if hasattr(items, "columns") and hasattr(items, "iloc"):
        raise L2SError(f"{name} is a data frame, which yields its column names; give one column, or its rows")


def paired(X: Iterable[Any], y: Iterable[Any] | None) -> Pairs:
    """Each item with its labels, or with None. Lengths that can be known are compared at once."""
    require_items("X", X)
    require_items("y", [] if y is None else y)
    if y is None:
        return zip(X, repeat(None))
    if isinstance(X, Side) and isinstance(y, Side) and X.stream is y.stream and (X.side, y.side) == (0, 1):
        return iter(X.stream)
    if isinstance(X, Sized) and isinstance(y, Sized) and not hasattr(X, "tocsr") and len(X) != len(y):
        raise L2SError(f"X has {len(X)} items but y has {len(y)}; their lengths must be equal")
    return _in_step(X, y)


def listed(X: Iterable[Any], y: Iterable[Any] | None) -> tuple[list[Any], list[Any] | None]:
    """X and y as lists of one length."""
    items, labels = unzipped(paired(X, y))
    return items, None if y is None else labels


def sequences(X: Iterable[Any], y: Iterable[Any] | None) -> tuple[Sequence[Any], Sequence[Any] | None]:
    """X and y as lists or, if they are a large source that can be read again, as the sides of a stream."""
    if isinstance(X, Side) and (y is None or isinstance(y, Side)):
        return X, y
    if isinstance(X, Iterator) or not (_is_source(X) or _is_source(y)):
        return listed(X, y)
    labels: Any = list(y) if isinstance(y, Iterator) else y
    items, labels = gathered(partial(paired, X, labels))
    return items, None if y is None else labels


def _is_source(items: object) -> bool:
    return hasattr(items, "__iter__") and not isinstance(items, Iterator | Collection) and not hasattr(items, "shape")


def _in_step(X: Iterable[Any], y: Iterable[Any]) -> Pairs:
    for item, (x, labels) in enumerate(zip_longest(X, y, fillvalue=_MISSING)):
        if x is _MISSING or labels is _MISSING:
            short = "X" if x is _MISSING else "y"
            raise L2SError(f"item {item}: {short} has run out; X and y must be of equal length")
        yield x, labels


def fold_of(item: int, folds: int) -> int:
    """The fold of an item, by its number. Neither an order in the data nor a period shows in it."""
    return zlib.crc32(b"%d" % item) % folds
