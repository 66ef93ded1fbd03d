"""Invented items in the form of real ones, which a model file can hold without holding any training text."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, cycle, islice
from typing import Any

import numpy as np

VARIED = ("Quorbly", "vintaxed", "ÆSKOL", "unblorping", "x9-Rho", "4,071", "McFlurbé", "zo", "?!", *"qZ7é-wA. ")
PLAIN = ("vintaxed", "unblorping", "zo", "quorbly", *"etaoins")
SAMPLE = 16  # items, among which one is picked
IDEAL_SIZE, MOST_VALUES, MOST_CELLS, LONGEST = 40, 4_000, 1_000_000, 24


def specimens(X: Iterable[Any], actions: Sequence[Any], setup: Any) -> list[Any]:
    """Ways to stand in for one of the first items, as plain data, the most telling first. Perhaps none.

    The later ones are for tasks that index with an item's integers, or that know only some letters or words.
    """
    found = []
    for x in islice(X, SAMPLE):
        for longest in (None, LONGEST):
            with suppress(TypeError, OverflowError, RecursionError):
                (inventor := Inventor(VARIED, actions, longest, 0)).like(x)
                found.append((abs(math.log(inventor.size / IDEAL_SIZE)), x, longest))
                break
    if not found:
        return []
    _, x, longest = min(found, key=lambda each: each[0])
    vocabularies = [VARIED, PLAIN, *_vocabularies(actions, 1), *islice(_vocabularies(setup, 2), 4)]
    return [Inventor(words, actions, longest, places).like(x) for words in vocabularies for places in (0, MOST_VALUES)]


def _vocabularies(setup: Any, depth: int) -> Iterator[list[str]]:
    """Some strings of each collection in a setup or the actions, which the model file holds anyway."""
    if depth and isinstance(setup, dict | list | tuple | set | frozenset):
        if words := sorted(each for each in islice(setup, 40) if isinstance(each, str) and each):
            yield words
        for part in islice(setup.values() if isinstance(setup, dict) else setup, 8):
            yield from _vocabularies(part, depth - 1)


class Inventor:
    """It keeps an item's shape, the names of its fields and, up to `places`, integers that may be places in it."""

    def __init__(self, vocabulary: Sequence[str], actions: Sequence[Any], longest: int | None, places: int) -> None:
        self._longest, self._places, self._length, self.size = longest, places, 0, 0
        self._known, self._actions, self._numbers = set(actions), cycle(actions), count()
        letters, words = ([each for each in vocabulary if (len(each) > 1) == long] for long in (False, True))
        spelled = ["".join(letters[start::3][:6]) for start in range(min(3, len(letters)))]
        self._words, self._letters = cycle(spelled if len(words) < len(letters) / 4 else words), cycle(letters or words)

    def like(self, value: Any, siblings: Sequence[Any] = ()) -> Any:
        self.size += 1
        if self.size > MOST_VALUES:
            raise OverflowError
        if value is None or isinstance(value, str | int | float | np.generic):
            return self._scalar(value.item() if isinstance(value, np.generic) else value)
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biuf":
                return self.like(value.tolist())
            if value.size > MOST_CELLS:
                raise TypeError
            return {(): "array", "shape": value.shape, "dtype": value.dtype.str}
        if isinstance(value, Mapping):
            others = [each for each in siblings if isinstance(each, Mapping)]
            is_record = not all(isinstance(each, int | float) for each in value.values())
            return {self._key(key, each, is_record, others): self.like(each) for key, each in value.items()}
        if isinstance(value, list | tuple | set | frozenset) and not hasattr(value, "_fields"):
            members = list(islice(value, self._longest))
            self._length = max(self._length, len(members))
            kind = next(each for each in (list, tuple, set, frozenset) if isinstance(value, each))
            return kind([self.like(each, members) for each in members])
        names = getattr(value, "_fields", None) or getattr(value, "__dataclass_fields__", None) or vars(value)
        if not names or hasattr(value, "shape"):
            raise TypeError
        return {(): "record", "fields": {name: self.like(getattr(value, name)) for name in names}}

    def _scalar(self, value: Any) -> Any:
        if isinstance(value, str):
            if value in self._known:
                return next(each for each in self._actions if isinstance(each, str))
            pool = self._letters if len(value) == 1 else self._words
            return " ".join(islice(pool, min(len(value.split()), 8) or 1))
        if type(value) is int and 0 <= value <= min(self._places, self._length):
            return value
        if isinstance(value, int | float):
            return type(value)(next(self._numbers) % 2 if type(value) is bool else 1.25 + next(self._numbers) % 3)
        if value is not None:
            raise TypeError
        return None

    def _key(self, key: Any, value: Any, is_record: bool, others: Sequence[Any]) -> Any:
        """A field's name stays. A word that is counted, as in a bag of words, does not."""
        is_field = all(key in each for each in others) and (len(others) > 1 or not isinstance(value, int | float))
        if isinstance(key, str) and is_record and is_field:
            return str(key)
        return f"{next(self._words)}{next(self._numbers)}"


class Record:
    """Stands in for an object with fields, or a named tuple."""

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]


def realised(specimen: Any) -> Any:
    """The item that a specimen describes, made anew."""
    if isinstance(specimen, list | tuple | set | frozenset):
        return type(specimen)(map(realised, specimen))
    if not isinstance(specimen, dict):
        return specimen
    if specimen.get(()) == "array":
        cells = np.arange(min(math.prod(specimen["shape"]), MOST_CELLS)) * 7 % 11 / 4 + 0.5
        return cells.astype(specimen["dtype"]).reshape(specimen["shape"])
    if specimen.get(()) == "record":
        return Record(realised(specimen["fields"]))
    return {key: realised(each) for key, each in specimen.items()}
