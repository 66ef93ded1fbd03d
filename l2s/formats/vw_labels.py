"""What stands before the tag and the first bar in a line of Vowpal Wabbit's text format."""

import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

from l2s import limits
from l2s.errors import FormatError

_REMEMBERED = 4096
_WORD = re.compile(r"[^ \t\v\f]+")
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_SEVERAL = re.compile(r"[0-9]+(,[0-9]+)+")
_SKIPPED = re.compile(r"[^\t]*\t(?= *[^ \t][^\t]*\Z)")  # VW ignores a first column that a tab sets off
LDF_CURE = "write each decision as one line, as in `1:0 2:1 | ...`, or use `search.choose` from Python"


class Label(NamedTuple):
    """All that a line says about its decision. Lines that say the same mostly share one."""

    best: Any = None  # the right label, or the first of the cheapest; None if the line has no answer
    weight: float = 1.0
    costs: Mapping[Any, float] | None = None
    allowed: tuple[Any, ...] | None = None  # None allows every label

    def cost(self, action: Any) -> float:
        """What an allowed action costs, before the weight."""
        return float(action != self.best) if self.costs is None else self.costs[action]


class Head(NamedTuple):
    """A label, and how to put a prediction in its place."""

    label: Label
    before: str
    after: str
    length: int  # of the text that `before`, the prediction and `after` replace


class Heads(dict[str, Head]):
    """The heads of one file by their text, parsed on demand and remembered in bounded memory.

    `1 2` is a label and its weight, but among cost-sensitive lines it lists two labels. VW is told which by an
    option. Here `costs` says so, and a line with costs sets it.
    """

    def __init__(self, costs: bool = False) -> None:
        self._costs = costs
        self._guessed = ""  # the first text that could be read either way, and was read as a weight

    def __missing__(self, text: str) -> Head:
        start = skipped.end() if (skipped := _SKIPPED.match(text)) else 0
        words = _WORD.findall(text, start)
        if not words:
            head = Head(Label(), "", text or " ", len(text))
        else:
            label, first = self._label(words), text.index(words[0], start)
            end = first + len(words[0]) if label.allowed is None else len(text.rstrip(" \t\v\f"))
            head = Head(label, text[:first], text[end:], len(text))
        if len(self) >= _REMEMBERED:
            self.clear()
        self[text] = head
        return head

    def _label(self, words: list[str]) -> Label:
        if words[0] == "shared":
            raise FormatError(f"shared and label-dependent (LDF) examples are not supported; {LDF_CURE}")
        if any(word.count(":") > 1 for word in words) or (words[0] in ("ccb", "slates") and len(words) > 1):
            raise FormatError(
                "contextual-bandit labels (action:cost:probability) are not supported; "
                "give every allowed label's cost, as in `1:0 2:1`, or use `act` and `feedback` from Python"
            )
        if any(":" in word for word in words):
            return self._with_costs(words)
        first = _name(words[0])
        if len(words) == 1:
            return Label(first)
        if len(words) == 2 and _NUMBER.fullmatch(words[1]):
            either = all(map(_INTEGER.fullmatch, words)) and first != _name(words[1])
            if not (either and self._costs):
                if either and not self._guessed:
                    self._guessed = " ".join(words)
                if (weight := _number(words[1], "weight")) < 0:
                    raise FormatError(f"the weight {words[1]} is negative; give 0 or more")
                return Label(first, weight)
        if _INTEGER.fullmatch(first) and not _NUMBER.fullmatch(words[-1]):
            raise FormatError(f"{words[-1]!r:.40} is no weight; if it is a tag, begin it with ' or let it touch the |")
        return Label(allowed=_allowed(*words))

    def _with_costs(self, words: list[str]) -> Label:
        if self._guessed:
            raise FormatError(
                f"this line has costs, but an earlier `{self._guessed}` was read as a label and its weight; "
                "keep to one kind of label, and begin a cost-sensitive file with a line that has costs"
            )
        self._costs = True
        names, _, costs = zip(*(word.partition(":") for word in words), strict=True)
        if not (all(names) and all(costs)):
            bad = next(word for word, *parts in zip(words, names, costs, strict=True) if not all(parts))
            raise FormatError(
                f"{bad!r:.40} is not label:cost; give a cost to every label of the line or to none, "
                "and begin a tag with '"
            )
        allowed = _allowed(*names)
        table = {name: _number(cost, "cost") for name, cost in zip(allowed, costs, strict=True)}
        return Label(min(table, key=table.__getitem__), 1.0, table, allowed)


@lru_cache(_REMEMBERED)
def _allowed(*words: str) -> tuple[str, ...]:
    names = tuple(map(_name, words))
    if len(set(names)) < len(names):
        raise FormatError(f"a label is listed twice among {' '.join(words)!r:.60}; list each once")
    return names


def _name(word: str) -> str:
    if _INTEGER.fullmatch(word):
        return sys.intern(str(int(word)))
    if _NUMBER.fullmatch(word):
        raise FormatError(
            f"the label {word:.40} is not a class, and regression is not supported; use whole numbers or names"
        )
    if _SEVERAL.fullmatch(word):
        raise FormatError(f"multilabel lines such as {word:.40} are not supported; give one label, or costs")
    return sys.intern(normalize("NFC", word))


def _number(word: str, what: str) -> float:
    if not (_NUMBER.fullmatch(word) and abs(float(word)) <= limits.VALUE):
        raise FormatError(f"the {what} is {word!r:.40}; give a finite number within ±{limits.VALUE:g}, such as 0.5")
    return float(word)
