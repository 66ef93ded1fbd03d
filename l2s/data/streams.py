"""Data that are read anew at each pass, since they may not fit in memory."""

import os
import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from random import Random
from typing import Any

from l2s.errors import L2SError

Pairs = Iterator[tuple[Any, Any]]
Numbered = tuple[int, tuple[Any, Any]]

WINDOW = 100_000
"""The tokens of a stream that are held at one time."""


class Stream:
    """Pairs (x, y) that `read` gives again for each pass. `begun` is a first pass that is under way."""

    def __init__(self, read: Callable[[], Iterable[tuple[Any, Any]]], begun: Pairs | None = None) -> None:
        self._read, self._begun = read, begun
        self.size: int | None = None  # known once a pass has ended

    def __iter__(self) -> Pairs:
        pairs, self._begun, size = self._begun or self._read(), None, 0
        for pair in pairs:
            size += 1
            yield pair
        if self.size not in (None, size):
            raise L2SError(
                f"the data had {self.size:,} items on one pass and {size:,} on the next; "
                "a source must give the same items each time, so pass list(X) if it cannot"
            )
        self.size = size

    @property
    def X(self) -> Side:
        return Side(self, 0)

    @property
    def y(self) -> Side:
        return Side(self, 1)


class Side(Sequence[Any]):
    """A stream's X or y. Iterating reads it again; indexing, as a task's `setup` may do, reads it into memory."""

    def __init__(self, stream: Stream, side: int) -> None:
        self.stream, self.side = stream, side

    def __iter__(self) -> Iterator[Any]:
        return map(itemgetter(self.side), self.stream)

    def __len__(self) -> int:
        return sum(1 for _ in self.stream) if self.stream.size is None else self.stream.size

    def __getitem__(self, index: Any) -> Any:
        return self._held[index]

    @cached_property
    def _held(self) -> list[Any]:
        return list(iter(self))


def derived(X: Sequence[Any], read: Callable[[], Iterable[tuple[Any, Any]]]) -> tuple[Sequence[Any], Sequence[Any]]:
    """The X and y of the pairs that `read` makes from X: in memory if that is, and else streamed."""
    stream = Stream(read)
    return (stream.X, stream.y) if isinstance(X, Side) else unzipped(stream)


def length(x: object) -> int:
    """The tokens of a list, or of a tuple that begins with one. All else counts as a sentence of ordinary length."""
    while isinstance(x, tuple) and x:
        x = x[0]
    return len(x) or 1 if isinstance(x, list) else 25


def window(pairs: Iterator[Numbered], scale: float = 1) -> list[Numbered]:
    """The next pairs: as many as `scale` windows hold."""
    held, tokens = [], 0
    for pair in pairs:
        held.append(pair)
        tokens += length(pair[1][0])
        if tokens >= scale * WINDOW:
            break
    return held


def gathered(read: Callable[[], Pairs], scale: float = 1) -> tuple[Sequence[Any], Sequence[Any]]:
    """The X and y of what `read` gives: in memory if they fit in `scale` windows, and else streamed."""
    numbered = enumerate(pairs := read())
    first = [pair for _, pair in window(numbered, scale)]
    if (following := next(pairs, None)) is None:
        return unzipped(first)
    stream = Stream(read, begun=_ahead([*first, following], pairs))
    return stream.X, stream.y


def spooled(pairs: Pairs) -> tuple[Sequence[Any], Sequence[Any]]:
    """Pairs that pass once, as a stream that reads them from a temporary file."""
    import tempfile

    file, places, size = tempfile.TemporaryFile(), [], 0  # noqa: SIM115
    while batch := list(islice(pairs, 256)):
        try:
            places.append((file.tell(), file.write(pickle.dumps(batch))))
            file.flush()
        except OSError as error:
            file.raw.close()  # or the buffer would be flushed again, and fail again
            cure = "a large corpus is copied there for training, so make room or set TMPDIR to another folder"
            raise OSError(error.errno, f"{error.strerror}; {cure}", tempfile.gettempdir()) from None
        size += len(batch)
    stream = Stream(lambda: chain.from_iterable(pickle.loads(os.pread(file.fileno(), n, at)) for at, n in places))
    stream.size = size
    weakref.finalize(stream, file.close)
    return stream.X, stream.y


def _ahead(first: list[tuple[Any, Any]], rest: Pairs) -> Pairs:
    yield from first
    del first
    yield from rest


def unzipped(pairs: Iterable[tuple[Any, Any]]) -> tuple[list[Any], list[Any]]:
    held = list(pairs)
    return [x for x, _ in held], [y for _, y in held]


def shuffled(pairs: Pairs, random: Random, scale: float = 1) -> Iterator[Numbered]:
    """Each pair with its number, drawn at random from `scale` windows that slide over them."""
    held = window(numbered := enumerate(pairs), scale)
    for pair in numbered:
        place = random.randrange(len(held))
        yield held[place]
        held[place] = pair
    yield from random.sample(held, len(held))
