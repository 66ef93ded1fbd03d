"""Tags, entities and trees in CoNLL-U."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, count
from operator import ne
from typing import Any, ClassVar

from l2s.data import derived, paired
from l2s.errors import FormatError
from l2s.formats import conllu, text
from l2s.formats.accents import composed
from l2s.formats.adapters.base import (
    Adapter,
    EntityTags,
    are_many,
    as_tags,
    entity_types,
    leak,
    require_few,
    with_words,
)
from l2s.formats.adapters.misc_keys import entity_key
from l2s.formats.adapters.tables import column_number
from l2s.formats.streams import Source, StrPath

_KEY_LINES = 5000  # that show which key has the entities
_NO_WORDS = "every FORM is _, so there are no words to read; restore them, or parse from tags alone with --gold-tags"


class Conllu(Adapter):
    reader = staticmethod(conllu.read)
    options: ClassVar[tuple[str, ...]] = ("feature_columns",)

    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return with_words(self.reader(path, encoding), _NO_WORDS)

    def feature(self, sentence: conllu.Sentence, name: str) -> list[str]:
        column = column_number(sentence, name, conllu.COLUMNS, len(conllu.COLUMNS))
        if (found := conllu.COLUMNS[column - 1]) in self._answers():
            raise leak(sentence, name)
        return sentence.column(found)

    def _answers(self) -> tuple[str, ...]:
        """The columns that the task predicts."""
        return (self._column,)

    @property
    def _column(self) -> str:
        return self.shown.get("column") or self.layout.column or "upos"

    def _with_column(self, sentences: Iterator[conllu.Sentence]) -> Iterator[conllu.Sentence]:
        """With no model and no option to say which tags to read, the first sentence that has any does."""
        is_open = not (self.known or self.layout.column)
        for sentence in sentences:
            if is_open and (columns := [name for name in ("upos", "xpos") if _has(sentence, name)]):
                self.shown["column"], is_open = columns[0], False
            yield sentence


class ConlluTags(Conllu):
    options = ("column", "feature_columns")

    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return self._with_column(super().read(path, encoding))

    def is_annotated(self, sentence: conllu.Sentence) -> bool:
        return self._column != "xpos" or _has(sentence, "xpos") or not any(map(str.isalnum, sentence.words))

    def labels(self, sentence: conllu.Sentence) -> list[str]:
        """Some treebanks give XPOS only to some kinds of word, so there `_` is a tag like any other."""
        if self._column == "xpos" and self.is_annotated(sentence):
            return _cells(sentence, "xpos")
        return sentence.labels(self._column)

    def review(self, first: conllu.Sentence, y: Sequence[list[str]]) -> None:
        if all(tag == "_" for tags in y for tag in tags):
            first.labels(self._column)  # which refuses it

    def fill(self, sentence: conllu.Sentence, output: Any) -> None:
        sentence.fill(self._column, as_tags(output, sentence.words))

    def place(self, first: conllu.Sentence) -> tuple[str, str]:
        return self._column.upper(), "name the column that has its kind of tags with --column"

    def review_training(self, first: conllu.Sentence, y: Sequence[list[str]]) -> None:
        require_few(first, y, self._column.upper(), "IDs", "mend it, or name the other column with --column")
        _require_unspaced(first, (tag for tags in y for tag in tags))


@dataclass(frozen=True)
class ConlluEntities(Conllu):
    """Tags are in MISC, as `NER=B-LOC` or under the file's own key. A word without the key is outside entities."""

    _tags: EntityTags = field(default_factory=EntityTags, init=False)

    def _answers(self) -> tuple[str, ...]:
        return ("misc",)

    @property
    def _key(self) -> str:
        return f"{self.shown.get('misc_key') or self.layout.misc_key or 'NER'}="

    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        source, first = path if isinstance(path, Source) else Source(path, encoding), list[conllu.Sentence]()
        with suppress(FormatError):  # the sample may end in mid-sentence, and a real fault comes again
            first.extend(conllu.read(source.sample(_KEY_LINES)))
        self._find_key(first)
        return super().read(source, encoding)

    def read_input(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return super().read(path, encoding)

    def _find_key(self, sentences: list[conllu.Sentence]) -> None:
        if not self.shown and (key := entity_key(sentences, self.layout.misc_key)):
            self.shown.update(misc_key=key.name, writes_outside=key.writes_outside)

    def labels(self, sentence: conllu.Sentence) -> list[str]:
        self._find_key([sentence])  # the first entity may come late
        key, notes = self._key, (misc.split("|") for misc in composed(sentence.column("misc")))
        tags = [
            next((note.removeprefix(key).strip(" ") for note in each if note.startswith(key)), "O") for each in notes
        ]
        return self._tags.checked(sentence, tags, f"mend its {key} value")

    def fill(self, sentence: conllu.Sentence, output: list[str]) -> None:
        if "|" in "".join(output):
            bad = next(i for i, tag in enumerate(output) if "|" in tag)
            raise FormatError(
                f"{sentence.where(bad)}: cannot write {reprlib.repr(output[bad])} in MISC, where a bar ends it; "
                "rename the type in the training file, or use a column file"
            )
        values, key, unwritten = [], self._key, None if self.layout.writes_outside else "O"
        for misc, tag in zip(sentence.column("misc"), output, strict=True):
            others = [
                note for note in misc.rstrip(" ").split("|") if note not in ("_", "") and not note.startswith(key)
            ]
            values.append("|".join(others if tag == unwritten else [*others, key + tag]) or "_")
        sentence.fill("misc", values)

    def tags(self, labels: list[str]) -> Iterable[str]:
        return entity_types(labels)

    def review(self, first: conllu.Sentence, y: Sequence[list[str]]) -> None:
        if all(tag in ("O", "-") for tags in y for tag in tags):
            raise FormatError(
                f"{first.where()}: no word of the file is in an entity that a tag marks; "
                f"give such words tags in MISC, as {self._key}B-LOC"
            )
        self._tags.review(y, f"mend the {self._key} values")


@dataclass(frozen=True)
class Trees(Conllu):
    """For a parser that has its own tagger."""

    options: ClassVar[tuple[str, ...]] = ("gold_tags", "feature_columns")
    _first_with: dict[bool, conllu.Sentence] = field(default_factory=dict, init=False)  # UPOS, and none

    def _answers(self) -> tuple[str, ...]:
        return "head", "deprel", "deps", "upos", "xpos"

    def labels(self, sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
        self._first_with.setdefault(has_coarse := _has(sentence, "upos"), sentence)
        coarse = sentence.labels("upos") if has_coarse else _cells(sentence, "upos")
        return [(*arc, *tags) for arc, *tags in zip(_arcs(sentence), coarse, _cells(sentence, "xpos"), strict=True)]

    def fill(self, sentence: conllu.Sentence, output: list[tuple[Any, ...]]) -> None:
        if not output:
            return
        names = ("head", "deprel", "upos", "xpos")
        found = {name: list(map(str, values)) for name, values in zip(names, zip(*output, strict=True), strict=False)}
        if "upos" in found:
            found.setdefault("xpos", ["_"] * len(output))
            _clear_features(sentence, found["upos"], found["xpos"])
        for name, values in found.items():
            if name in sentence.columns or name == "head":
                sentence.fill(name, values)
        if "misc" in sentence.columns and all(map(str.isdecimal, sentence.column("deps"))):
            sentence.fill("misc", ["_"] * len(output))  # CoNLL-X has a second tree in its last two columns
        sentence.clear_enhanced()

    def tags(self, labels: list[tuple[Any, ...]]) -> Iterable[str]:
        return (word[1].partition(":")[0] for word in labels)

    def place(self, first: conllu.Sentence) -> tuple[str, str]:
        return "DEPREL", super().place(first)[1]

    def review(self, first: conllu.Sentence, y: Sequence[list[tuple[Any, ...]]]) -> None:
        if not any(word[0] for words in y for word in words) and any(words[1:] for words in y):
            raise FormatError(f"{first.where()}: every HEAD is 0, so the file has no trees; use one that is annotated")

    def review_training(self, first: conllu.Sentence, y: Sequence[list[tuple[Any, ...]]]) -> None:
        if len(self._first_with) > 1:
            self._first_with[False].labels("upos")  # which refuses it, or the tagger would learn to leave words out
        _require_unspaced(first, (tag for words in y for word in words for tag in word[1:]))

    def for_training(self, X: Sequence[Any], y: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        """An XPOS column of IDs would only crowd the tagger, and with no tags at all there is no tagger."""
        if False in self._first_with and all(word[3] == "_" for words in y for word in words):
            return derived(X, lambda: ((x, [word[:2] for word in words]) for x, words in paired(X, y)))
        if not are_many(Counter(tag for words in y for word in words for tag in word[3:])):
            return X, y
        return derived(X, lambda: ((x, [(*word[:3], "_") for word in words]) for x, words in paired(X, y)))


class TaggedTrees(Trees):
    """For a parser that reads the file's tags. XPOS may take the place of UPOS."""

    options = ("gold_tags", "column", "feature_columns")

    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return self._with_column(self.reader(path, encoding))

    def item(self, sentence: conllu.Sentence) -> list[tuple[str, ...]]:
        columns = composed(sentence.words), sentence.labels(self._column), _cells(sentence, "xpos")
        return self.with_features(sentence, list(zip(*columns, strict=True)))

    def labels(self, sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
        return _arcs(sentence)


class TextAsConllu(Conllu):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return map(conllu.Sentence.from_words, text.read(path, encoding))


class TextTags(TextAsConllu, ConlluTags):
    pass


class TextTrees(TextAsConllu, Trees):
    pass


def _cells(sentence: conllu.Sentence, name: str) -> list[str]:
    """The labels in a column where `_` is one too."""
    return [label.strip(" ") or "_" for label in composed(sentence.column(name))]


def _has(sentence: conllu.Sentence, name: str) -> bool:
    return any(label.strip(" _") for label in sentence.column(name))


def _clear_features(sentence: conllu.Sentence, coarse: list[str], fine: list[str]) -> None:
    """Remove the FEATS of each word whose tag is about to change."""
    changed = {
        i
        for old, new in ((sentence.column("upos"), coarse), (sentence.column("xpos"), fine))
        for i in compress(count(), map(ne, old, new, strict=False))
        if old[i] != "_" != new[i]
    }
    if changed and "feats" in sentence.columns:
        features = sentence.column("feats")
        sentence.fill("feats", ["_" if i in changed else each or "_" for i, each in enumerate(features)])


def _require_unspaced(first: conllu.Sentence, tags: Iterable[str]) -> None:
    if spaced := [tag for tag in set(tags) if " " in tag]:
        raise FormatError(
            f"{first.where()}: the file has the tag {reprlib.repr(min(spaced))}, but CoNLL-U allows no space in one; "
            "rename it"
        )


def _arcs(sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
    return list(zip(sentence.heads(), _cells(sentence, "deprel"), strict=True))
