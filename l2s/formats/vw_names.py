"""Which class a word of a Vowpal Wabbit file names.

VW is told by its options whether `-1`, `01`, `1.2` and `shared` are classes. Here the file's other labels tell.
"""

import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from unicodedata import normalize

from l2s.errors import FormatError

INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII)
LDF_CURE = "write each decision as one line, as in `1:0 2:1 | ...`, or use `search.choose` from Python"
_SEVERAL = re.compile(r"[0-9]+(,[0-9]+)+")
_MOST_FRACTIONS = 50  # more different ones are measurements, and not codes such as 1.2


def has_cost(word: str) -> bool:
    """Whether the word is `label:cost`, and no name such as `nmod:poss` or `:`."""
    name, _, cost = word.rpartition(":")
    return bool(name and (NUMBER.fullmatch(cost) or NUMBER.fullmatch(name)))


class Names:
    """The classes of one file. `first` has the first word of its first lines, and `known` a model's classes."""

    def __init__(self, first: Iterable[str] = (), known: Collection[str] = ()) -> None:
        counts, self.known = Counter(first), frozenset(known)
        words = {word.rpartition(":")[0] if has_cost(word) else word for word in counts if word} | self.known
        numerals = {
            word for word in words if _SEVERAL.fullmatch(word) or (NUMBER.fullmatch(word) and not word.isalpha())
        }
        fractions = {word for word in numerals if NUMBER.fullmatch(word) and not INTEGER.fullmatch(word)}
        self._named = bool(words - numerals) and (not numerals or any(map(_is_plain, words - numerals)))
        self._coded = bool(fractions & self.known) or (
            0 < len(fractions) <= _MOST_FRACTIONS and 2 * len(fractions) < sum(counts[each] for each in fractions)
        )
        # The `shared` of label-dependent examples stands above lines with costs, or with no label.
        self._shared = self._named and not any(map(has_cost, counts)) and ("" not in counts or len(words) > 1)
        self._integers = {int(word) for word in words if INTEGER.fullmatch(word)}
        self._spellings: dict[int, str] = {}  # of those in the file
        self._none_so_far: bool | None = None  # how -1 has been read

    def is_none(self, word: str) -> bool:
        """Whether the label is the -1 that stands for none among the classes 1, 2, 3, ..."""
        if word != "-1":
            return False
        if self._none_so_far is None:
            self._none_so_far = self._counts_classes()
        return self._none_so_far

    def of(self, word: str) -> str:
        name = normalize("NFC", word)
        if name in self.known:
            return sys.intern(name)
        if INTEGER.fullmatch(name):
            return sys.intern(name if self._keeps_zeros(name) else self._integer(name))
        if name == "shared" and not self._shared:
            raise FormatError(f"shared and label-dependent (LDF) examples are not supported; {LDF_CURE}")
        if NUMBER.fullmatch(name) and not (self._named if name.isalpha() else self._named or self._coded):
            raise FormatError(
                f"the label {name:.40} is not a class, and regression is not supported; "
                "use whole numbers, or names that begin with a letter"
            )
        if _SEVERAL.fullmatch(name) and not self._named:
            raise FormatError(f"{name:.40} is several labels; use the task `multilabel`, or give one label or costs")
        return sys.intern(name)

    def _keeps_zeros(self, word: str) -> bool:
        return self._named and str(int(word)) not in self.known

    def _counts_classes(self) -> bool:
        return (
            not self._named
            and "-1" not in self.known
            and min(self._integers, default=0) >= -1
            and max(self._integers, default=0) > 1
        )

    def _integer(self, word: str) -> str:
        number, digits = int(word), word.lstrip("+-")
        if (earlier := self._spellings.setdefault(number, digits)) != digits:
            raise FormatError(
                f"the labels {earlier} and {digits} may be one class or two; "
                "spell them alike, or begin each with a letter"
            )
        if number not in self._integers:
            self._integers.add(number)
            if self._none_so_far not in (None, self._counts_classes()):
                raise FormatError(
                    f"with the label {word}, the -1 of earlier lines may be a class or stand for none; "
                    "leave it out of lines that have no answer, or else rename it"
                )
        return str(number)


def _is_plain(word: str) -> bool:
    return word != "shared" and ":" not in word and not NUMBER.fullmatch(word)
