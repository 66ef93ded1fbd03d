"""What a model gets wrong: the kinds of mistake, the commonest confusions, and those that it is surest of."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from typing import Any, NamedTuple

from l2s.confidence import Scored, Unit, Units
from l2s.debugging.table import columns

CONTEXT = 4  # words on each side
LETTERS = 7  # that count as a word in raw text
NOTHING = "-"


class Mistake(NamedTuple):
    score: float
    item: int
    kind: str
    predicted: Any
    gold: Any
    """The label of the gold unit that it overlaps most, or None."""

    context: str
    """The words around it, with its own in brackets."""


class Mistakes:
    """It prints as three tables."""

    def __init__(self, units: Units, most: int = 10) -> None:
        self._units, self._most = units, most
        self.kinds = Counter[str]()
        self.confusions = Counter[tuple[Any, Any]]()
        """By gold and predicted label, either of which may be None."""
        self.confident: list[Mistake] = []

    def add(self, item: int, text: Sequence[Any], gold: Sequence[Unit], predicted: Sequence[Scored]) -> None:
        """One item, whose units count the words, or else the characters, of `text`."""
        units, unmet = self._units, dict.fromkeys(gold)
        at = {place: each for each in gold for place in range(each[0], each[1])}
        for start, end, label, score in predicted:
            overlaps = Counter(at[place] for place in range(start, end) if place in at)
            for each in overlaps:
                unmet.pop(each, None)
            rival = max(overlaps, key=overlaps.__getitem__, default=None)
            if (kind := "spurious" if rival is None else units.fault(rival, (start, end, label))) is None:
                continue
            truth = rival and rival[2]
            self.kinds[kind] += 1
            self._confuse(None if truth is None else units.name(truth), units.name(label))
            if len(self.confident) < self._most or any(score > each.score for each in self.confident[-1:]):
                mistake = Mistake(score, item, kind, label, truth, _context(text, start, end))
                self.confident = nlargest(self._most, [*self.confident, mistake], key=lambda each: each.score)
        for _, _, label in unmet:
            self.kinds["missed"] += 1
            self._confuse(units.name(label), None)

    def plain(self) -> dict[str, Any]:
        """As JSON takes it."""
        confusions = [{"gold": a, "predicted": b, "count": n} for (a, b), n in self.confusions.most_common(self._most)]
        confident = [each._asdict() for each in self.confident]
        return {"kinds": dict(self.kinds.most_common()), "confusions": confusions, "confident": confident}

    def __repr__(self) -> str:
        confusions = [(*map(_shown, pair), count) for pair, count in self.confusions.most_common(self._most)]
        confident = [(f"{each.score:.3f}", *map(_shown, each[1:])) for each in self.confident]
        tables: list[tuple[Any, Any, str]] = [
            (("mistake", "count"), self.kinds.most_common(), "<"),
            (("gold", "predicted", "count"), confusions, "<<"),
            (Mistake._fields, confident, ">><<<<"),
        ]
        return "\n\n".join(columns([header, *rows], sides) for header, rows, sides in tables if rows) or "no mistakes"

    def _confuse(self, gold: Any, predicted: Any) -> None:
        if gold != predicted:
            self.confusions[gold, predicted] += 1


def _shown(label: Any) -> Any:
    return NOTHING if label is None else " ".join(map(str, label)) if isinstance(label, tuple) else label


def _context(text: Sequence[Any], start: int, end: int) -> str:
    reach = CONTEXT * LETTERS if isinstance(text, str) else CONTEXT
    parts = text[max(0, start - reach) : start], text[start:end], text[end : end + reach]
    before, inside, after = (part if isinstance(part, str) else " ".join(map(_word, part)) for part in parts)
    return " ".join(f"{before} [{inside}] {after}".split())


def _word(token: Any) -> str:
    return str(token[0] if isinstance(token, tuple | list) and token else token)[:40]
