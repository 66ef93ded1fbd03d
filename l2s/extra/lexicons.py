"""What a gazetteer or a set of word clusters says of each word of a sentence."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache

# A space counts only between letters of scripts that have spaces, so a phrase matches however it is tokenised.
_LETTER = r"[^\W\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]"
_IDLE_SPACE = re.compile(rf"(?<!{_LETTER}) | (?!{_LETTER})")
OUTSIDE = "O"
PREFIXES = (4, 6, 10, 20)  # of a path among Brown clusters


@lru_cache(maxsize=1 << 16)
def normal(phrase: str) -> str:
    return _IDLE_SPACE.sub("", " ".join(unicodedata.normalize("NFC", phrase).casefold().split()))


class Gazetteer:
    """A word's place in the longest phrase that holds it, from the left, and that phrase's types."""

    width = 1

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._types, self._sorted = entries, sorted(entries)
        self._begins = lru_cache(maxsize=1 << 16)(self._is_prefix)

    def columns(self, words: Sequence[str]) -> list[list[str]]:
        marks, start = [OUTSIDE] * len(words), 0
        while start < len(words):
            phrase, end, found = normal(words[start]), start + 1, None
            while True:
                if phrase in self._types:
                    found = end, self._types[phrase]
                if end == len(words) or not self._begins(phrase):
                    break
                phrase, end = normal(f"{phrase} {words[end]}"), end + 1
            if found:
                size = found[0] - start
                marks[start : found[0]] = [f"{each}-{found[1]}" for each in ("B" + "I" * (size - 2) + "L")[:size]]
                marks[start] = marks[start] if size > 1 else f"U-{found[1]}"
            start = found[0] if found else start + 1
        return [marks]

    def _is_prefix(self, phrase: str) -> bool:
        place = bisect_right(self._sorted, phrase)
        return bool(phrase) and place < len(self._sorted) and self._sorted[place].startswith(phrase)


class Clusters:
    """A word's cluster. It is looked up as written, and else in lower case."""

    width = 1

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._clusters = entries

    def columns(self, words: Sequence[str]) -> list[list[str]]:
        get = self._clusters.get
        return [[get(word) or get(word.lower(), "") for word in words]]


class Hierarchy(Clusters):
    """The same for clusters that are paths of bits, whose prefixes are coarser clusters."""

    width = len(PREFIXES)

    def columns(self, words: Sequence[str]) -> list[list[str]]:
        [paths] = super().columns(words)
        return [[path[:size] for path in paths] for size in PREFIXES]


KINDS: Mapping[str, type[Gazetteer | Clusters]] = {"phrases": Gazetteer, "clusters": Clusters, "paths": Hierarchy}
