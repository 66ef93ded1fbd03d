"""What stands before the tag and the first bar in a line of Vowpal Wabbit's text format."""

import re
from functools import lru_cache
from typing import NamedTuple

from l2s._util import limits
from l2s.errors import FormatError
from l2s.formats.vw_names import INTEGER, NUMBER, Names, has_cost
from l2s.structures.labels import Label

_REMEMBERED = 4096
_WORD = re.compile(r"[^ \t\v\f]+")
_COMMA = re.compile(" ?, ?")
_SKIPPED = re.compile(r"[^\t]*\t(?= *[^ \t][^\t]*\Z)")  # VW ignores a first column that a tab sets off


class LabelField(NamedTuple):
    """A label, and how to put a prediction in its place."""

    label: Label
    before: str
    after: str
    length: int  # of the text that `before`, the prediction and `after` replace


class FirstWords(dict[str, str]):
    """The first word of each label field, or "" if it has none."""

    def __missing__(self, text: str) -> str:
        self[text] = word = "".join(_words(text)[1][:1])
        return word


class LabelFields(dict[str, LabelField]):
    """The label fields of one file by their text, parsed on demand and remembered in bounded memory.

    `1 2` is a label and its weight, but among cost-sensitive lines it lists two labels. VW is told which by an
    option. Here `costs` says so, and a line with costs sets it.
    """

    def __init__(self, names: Names, costs: bool = False) -> None:
        self._names, self._costs = names, costs
        self._allowed = lru_cache(_REMEMBERED)(self._read_list)
        self._based = False  # a line has had a label, a weight and a base
        self._guessed = ""  # the first text that could be read either way, and was read as a weight

    def __missing__(self, text: str) -> LabelField:
        start, words = _words(text)
        if not words:
            field = LabelField(Label(), "", text or " ", len(text))
        else:
            label, first = self._label(words), text.index(words[0], start)
            end = first + len(words[0]) if label.allowed is None else len(text.rstrip(" \t\v\f"))
            field = LabelField(label, text[:first], text[end:], len(text))
        if len(self) >= _REMEMBERED:
            self.clear()
        self[text] = field
        return field

    def _label(self, words: list[str]) -> Label:
        marked = [word for word in words if ":" in word and word not in self._names.known]
        bandit = any(word.count(":") > 1 and has_cost(word) and has_cost(word.rpartition(":")[0]) for word in marked)
        if bandit or (words[0] in ("ccb", "slates") and words[1:] and not NUMBER.fullmatch(words[1])):
            raise FormatError(
                "contextual-bandit labels (action:cost:probability) are not supported; "
                "give every allowed label's cost, as in `1:0 2:1`, or use `act` and `feedback` from Python"
            )
        if any(map(self._is_priced, marked)) or (words[1:] and all(word.endswith(":") for word in words)):
            return self._with_costs(words)
        if len(words) == 1:
            return self._answer(words[0])
        if len(words) <= 3 and all(map(NUMBER.fullmatch, words[1:])) and self._is_weighted(words):
            if (weight := _number(words[1], "weight")) < 0:
                raise FormatError(f"the weight {words[1]} is negative; give 0 or more")
            return self._answer(words[0], weight)
        if INTEGER.fullmatch(words[0]) and not NUMBER.fullmatch(words[-1]):
            raise FormatError(f"{words[-1]!r:.40} is no weight; if it is a tag, begin it with ' or let it touch the |")
        return Label(allowed=self._allowed(tuple(words)))

    def _answer(self, word: str, weight: float = 1.0) -> Label:
        return Label(None if self._names.is_none(word) else self._names.of(word), weight)

    def _is_priced(self, word: str) -> bool:
        """Whether a word's colon opens a cost, even one that is mistyped or left out, and is no part of a name."""
        return word != ":" and (self._costs or has_cost(word))

    def _is_weighted(self, words: list[str]) -> bool:
        """Whether these are a label, its weight and perhaps a base, and no list of labels."""
        if self._costs and words[2:]:
            return False
        if all(map(INTEGER.fullmatch, words)) and len(set(numbers := list(map(int, words)))) == len(words):
            if self._costs or (words[2:] and not self._based and numbers[0] >= 0 and min(numbers[1:]) > 0):
                return False
            self._guessed = self._guessed or " ".join(words)
        self._based |= len(words) == 3
        return True

    def _with_costs(self, words: list[str]) -> Label:
        if self._guessed:
            raise FormatError(
                f"this line has costs, but an earlier `{self._guessed}` was read as a label and its weight; "
                "keep to one kind of label, and begin a cost-sensitive file with a line that has costs"
            )
        self._costs = True
        names, _, costs = zip(*(word.rpartition(":") for word in words), strict=True)
        if all(names) and not any(costs):
            return Label(allowed=self._allowed(names))
        if not (all(names) and all(costs)):
            bad = next(word for word, *parts in zip(words, names, costs, strict=True) if not all(parts))
            raise FormatError(
                f"{bad!r:.40} is not label:cost; give a cost to every label of the line or to none, "
                "and begin a tag with '"
            )
        allowed = self._allowed(names)
        table = {name: _number(cost, "cost") for name, cost in zip(allowed, costs, strict=True)}
        return Label(min(table, key=table.__getitem__), 1.0, table, allowed)

    def _read_list(self, words: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(map(self._names.of, words))
        if len(set(names)) < len(names):
            raise FormatError(f"a label is listed twice among {' '.join(words)!r:.60}; list each once")
        return names


class SetFields(dict[str, LabelField]):
    """The same for multi-label lines, such as `1,4,7 | a`. A label's `best` is a tuple of names."""

    def __init__(self) -> None:
        self._names = Names()

    def __missing__(self, text: str) -> LabelField:
        start, words = _words(text)
        names = _COMMA.split(" ".join(words)) if words else []
        if not all(names) or any(" " in name or has_cost(name) for name in names):
            raise FormatError(
                f"{' '.join(words)!r:.40} is no list of labels; put a comma between each two, "
                "give no weight or cost, and begin a tag with '"
            )
        label = Label(tuple(dict.fromkeys(map(self._names.of, names))))
        first = text.index(words[0], start) if words else 0
        if len(self) >= _REMEMBERED:
            self.clear()
        self[text] = field = LabelField(label, text[:first], " ", len(text))
        return field


def _words(text: str) -> tuple[int, list[str]]:
    """Where the label begins, and its words."""
    start = skipped.end() if (skipped := _SKIPPED.match(text)) else 0
    return start, _WORD.findall(text, start)


def _number(word: str, what: str) -> float:
    if not (NUMBER.fullmatch(word) and abs(float(word)) <= limits.VALUE):
        raise FormatError(f"the {what} is {word!r:.40}; give a finite number within ±{limits.VALUE:g}, such as 0.5")
    return float(word)
