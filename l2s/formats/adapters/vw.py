"""Between Vowpal Wabbit's lines and the tasks that take ready-made features."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import Any

from l2s.data.pairs import paired
from l2s.data.streams import Pairs, derived, shuffled
from l2s.errors import FormatError
from l2s.features import Example
from l2s.formats import vw
from l2s.formats.adapters.base import Adapter, as_tags
from l2s.formats.adapters.layout import Layout
from l2s.formats.streams import StrPath
from l2s.formats.vw_names import LDF_CURE

LONGEST_ALONE = 1000  # lines; a labelled file that is one longer sequence was not meant as a sequence
PIECE = 32  # lines that `classify` predicts in one run
MANY_LINES, TRAINING_PIECE = 10_000, 16


@dataclass(frozen=True)
class Sequences(Adapter):
    ready_made = True
    _widths: set[int] = field(default_factory=set)  # how many costs the answered lines so far have had; 0 for none

    def read(self, path: StrPath, encoding: str | None) -> Iterator[vw.Sentence]:
        return vw.read(path, encoding, costs=self.layout.costs, classes=self.known)

    def item(self, sentence: vw.Sentence, named: bool = False) -> list[Example]:
        return sentence.examples(named=named)

    def explained(self, sentence: vw.Sentence) -> tuple[str, list[Example]]:
        return sentence.where(), self.item(sentence, named=True)

    def labels(self, sentence: vw.Sentence) -> list[Any]:
        labels = sentence.labels()
        self._widths.update([len(label.costs or ()) for label in labels if label.best is not None])
        return labels

    def tags(self, labels: list[Any]) -> Iterable[str]:
        return (name for label in labels if label.best is not None for name in label.allowed or [label.best])

    def fill(self, sentence: vw.Sentence, output: Any) -> None:
        sentence.fill(list(map(str, output)))

    def review(self, first: vw.Sentence, y: Sequence[list[Any]]) -> None:
        if not self._widths:
            raise FormatError(
                f"{first.where()}: no line of the file has an answer; "
                "give a label or costs, and a space before the bar, as in `1 | a` or `1:0 2:1 | a`"
            )
        if self._widths == {1}:
            raise FormatError(
                f"{first.where()}: each line has one label and its cost, as label-dependent (LDF) examples do, "
                f"which are not supported; {LDF_CURE}"
            )
        if len(y) == 1 and len(y[0]) > LONGEST_ALONE:
            raise FormatError(f"{first.where()}: the file's {len(y[0]):,} lines have no empty line; {vw.UNBROKEN_CURE}")

    def found(self) -> Layout:
        return replace(self.layout, costs=any(self._widths))

    def algorithm(self) -> str | None:
        # Where mistakes cost alike, roll-outs would only find out what the oracle says.
        return None if any(self._widths) else "dagger"


class Lines(Sequences):
    """Each line is an item, so that training shuffles them."""

    def read(self, path: StrPath, encoding: str | None) -> Iterator[vw.Sentence]:
        return vw.read(path, encoding, 1, self.layout.costs, self.known)

    def read_input(self, path: StrPath, encoding: str | None) -> Iterator[vw.Sentence]:
        return vw.read(path, encoding, PIECE, self.layout.costs, self.known)

    def for_training(self, X: Sequence[Any], y: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        """Once shuffled, the lines of a long file share items, since each item has a fixed cost."""

        def read() -> Pairs:
            lines = shuffled(paired(X, y), Random(0), math.inf if isinstance(X, list) else 1)
            while piece := [pair for _, pair in islice(lines, TRAINING_PIECE)]:
                yield [x[0] for x, _ in piece], [labels[0] for _, labels in piece]

        return derived(X, read) if len(X) > MANY_LINES else (X, y)


class OwnSequences(Sequences):
    """For a user's tagger, whose labels are strings."""

    def item(self, sentence: vw.Sentence, named: bool = False) -> list[Example]:
        return sentence.examples([label.best for label in sentence.labels()], named)

    def labels(self, sentence: vw.Sentence) -> list[Any]:
        return [label.best for label in super().labels(sentence)]

    def tags(self, labels: list[Any]) -> Iterable[str]:
        return filter(None, labels)

    def fill(self, sentence: vw.Sentence, output: Any) -> None:
        sentence.fill(as_tags(output, sentence.words))

    def algorithm(self) -> str | None:
        return None


class LabelSets(Adapter):
    """Multi-label lines. Each is an item, and one with no label has the empty set."""

    ready_made = True

    def read(self, path: StrPath, encoding: str | None) -> Iterator[vw.Sentence]:
        return vw.read(path, encoding, 1, sets=True)

    def item(self, sentence: vw.Sentence, named: bool = False) -> Example:
        return sentence.examples([None], named)[0]

    def explained(self, sentence: vw.Sentence) -> tuple[str, Example]:
        return sentence.where(), self.item(sentence, named=True)

    def labels(self, sentence: vw.Sentence) -> Any:
        return sentence.labels()[0].best

    def require_known(self, first: vw.Sentence, y: Sequence[Any]) -> None:
        """The model's actions are not its labels."""

    def fill(self, sentence: vw.Sentence, output: Any) -> None:
        sentence.fill_sets([sorted(map(str, output), key=lambda name: (len(name), name))] * len(sentence.words))

    def review(self, first: vw.Sentence, y: Sequence[Any]) -> None:
        if not any(y):
            raise FormatError(f"{first.where()}: no line of the file has a label; list them as in `1,4 | a`")
