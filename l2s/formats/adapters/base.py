"""What every adapter does, and the checks that several share."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, ClassVar

from l2s.errors import FormatError, L2SError
from l2s.formats.accents import composed
from l2s.formats.adapters.layout import Layout
from l2s.formats.scanning import first_unfit
from l2s.formats.streams import StrPath
from l2s.structures import entity_tags

_SAMPLE = 1000  # sentences that show which kind of tags a column has


@dataclass(frozen=True)
class Adapter(ABC):
    """Every sentence that `read` gives has `words`, and `str` makes its text."""

    layout: Layout
    known: frozenset[str] = frozenset()  # the tags of the model, if there is one yet
    shown: dict[str, Any] = field(
        default_factory=dict, init=False, repr=False
    )  # the layout's fields that a file settled
    options: ClassVar[tuple[str, ...]] = ()  # the fields of the layout that it obeys
    ready_made: ClassVar[bool] = False  # its items are examples that carry their labels, and not words

    @abstractmethod
    def read(self, path: StrPath, encoding: str | None) -> Iterator[Any]: ...

    def read_input(self, path: StrPath, encoding: str | None) -> Iterator[Any]:
        """The same file, cut as is best for prediction."""
        return self.read(path, encoding)

    def item(self, sentence: Any) -> Any:
        return self.with_features(sentence, composed(sentence.words))

    def with_features(self, sentence: Any, tokens: list[Any]) -> list[Any]:
        """The tokens, each with its cells of the feature columns."""
        if not self.layout.feature_columns:
            return tokens
        columns = [composed(list(map(str.strip, self.feature(sentence, name)))) for name in self.layout.feature_columns]
        return [
            (*(token if isinstance(token, tuple) else [token]), *cells)
            for token, *cells in zip(tokens, *columns, strict=True)
        ]

    def feature(self, sentence: Any, name: str) -> list[str]:
        """A column's cells, if `options` has the feature columns. It must not be one that holds the answer."""
        raise NotImplementedError

    def explained(self, sentence: Any) -> tuple[str, Any]:
        """The title of a sentence's trace, and the item to trace."""
        return " ".join(sentence.words), self.item(sentence)

    def is_annotated(self, sentence: Any) -> bool:
        """False for a sentence that the format lets go without labels."""
        return True

    @abstractmethod
    def labels(self, sentence: Any) -> Any: ...

    def tags(self, labels: Any) -> Iterable[str]:
        """The names in one item's labels, which a model must have met to predict them."""
        return map(str, labels)

    def place(self, first: Any) -> tuple[str, str]:
        """Where a file has those, and what to do if they are of the wrong kind."""
        return "the file", "use one that is labelled as the training file is"

    @abstractmethod
    def fill(self, sentence: Any, output: Any) -> None:
        """Write an output into its sentence. For one with no words, the output is an empty list."""

    def review(self, first: Any, y: Sequence[Any]) -> None:  # noqa: B027
        """Look for a mistake that shows only in all of a file's labels together."""

    def review_training(self, first: Any, y: Sequence[Any]) -> None:  # noqa: B027
        """The same for labels that could be scored, but teach nothing."""

    def require_known(self, first: Any, y: Sequence[Any]) -> None:
        """Refuse labels that are plainly of another kind than the model's."""
        gold = list(chain.from_iterable(map(self.tags, islice(y, _SAMPLE))))
        strange = [tag for tag in gold if tag not in self.known]
        if 2 * len(strange) > len(gold):
            column, cure = self.place(first)
            raise FormatError(
                f"{first.where()}: the model does not know most of the tags in {column}, such as "
                f"{reprlib.repr(strange[0])}; {cure}"
            )

    def for_training(self, X: Sequence[Any], y: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        """A file's items, grouped as is best to learn from."""
        return X, y

    def found(self) -> Layout:
        """The layout, with what the labels so far have shown of it."""
        return replace(self.layout, **self.shown)

    def algorithm(self) -> str | None:
        """An algorithm that suits the labels so far better than the task's default."""
        return None


def as_tags(output: Any, words: Sequence[str]) -> Sequence[str]:
    """A tagger's output, which a user's own task may have got wrong."""
    if isinstance(output, (list, tuple)) and len(output) == len(words):  # noqa: SIM102
        if first_unfit(output, "\t") < 0 or set(map(type, output)) <= {str}:  # the first test is the quick one
            return output
    raise L2SError(
        f"the task returned {reprlib.repr(output)} for the {len(words)} words {reprlib.repr(words)}; "
        "on the command line a task must return a list with one string for each word"
    )


class EntityTags:
    """Checks the entity tags of one file, and remembers where each first stood, so that a message can name a line."""

    def __init__(self) -> None:
        self._places: dict[str, str] = {}

    def checked(self, sentence: Any, tags: list[str], cure: str) -> list[str]:
        if not self._places.keys() >= set(tags):
            for tag in dict.fromkeys(tags):
                self._places.setdefault(tag, sentence.where(tags.index(tag)))
                if found := entity_tags.form_fault(Counter([tag])):
                    raise FormatError(f"{self._places[tag]}: {found[1]}; {cure}")
        return tags

    def review(self, y: Iterable[list[str]], cure: str) -> None:
        if found := entity_tags.fault(Counter(chain.from_iterable(y))):
            raise FormatError(f"{self._places[found[0]]}: {found[1]}; {cure}")


def entity_types(tags: Iterable[str]) -> Iterable[str]:
    return (entity_tags.parts(tag)[1] for tag in tags if tag not in ("O", "-"))


def require_few(first: Any, y: Iterable[Iterable[str]], column: str, likeness: str, cure: str) -> None:
    counts = Counter(chain.from_iterable(y))
    if are_many(counts):
        raise FormatError(
            f"{first.where()}: {column} looks like {likeness} and not tags, with {len(counts):,} different values "
            f"in {counts.total():,} rows, such as {reprlib.repr(next(iter(counts)))}; {cure}"
        )


def are_many(counts: Counter[str]) -> bool:
    """A vocabulary grows faster than the root of the text's length, and even a rich tag set does not."""
    return len(counts) > max(50, 6 * math.sqrt(counts.total()))


def with_words(sentences: Iterator[Any], problem: str) -> Iterator[Any]:
    """The sentences, unless every word of them is blank or `_`, as in a corpus whose text is licensed apart."""
    first, blanks = None, 0
    for sentence in sentences:
        yield sentence
        if not {"_", "", " "}.issuperset(sentence.words):
            yield from sentences
            return
        first, blanks = first if blanks else sentence, blanks + len(sentence.words)
    if first and blanks > 1:
        raise FormatError(f"{first.where()}: {problem}")


def leak(sentence: Any, name: str) -> FormatError:
    return FormatError(f"{sentence.where()}: --feature-column {name:.40} is what the model is to predict; leave it out")
