# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""The decisions so far. All that a state points to stays as it is, so its copies share it."""

from collections import Counter
from typing import Any

Relation = tuple[int, int, str]
Tie = tuple[int, str]  # a mention's partner in a relation, and the relation's type
Ties = tuple[tuple[Tie, ...], tuple[Tie, ...]]  # those of which it is the head, and the tail, in the order found

DIGIT = 4  # a node of the trie has 2**DIGIT children
UNTIED: Ties = ((), ())


class State:
    """First the types so far. Then the pair whose turn it is, and the relations so far.

    The relations are kept by mention, in a trie of tuples. A change copies only the path to its leaf.
    """

    def __init__(self) -> None:
        self.n_typed = 0
        self.typed: Any = None
        self.types: list[str] | None = None
        self.counts: dict[str, int] = {}
        self.first, self.second = 0, 1
        self.n_found = self.height = 0
        self.trie: Any = UNTIED

    def copy(self) -> State:
        twin = State.__new__(State)
        twin.n_typed, twin.typed, twin.types, twin.counts = self.n_typed, self.typed, self.types, self.counts
        twin.first, twin.second = self.first, self.second
        twin.n_found, twin.height, twin.trie = self.n_found, self.height, self.trie
        return twin

    def add_type(self, kind: str) -> None:
        self.n_typed, self.typed = self.n_typed + 1, (kind, self.typed)

    def finish_types(self) -> None:
        types = []
        while self.typed is not None:
            kind, self.typed = self.typed
            types.append(kind)
        self.types, self.counts = types[::-1], dict(Counter(types))
        while self.n_typed >> DIGIT * self.height:
            self.height, self.trie = self.height + 1, (self.trie,) * (1 << DIGIT)

    def next_pair(self) -> None:
        """Pairs go from left to right, the nearest first. After the last, `second` is past the mentions."""
        self.first, self.second = self.first + 1, self.second + 1
        if self.second == self.n_typed:
            self.first, self.second = 0, self.second - self.first + 1

    def ties(self, mention: int) -> Ties:
        node = self.trie
        for level in range(self.height - 1, -1, -1):
            node = node[branch(mention, level)]
        return node  # type: ignore[no-any-return]

    def add_relation(self, head: int, tail: int, kind: str) -> None:
        as_head, as_tail = self.ties(head)
        self.trie = replaced(self.trie, self.height, head, ((*as_head, (tail, kind)), as_tail))
        as_head, as_tail = self.ties(tail)
        self.trie = replaced(self.trie, self.height, tail, (as_head, (*as_tail, (head, kind))))
        self.n_found += 1

    def relations(self) -> list[Relation]:
        return sorted([(head, tail, kind) for head in range(self.n_typed) for tail, kind in self.ties(head)[0]])


def branch(mention: int, level: int) -> int:
    return mention >> DIGIT * level & (1 << DIGIT) - 1


def replaced(node: Any, height: int, mention: int, ties: Ties) -> Any:
    if height == 0:
        return ties
    children, place = list(node), branch(mention, height - 1)
    children[place] = replaced(children[place], height - 1, mention, ties)
    return tuple(children)
