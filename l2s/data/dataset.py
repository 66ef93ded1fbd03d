"""`Dataset`: items with their labels, held in memory or streamed."""

from collections.abc import Iterable, Iterator
from typing import Any

from l2s.data.pairs import paired, sequences
from l2s.data.streams import Numbered, Pairs, Side, spooled, unzipped


class Dataset:
    """Pairs (x, y) that can be passed over many times. A large source that can be read again is not held."""

    def __init__(self, X: Iterable[Any], y: Iterable[Any] | None) -> None:
        self.X, self.y = sequences(X, y)
        self._stream = self.X.stream if isinstance(self.X, Side) else None

    def __iter__(self) -> Pairs:
        return paired(self.X, self.y)

    def numbered(self) -> Iterator[Numbered]:
        return enumerate(self)

    @property
    def is_held(self) -> bool:
        return self._stream is None

    @property
    def size(self) -> int | None:
        """The number of items, if it is known without reading them."""
        return len(self.X) if self._stream is None else self._stream.size

    def with_items(self, X: Iterable[Any]) -> Dataset:
        """The same labels for other items, which are read once: into memory, or for a stream into a temporary file."""
        items, labels = (unzipped if self.is_held else spooled)(paired(X, self.y))
        return Dataset(items, None if self.y is None else labels)
