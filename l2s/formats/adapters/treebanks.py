"""Tags, entities and trees in CoNLL-U."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from operator import ne
from typing import Any

from l2s.data import derived, paired
from l2s.errors import FormatError
from l2s.formats import conllu, text
from l2s.formats.accents import composed
from l2s.formats.adapters.base import Adapter, are_many, as_tags, entity_tags, entity_types, require_few, with_words
from l2s.formats.streams import StrPath
from l2s.structures import trees

_SENT_ID = re.compile(r"^#\s*sent_id\s*=\s*(.*\S)", re.MULTILINE)
_NER = "NER="
_NO_WORDS = "every FORM is _, so there are no words to read; restore them, or parse from tags alone with --gold-tags"


class Conllu(Adapter):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return with_words(conllu.read(path, encoding), _NO_WORDS)


class ConlluTags(Conllu):
    options = ("column",)

    def is_annotated(self, sentence: conllu.Sentence) -> bool:
        return self.layout.column != "xpos" or _has_fine_tags(sentence) or not any(map(str.isalnum, sentence.words))

    def labels(self, sentence: conllu.Sentence) -> list[str]:
        """Some treebanks give XPOS only to some kinds of word, so there `_` is a tag like any other."""
        if self.layout.column == "xpos" and self.is_annotated(sentence):
            return _fine_tags(sentence)
        return sentence.labels(self.layout.column)

    def review(self, first: conllu.Sentence, y: Sequence[list[str]]) -> None:
        if all(tag == "_" for tags in y for tag in tags):
            first.labels(self.layout.column)  # which refuses it

    def fill(self, sentence: conllu.Sentence, output: Any) -> None:
        sentence.fill(self.layout.column, as_tags(output, sentence.words))

    def place(self, first: conllu.Sentence) -> tuple[str, str]:
        return self.layout.column.upper(), "name the column that has its kind of tags with --column"

    def review_training(self, first: conllu.Sentence, y: Sequence[list[str]]) -> None:
        require_few(first, y, self.layout.column.upper(), "IDs", "mend it, or name the other column with --column")
        _require_unspaced(first, (tag for tags in y for tag in tags))


class ConlluEntities(Conllu):
    """Tags are `NER=B-LOC` in MISC, and absent outside an entity."""

    def labels(self, sentence: conllu.Sentence) -> list[str]:
        notes = (misc.split("|") for misc in composed(sentence.column("misc")))
        tags = [next((note.removeprefix(_NER) for note in each if note.startswith(_NER)), "O") for each in notes]
        return entity_tags(sentence, tags, "mend its NER= value")

    def fill(self, sentence: conllu.Sentence, output: list[str]) -> None:
        if "|" in "".join(output):
            bad = next(i for i, tag in enumerate(output) if "|" in tag)
            raise FormatError(
                f"{sentence.where(bad)}: cannot write {reprlib.repr(output[bad])} in MISC, where a bar ends it; "
                "rename the type in the training file, or use a column file"
            )
        values = []
        for misc, tag in zip(sentence.column("misc"), output, strict=True):
            others = [note for note in misc.split("|") if note != "_" and not note.startswith(_NER)]
            values.append("|".join(others if tag == "O" else [*others, _NER + tag]) or "_")
        sentence.fill("misc", values)

    def tags(self, labels: list[str]) -> Iterable[str]:
        return entity_types(labels)

    def review(self, first: conllu.Sentence, y: Sequence[list[str]]) -> None:
        if all(tag == "O" for tags in y for tag in tags):
            raise FormatError(f"{first.where()}: no word of the file is in an entity; mark them in MISC, as NER=B-LOC")


class Trees(Conllu):
    """For a parser that has its own tagger."""

    options = ("gold_tags",)

    def labels(self, sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
        return [arc + tags for arc, tags in zip(_arcs(sentence), _tags(sentence), strict=True)]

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
        sentence.clear_enhanced()

    def tags(self, labels: list[tuple[Any, ...]]) -> Iterable[str]:
        return (word[1].partition(":")[0] for word in labels)

    def place(self, first: conllu.Sentence) -> tuple[str, str]:
        return "DEPREL", super().place(first)[1]

    def review_training(self, first: conllu.Sentence, y: Sequence[list[tuple[Any, ...]]]) -> None:
        _require_unspaced(first, (tag for words in y for word in words for tag in word[1:]))

    def for_training(self, X: Sequence[Any], y: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        """An XPOS column of IDs would only crowd the tagger."""
        if not are_many(Counter(tag for words in y for word in words for tag in word[3:])):
            return X, y
        return derived(X, lambda: ((x, [(*word[:3], "_") for word in words]) for x, words in paired(X, y)))


class TaggedTrees(Trees):
    """For a parser that reads the file's tags."""

    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return conllu.read(path, encoding)

    def item(self, sentence: conllu.Sentence) -> list[tuple[str, ...]]:
        return [(word, *tags) for word, tags in zip(composed(sentence.words), _tags(sentence), strict=True)]

    def labels(self, sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
        return _arcs(sentence)


class TextAsConllu(Conllu):
    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return map(conllu.Sentence.from_words, text.read(path, encoding))


class TextTags(TextAsConllu, ConlluTags):
    pass


class TextTrees(TextAsConllu, Trees):
    pass


def _tags(sentence: conllu.Sentence) -> list[tuple[str, str]]:
    return list(zip(sentence.labels("upos"), _fine_tags(sentence), strict=True))


def _fine_tags(sentence: conllu.Sentence) -> list[str]:
    return [tag.strip(" ") or "_" for tag in composed(sentence.column("xpos"))]


def _has_fine_tags(sentence: conllu.Sentence) -> bool:
    return any(tag.strip(" _") for tag in sentence.column("xpos"))


def _clear_features(sentence: conllu.Sentence, coarse: list[str], fine: list[str]) -> None:
    """Remove the FEATS of each word whose tag is about to change."""
    changed = {
        i
        for old, new in ((sentence.column("upos"), coarse), (sentence.column("xpos"), fine))
        for i in compress(count(), map(ne, old, new))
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
    cells = map(str.strip, sentence.column("head"))
    heads: list[Any] = [int(cell) if cell.isdecimal() and len(cell) < 10 else cell for cell in cells]
    if fault := trees.fault(heads):
        name = f"sentence {match[1]}" if (match := _SENT_ID.search(str(sentence))) else "the sentence"
        raise FormatError(f"{sentence.where(fault[0])}: {name} is not a tree: {fault[1]}; mend its HEAD column")
    return list(zip(heads, sentence.labels("deprel"), strict=True))
