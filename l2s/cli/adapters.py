"""Between one format's sentences and one task's items, labels and outputs."""

import math
import re
import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, ClassVar

from l2s import spans, trees
from l2s.cli.layout import Layout
from l2s.errors import FormatError, L2SError
from l2s.formats import columns, conll04, conllu, text
from l2s.formats.accents import composed
from l2s.formats.scanning import first_unfit
from l2s.formats.streams import StrPath

_SENT_ID = re.compile(r"^#\s*sent_id\s*=\s*(.*\S)", re.MULTILINE)
_NER = "NER="
_SAMPLE = 1000  # sentences that show which kind of tags a column has


@dataclass(frozen=True)
class Adapter(ABC):
    """Every sentence that `read` gives has `words`, and `str` makes its text."""

    layout: Layout
    options: ClassVar[tuple[str, ...]] = ()  # the fields of the layout that it obeys
    ready_made: ClassVar[bool] = False  # its items are examples that carry their labels, and not words

    @abstractmethod
    def read(self, path: StrPath, encoding: str | None) -> Iterator[Any]: ...

    def read_input(self, path: StrPath, encoding: str | None) -> Iterator[Any]:
        """The same file, cut as is best for prediction."""
        return self.read(path, encoding)

    def item(self, sentence: Any) -> Any:
        return composed(sentence.words)

    def explained(self, sentence: Any) -> tuple[str, Any]:
        """The title of a sentence's trace, and the item to trace."""
        return " ".join(sentence.words), self.item(sentence)

    @abstractmethod
    def labels(self, sentence: Any) -> Any: ...

    @abstractmethod
    def fill(self, sentence: Any, output: Any) -> None:
        """Write an output into its sentence. For one with no words, the output is an empty list."""

    def review(self, first: Any, y: Sequence[Any]) -> None:  # noqa: B027
        """Look for a mistake that shows only in all of a file's labels together."""

    def require_known(self, first: Any, y: Sequence[Any], tags: Collection[str]) -> None:  # noqa: B027
        """Refuse labels that are plainly of another kind than a tagger's `tags`."""

    def for_training(self, X: Sequence[Any], y: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        """A file's items, grouped as is best to learn from."""
        return X, y

    def found(self) -> Layout:
        """The layout, with what the labels so far have shown of it."""
        return self.layout

    def algorithm(self) -> str | None:
        """An algorithm that suits the labels so far better than the task's default."""
        return None


class Conllu(Adapter):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return conllu.read(path, encoding)


class ConlluTags(Conllu):
    options = ("column",)

    def labels(self, sentence: conllu.Sentence) -> list[str]:
        return sentence.labels(self.layout.column)

    def fill(self, sentence: conllu.Sentence, output: Any) -> None:
        sentence.fill(self.layout.column, as_tags(output, sentence.words))

    def require_known(self, first: conllu.Sentence, y: Sequence[list[str]], tags: Collection[str]) -> None:
        _require_known(first, y, tags, self.layout.column.upper(), "--column")


class ConlluEntities(Conllu):
    """Tags are `NER=B-LOC` in MISC, and absent outside an entity."""

    def labels(self, sentence: conllu.Sentence) -> list[str]:
        notes = (misc.split("|") for misc in composed(sentence.column("misc")))
        tags = [next((note.removeprefix(_NER) for note in each if note.startswith(_NER)), "O") for each in notes]
        return _entity_tags(sentence, tags, "mend its NER= value")

    def fill(self, sentence: conllu.Sentence, output: list[str]) -> None:
        values = []
        for misc, tag in zip(sentence.column("misc"), output, strict=True):
            others = [note for note in misc.split("|") if note != "_" and not note.startswith(_NER)]
            values.append("|".join(others if tag == "O" else [*others, _NER + tag]) or "_")
        sentence.fill("misc", values)

    def review(self, first: conllu.Sentence, y: Sequence[list[str]]) -> None:
        if all(tag == "O" for tags in y for tag in tags):
            raise FormatError(f"{first.where()}: no word of the file is in an entity; mark them in MISC, as NER=B-LOC")


class Trees(Conllu):
    """For a parser that has its own tagger."""

    options = ("gold_tags",)

    def labels(self, sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
        return [arc + tags for arc, tags in zip(_arcs(sentence), _tags(sentence), strict=True)]

    def fill(self, sentence: conllu.Sentence, output: list[tuple[Any, ...]]) -> None:
        for name, values in zip(("head", "deprel", "upos", "xpos"), zip(*output, strict=True), strict=False):
            if "_" in values:
                values = tuple(
                    old if new == "_" else new for old, new in zip(sentence.column(name), values, strict=True)
                )
            sentence.fill(name, list(map(str, values)))


class TaggedTrees(Trees):
    """For a parser that reads the file's tags."""

    def item(self, sentence: conllu.Sentence) -> list[tuple[str, ...]]:
        return [(word, *tags) for word, tags in zip(composed(sentence.words), _tags(sentence), strict=True)]

    def labels(self, sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
        return _arcs(sentence)


class ColumnTags(Adapter):
    options: ClassVar[tuple[str, ...]] = ("word_column", "tag_column")

    def read(self, path: StrPath, encoding: str | None) -> Iterator[columns.Sentence]:
        sentences = columns.read(path, encoding, self.layout.word_column)
        for sentence in sentences:
            if sentence.width > 2 and "2" in sentence.words and all(word[0].isdigit() for word in sentence.words):
                raise FormatError(
                    f"{sentence.where()}: column {self.layout.word_column} numbers the words; "
                    "name their own column with --word-column, or give --format conllu"
                )
            yield sentence
            if len(sentence.words) > 1:
                break
        yield from sentences

    def labels(self, sentence: columns.Sentence) -> list[str]:
        return sentence.labels(self.layout.tag_column)

    def fill(self, sentence: columns.Sentence, output: Any) -> None:
        sentence.append(as_tags(output, sentence.words))

    def review(self, first: columns.Sentence, y: Sequence[list[str]]) -> None:
        # A vocabulary grows faster than the root of the text's length, and even a rich tag set does not.
        counts = Counter(chain.from_iterable(y))
        kinds, tokens = len(counts), counts.total()
        if kinds > max(50, 6 * math.sqrt(tokens)):
            raise FormatError(
                f"{first.where()}: column {self.layout.tag_column or first.width} looks like words and not tags, with "
                f"{kinds:,} different values in {tokens:,} rows, such as {reprlib.repr(next(iter(counts)))}; "
                "name the tags' column with --tag-column"
            )

    def require_known(self, first: columns.Sentence, y: Sequence[list[str]], tags: Collection[str]) -> None:
        _require_known(first, y, tags, f"column {self.layout.tag_column or first.width}", "--tag-column")


class ColumnEntities(ColumnTags):
    def labels(self, sentence: columns.Sentence) -> list[str]:
        return _entity_tags(sentence, super().labels(sentence), "mend it, or name the tags' column with --tag-column")


class Relations(Adapter):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[conll04.Sentence]:
        return conll04.read(path, encoding)

    def item(self, sentence: conll04.Sentence) -> tuple[list[str], list[tuple[int, int]]]:
        return composed(sentence.words), sentence.mentions

    def labels(self, sentence: conll04.Sentence) -> tuple[list[str], list[conll04.Relation]]:
        if sentence.relations is None:
            raise FormatError(f'{sentence.where()}: the sentence has no "relations"; write [] if there are none')
        return sentence.types, sentence.relations

    def fill(self, sentence: conll04.Sentence, output: Any) -> None:
        if output:
            sentence.fill(*output)


class TextAsConllu(Conllu):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return map(conllu.Sentence.from_words, text.read(path, encoding))


class TextTags(TextAsConllu, ConlluTags):
    pass


class TextTrees(TextAsConllu, Trees):
    pass


class TextColumns(ColumnTags):
    options = ()

    def read(self, path: StrPath, encoding: str | None) -> Iterator[columns.Sentence]:
        return map(columns.Sentence.from_words, text.read(path, encoding))


def as_tags(output: Any, words: Sequence[str]) -> Sequence[str]:
    """A tagger's output, which a user's own task may have got wrong."""
    if isinstance(output, (list, tuple)) and len(output) == len(words):  # noqa: SIM102
        if first_unfit(output, "\t") < 0 or set(map(type, output)) <= {str}:  # the first test is the quick one
            return output
    raise L2SError(
        f"the task returned {reprlib.repr(output)} for the {len(words)} words {reprlib.repr(words)}; "
        "on the command line a task must return a list with one string for each word"
    )


def _entity_tags(sentence: conllu.Sentence | columns.Sentence, tags: list[str], cure: str) -> list[str]:
    if not all(map(spans.is_tag, set(tags))):
        bad = next(i for i, tag in enumerate(tags) if not spans.is_tag(tag))
        raise FormatError(
            f"{sentence.where(bad)}: {reprlib.repr(tags[bad])} is not an entity tag such as O, B-PER or I-PER; {cure}"
        )
    return tags


def _require_known(first: Any, y: Sequence[list[str]], tags: Collection[str], column: str, option: str) -> None:
    gold = list(chain.from_iterable(islice(y, _SAMPLE)))
    strange = [tag for tag in gold if tag not in tags]
    if 2 * len(strange) > len(gold):
        raise FormatError(
            f"{first.where()}: the model does not know most of the tags in {column}, such as "
            f"{reprlib.repr(strange[0])}; name the column that has its kind of tags with {option}"
        )


def _tags(sentence: conllu.Sentence) -> list[tuple[str, str]]:
    fine = [tag.strip(" ") or "_" for tag in composed(sentence.column("xpos"))]
    return list(zip(sentence.labels("upos"), fine, strict=True))


def _arcs(sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
    cells = map(str.strip, sentence.column("head"))
    heads: list[Any] = [int(cell) if cell.isdecimal() and len(cell) < 10 else cell for cell in cells]
    if fault := trees.fault(heads):
        name = f"sentence {match[1]}" if (match := _SENT_ID.search(str(sentence))) else "the sentence"
        raise FormatError(f"{sentence.where(fault[0])}: {name} is not a tree: {fault[1]}; mend its HEAD column")
    return list(zip(heads, sentence.labels("deprel"), strict=True))
