"""Docs as the sentences that a model takes, and its outputs as their annotations.

Annotations come and go as arrays over a whole batch, so that no `Token` is made.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from l2s._util.extras import needing
from l2s.errors import L2SError
from l2s.integrations.spacy.fields import UNTYPED, UPOS, WIDTHS, Fields, is_blank
from l2s.structures import trees
from l2s.structures.spans import spans
from l2s.structures.trees import BLANK

with needing("spacy"):
    from spacy.attrs import IDS  # type: ignore[import-not-found]
    from spacy.tokens import Doc

ATTRIBUTES = {"pos": ["POS"], "tag": ["TAG"], "ents": ["ENT_IOB", "ENT_TYPE"], "tree": ["HEAD", "DEP"]}
SPACE_TAGS = {"pos": "SPACE", "tag": "_SP"}
INSIDE, OUTSIDE, BEGIN = 1, 2, 3  # the values of Token.ent_iob


class Batch:
    """Docs of one vocabulary, laid end to end. A *word* is a token that is not white space."""

    def __init__(self, docs: Sequence[Doc], reads: Fields, sets: Fields) -> None:
        self.docs, self.reads, self.sets, self.strings = docs, reads, sets, docs[0].vocab.strings
        written = [name for field in sets if field for name in ATTRIBUTES[field]]
        read = ["ORTH", "SENT_START", *[str(field).upper() for field in reads]]
        names = list(dict.fromkeys(written + read))
        ids = [IDS[name] for name in names]
        self.table: Any = np.concatenate([doc.to_array(ids) for doc in docs])
        """A row for each token. Its first columns are the attributes in `written`."""
        self.written = ids[: len(set(written))]
        self.columns = {name: self.table[:, index] for index, name in enumerate(names)}
        self.offsets = [0, *accumulate(map(len, docs))]
        """Each Doc's first token, and then the number of tokens."""
        self.texts = self._decoded(self.columns["ORTH"])
        self.is_space = np.fromiter(map(str.isspace, self.texts), bool, len(self.texts))
        self.words = (~self.is_space).nonzero()[0]
        """Each word's place among the tokens."""
        self.starts = self._sentence_starts()
        """Each sentence's first token, be it all white space."""
        self.bounds = list(dict.fromkeys([*self.words.searchsorted(self.starts).tolist(), len(self.words)]))
        """The first word of each sentence that has one, and then the number of words."""

    def sentences(self) -> list[list[Any]]:
        """The model's input: words, or tuples of a word and the tags that it reads."""
        tokens: list[Any] = self.texts
        if len(self.words) < len(tokens):
            tokens = [tokens[place] for place in self.words.tolist()]
        if self.reads:
            tags = [self._decoded(self.columns[str(field).upper()][self.words]) for field in self.reads]
            if "" in tags[0]:
                raise L2SError(
                    f"the model reads tags, but the token {tokens[tags[0].index('')]!r:.60} has no "
                    f'Token.{self.reads[0]}_; add a tagger before it, or say where the tags are with "reads"'
                )
            tokens = list(zip(tokens, tags[0], *([tag or BLANK for tag in each] for each in tags[1:]), strict=True))
        return [tokens[start:end] for start, end in pairwise(self.bounds)]

    def annotate(self, outputs: list[Any], check_trees: bool) -> None:
        """Put the output for each of `sentences` on the Docs. If one is refused, no Doc changes."""
        values = iter(self._by_field(outputs))
        for field in self.sets:
            column = next(values)
            if field == "tree":
                if check_trees:
                    self._require_trees(column)
                self._set_tree(column, next(values))
            elif field == "ents":
                self._set_entities(column)
            elif field is not None:
                self._set_tags(field, column)
        for doc, (start, end) in zip(self.docs, pairwise(self.offsets), strict=True):
            if start < end:
                doc.from_array(self.written, self.table[start:end, : len(self.written)])

    def _sentence_starts(self) -> NDArray[np.intp]:
        is_start: NDArray[np.bool_] = self.columns["SENT_START"] == 1
        for doc, (start, end) in zip(self.docs, pairwise(self.offsets), strict=True):
            if "sents" in doc.user_hooks:
                is_start[start:end] = False
                is_start[[start + sentence.start for sentence in doc.sents]] = True
            if start < end:
                is_start[start] = True
        return is_start.nonzero()[0]

    def _by_field(self, outputs: list[Any]) -> list[list[Any]]:
        """For each value that a word's output must have, that value of every word."""
        for output, (start, end) in zip(outputs, pairwise(self.bounds), strict=True):
            if not isinstance(output, list | tuple | np.ndarray) or len(output) != end - start:
                raise L2SError(f"the task returned {output!r:.60} for {end - start} words; it must give one value each")
        flat, width = list(chain.from_iterable(outputs)), sum(WIDTHS[field] for field in self.sets)
        kinds = {issubclass(kind, tuple | list) for kind in set(map(type, flat))}
        if width == 1 and True not in kinds:
            return [flat]
        if False in kinds or min(map(len, flat), default=width) < width:
            odd = next(each for each in flat if not isinstance(each, tuple | list) or len(each) < width)
            raise L2SError(f'"sets" is {self.sets}, which needs a tuple of {width} for each word, and not {odd!r:.60}')
        return [[each[index] for each in flat] for index in range(width)]

    def _set_tags(self, field: str, tags: list[Any]) -> None:
        if field == "pos" and (refused := [tag for tag in set(tags) if tag not in UPOS and not is_blank(tag)]):
            raise L2SError(f'Token.pos_ takes only universal tags, and not {refused[0]!r:.60}; let "sets" be "tag"')
        column, new = self.columns[field.upper()], self._encoded(tags)
        column[self.words] = np.where(new, new, column[self.words])
        column[self.is_space] = self.strings.add(SPACE_TAGS[field])

    def _set_entities(self, tags: list[Any]) -> None:
        iob, types, places = self.columns["ENT_IOB"], self.columns["ENT_TYPE"], self.words.tolist()
        is_taken = (iob == BEGIN) | (iob == INSIDE)  # by an entity, or blocked from being one
        iob[~is_taken] = OUTSIDE
        taken = is_taken.tolist()
        for first, after in pairwise(self.bounds):
            for word, next_word, kind in spans(tags[first:after]):
                start, end = places[first + word], places[first + next_word - 1] + 1
                if not any(taken[start:end]):
                    iob[start:end], types[start:end] = INSIDE, self.strings.add(kind or UNTYPED)
                    iob[start] = BEGIN

    def _require_trees(self, heads: list[Any]) -> None:
        """spaCy would take a cycle, and then never finish a walk to the root."""
        for start, end in pairwise(self.bounds):
            if fault := trees.forest_fault(heads[start:end]):
                raise L2SError(f"the task's heads are not a tree: {fault[1]}; count words from 1, with 0 for the root")

    def _set_tree(self, heads: list[int], labels: list[Any]) -> None:
        """spaCy's heads are offsets, and a root is its own head."""
        offsets, deps, words = self.columns["HEAD"].view(np.int64), self.columns["DEP"], self.words
        numbers, firsts = np.array(heads, np.intp), np.repeat(self.bounds[:-1], np.diff(self.bounds)).astype(np.intp)
        offsets[words] = np.where(numbers, words[firsts + numbers - 1] - words, 0)
        unlabelled, encoded = np.uint64(self.strings.add("dep")), self._encoded(labels)
        deps[:] = unlabelled  # to spaCy, a token with no label has no head
        deps[words] = np.where(encoded, encoded, unlabelled)
        if len(spaces := self.is_space.nonzero()[0]):
            offsets[spaces] = self._hosts(spaces) - spaces
        deps[offsets == 0] = self.strings.add("ROOT")

    def _hosts(self, spaces: NDArray[np.intp]) -> NDArray[np.intp]:
        """The heads of white space, within its sentence: the word before, or else after, or else the first token."""
        edges = np.append(self.starts, len(self.texts))
        sentence, following = edges.searchsorted(spaces, "right"), self.words.searchsorted(spaces)
        start, end = edges[sentence - 1], edges[sentence]
        padded = np.concatenate([[-1], self.words, [len(self.texts)]])
        before, after = padded[following], padded[following + 1]
        return np.asarray(np.where(before >= start, before, np.where(after < end, after, start)), np.intp)

    def _decoded(self, column: NDArray[np.uint64]) -> list[str]:
        keys = column.tolist()
        return list(map({key: self.strings[key] for key in set(keys)}.__getitem__, keys))

    def _encoded(self, labels: list[Any]) -> NDArray[np.uint64]:
        """Each label's key in the vocabulary, or 0 if it is blank. None is cached: a memory zone may drop it."""
        keys = {label: 0 if is_blank(label) else self.strings.add(str(label)) for label in set(labels)}
        return np.fromiter(map(keys.__getitem__, labels), np.uint64, len(labels))
