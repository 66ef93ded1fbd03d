"""Giving each sentence its extra features."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from l2s._util import limits
from l2s._util.validation import require_integer
from l2s.errors import L2SError
from l2s.extra import lexicon_files, vector_files
from l2s.extra.lexicons import KINDS, OUTSIDE
from l2s.features import Encoded, Templates, for_column, vectors_of
from l2s.features.embeddings import Embeddings
from l2s.features.vectors import Extra, sentence_of, with_sentence, words_of


@dataclass(frozen=True)
class ExtraFeatures:
    """What a model adds wherever its task makes features with `Templates`. Files are read at training, and not after.

    >>> import l2s
    >>> extra = l2s.ExtraFeatures(lexicons=[{"Rome": "city", "Oslo": "city", "Ann": "name"}])
    >>> X, y = [["see", "Rome"], ["see", "Ann"]] * 9, [["O", "B-LOC"], ["O", "B-PER"]] * 9
    >>> l2s.Model(l2s.tasks.ner, extra=extra).fit(X, y).predict([["see", "Oslo"]])
    [['O', 'B-LOC']]
    """

    lexicons: Sequence[lexicon_files.Source] = ()
    """Each is a file, a mapping of phrases to their types, or a collection of phrases."""

    vectors: str | os.PathLike[str] | None = None
    """A text file of word vectors, or a Hugging Face model, of which only the input embeddings are read."""

    templates: Sequence[str] = ()

    columns: int = 0
    """How many fields at the end of each token are extra columns. The task does not see them."""

    size: int = 64
    """How many of the vectors' principal components are kept."""

    def __post_init__(self) -> None:
        for name, value in ("lexicons", self.lexicons), ("templates", self.templates):
            if not isinstance(value, list | tuple):
                raise L2SError(f"{name} is {value!r:.60}; give a list, even of one")
        if not isinstance(self.vectors, str | os.PathLike | None):
            raise L2SError(f"vectors is {self.vectors!r:.60}; give the name of a file or of a Hugging Face model")
        require_integer("columns", self.columns, 0, limits.COLUMNS)
        require_integer("size", self.size, 1, limits.DIMENSIONS)
        if self.templates:
            Templates(*self.templates)

    def load(self) -> Enrichment:
        lexicons = [lexicon_files.read(each) for each in self.lexicons]
        vectors = None if self.vectors is None else vector_files.read(os.fspath(self.vectors), self.size)
        plain = {"templates": tuple(self.templates), "columns": self.columns}
        return Enrichment({"lexicons": lexicons, "vectors": vectors, **plain})


class Enrichment:
    """The same once it is read. `state` is plain data, which the model file holds."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self.state, self._columns, self._own = dict(state), state["columns"], tuple(state["templates"])
        require_integer("columns", self._columns, 0, limits.COLUMNS)
        texts = chain.from_iterable(chain(entries, entries.values()) for _, entries in state["lexicons"])
        if {*map(type, chain(texts, self._own))} - {str}:
            raise TypeError("a lexicon or a template is not text")
        self._lexicons = [KINDS[kind](entries) for kind, entries in state["lexicons"]]
        self._embeddings = None if state["vectors"] is None else Embeddings(*state["vectors"])
        width = self._columns + sum(each.width for each in self._lexicons)
        if width > limits.COLUMNS:
            raise L2SError(f"the lexicons and columns make {width} columns, and the limit is {limits.COLUMNS}")
        self._of_columns = tuple(text for number in range(1, width + 1) for text in for_column(number))

    def load(self) -> Enrichment:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Enrichment, (self.state,)  # whose arrays a model's pickle has already

    def require_matches(self, X: Iterable[Any]) -> None:
        """Refuse a lexicon that training can learn nothing of, which was most likely misread."""
        for number, (lexicon, (_, entries)) in enumerate(zip(self._lexicons, self.state["lexicons"], strict=True), 1):
            if not any(set(lexicon.columns(words_of(x, item))[0]) - {"", OUTSIDE} for item, x in enumerate(X)):
                phrase, kind = next(iter(entries.items()), ("", ""))
                raise L2SError(
                    f"no phrase of lexicon {number} is in the training data; its first was read as {phrase!r:.60}, "
                    f"of the type {kind!r:.40}. Give a phrase a line, with any type after a tab, or leave it out"
                )

    def items(self, X: Iterable[Any]) -> Iterator[Any]:
        for item, x in enumerate(X):
            words = words_of(x, item)
            tokens, vectors = (x, None) if words is x else (sentence_of(x), vectors_of(sentence_of(x)))
            extras: list[Extra] = []
            if self._embeddings:
                own = self._embeddings.vectors(words)
                vectors = own if vectors is None else np.hstack([vectors, own])
            if self._own:
                extras.append((self._own, list(tokens)))
            if self._of_columns:
                tokens, columns = self._split(tokens, item) if self._columns else (tokens, [])
                columns += [column for each in self._lexicons for column in each.columns(words)]
                extras.append((self._of_columns, list(zip(words, *columns, strict=True))))
            sentence = Encoded(tokens, vectors, extras)
            yield sentence if words is x else with_sentence(x, sentence)

    def _split(self, tokens: Sequence[Any], item: int) -> tuple[list[Any], list[Sequence[Any]]]:
        """The tokens that the task sees, and the extra columns."""
        count = self._columns
        for token in tokens:
            if isinstance(token, str) or len(token) <= count:
                raise L2SError(
                    f"item {item}: the token {token!r:.60} lacks the {count} extra columns that the model reads; "
                    "give it the same columns as in training"
                )
        rest = [token[0] if len(token) == count + 1 else token[:-count] for token in tokens]
        return rest, [[token[place] for token in tokens] for place in range(-count, 0)]
