"""The options that say where a task's words and labels are in a file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Layout:
    """What a model remembers of the files that it was trained on."""

    format: str | None = None
    column: str | None = None  # None is UPOS, or for training on a file that has none, XPOS
    word_column: int = 1
    tag_column: int | None = None  # None is the last
    odd_words: bool = False  # the user named a column whose values do not look like words
    gold_tags: bool = False
    misc_key: str | None = None  # under which CoNLL-U had entity tags; None is NER
    writes_outside: bool = False  # it had that key with the value O too
    crosses_sentences: bool = False  # some entity that was given by offsets ran on past a sentence boundary
    labels: tuple[str, ...] = ()  # the names of tags that a file gives as numbers
    feature_columns: tuple[str, ...] = ()  # by number or name: those that follow each token
    costs: bool = False  # Vowpal Wabbit's lines were cost-sensitive

    @classmethod
    def of(cls, notes: Mapping[str, Any]) -> Layout:
        """The inverse of `notes`. A model that was saved from Python has none."""
        noted = {each.name: notes[each.name] for each in fields(cls) if each.name in notes}
        noted.setdefault("odd_words", noted.get("word_column", 1) != 1)  # older notes have only the column
        return cls(**noted)

    def notes(self) -> dict[str, Any]:
        return asdict(self)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The layout options that the user typed."""
    return {each.name: options[each.name] for each in fields(Layout) if options.get(each.name)}
