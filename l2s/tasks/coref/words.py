# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""A document's words, with their tags and trees where it has any."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from l2s.errors import L2SError, located
from l2s.structures.trees import BLANK, forest_fault

ROOT, NO_TREE = -1, -2


class Words:
    """Each list has an entry for every word. A parent is a word's place in the document, `ROOT` or `NO_TREE`."""

    def __init__(self, tokens: Sequence[Any], starts: Sequence[int]) -> None:
        if not isinstance(tokens, list):
            raise L2SError(f"a document's tokens are a list, not {tokens!r:.60}")
        self.bounds = [*starts, len(tokens)] if tokens else [0]
        if self.bounds[0] != 0 or any(start >= end for start, end in pairwise(self.bounds)):
            raise L2SError(f"the sentences start at {starts!r:.60}; give places among the tokens, ascending from 0")
        self.text: list[str] = []
        self.tags: list[str] = []
        self.fine: list[str] = []
        self.relations: list[str] = []
        self.parents: list[int] = []
        self.sentences: list[int] = []
        for number, (start, end) in enumerate(pairwise(self.bounds)):
            self.add_sentence(tokens[start:end], number)
        self.lower = [word.casefold() for word in self.text]

    def add_sentence(self, tokens: list[Any], number: int) -> None:
        start, heads = len(self.text), []
        for token in tokens:
            fields = tuple(token) if isinstance(token, (tuple, list)) else (token,)
            size = len(fields)
            if size == 0 or size == 4 or size > 5 or not isinstance(fields[0], str):
                raise L2SError(f"the token {token!r:.60} is neither a word nor (word, tag, fine tag, head, relation)")
            self.text.append(fields[0])
            self.tags.append(fields[1] if size > 1 else BLANK)
            self.fine.append(fields[2] if size > 2 and fields[2] != BLANK else self.tags[-1])
            self.relations.append(fields[4] if size > 4 else BLANK)
            self.sentences.append(number)
            if size > 4:
                heads.append(fields[3])
        if not heads:
            self.parents += [NO_TREE] * len(tokens)
        elif fault := forest_fault(heads) if len(heads) == len(tokens) else (0, "only some words have one"):
            with located(f"sentence {number}"):
                raise L2SError(f"the heads are not a tree: {fault[1]}")
        else:
            self.parents += [start + head - 1 if head else ROOT for head in heads]

    def head(self, start: int, end: int, function_words: frozenset[str]) -> int:
        """The first word of a span whose parent is outside it. With no tree, the last of its first content words."""
        if self.parents[start] != NO_TREE:
            for i in range(start, end):
                if not start <= self.parents[i] < end and (i == end - 1 or self.lower[i] not in function_words):
                    return i
        found = -1
        for i in range(start, end):
            if self.lower[i] not in function_words:
                found = i
            elif found >= 0 and self.lower[i] != "-":
                break
        return found if found >= 0 else end - 1
