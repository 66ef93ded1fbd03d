# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""The arc-hybrid transition system, and its dynamic oracle.

Words are numbered from 0, and the root is one more word at the end of the buffer. It takes its one
dependent last, so every run builds one tree with one root.

A state points to linked lists whose nodes never change, so its copies share them. Cython ignores `freelist`,
`trashcan` and `no_gc` in a .pxd, which is why they are here. `trashcan` frees a long list without recursion.
"""

import cython  # type: ignore[import-untyped, unused-ignore]

from l2s.structures.trees import lifted

SHIFT, LEFT, RIGHT = "shift", "left", "right"

# Constants, which `search.predict` recognises at a glance.
ONLY_SHIFT, ONLY_LEFT, ONLY_RIGHT, NO_RIGHT, ANY = (SHIFT,), (LEFT,), (RIGHT,), (SHIFT, LEFT), (SHIFT, LEFT, RIGHT)

NOWHERE = -2  # outside the sentence, and so are its neighbours

# A label's bit in a signed 32-bit set, by its number modulo 62. Stored models' features depend on these values.
BITS = tuple([-(2**31) if place == 31 else 2 ** (place % 32) for place in range(62)])


class Gold:
    """A tree to aim for. `heads` are those of its projective form, and `true_heads` those before lifting."""

    def __init__(self, heads: list[int], labels: list[str]) -> None:
        self.true_heads = [head - 1 if head else len(heads) for head in heads]
        self.heads = [head - 1 if head else len(heads) for head in lifted(heads)]
        self.labels = labels
        self.n_rights = [0] * len(heads)
        for word, head in enumerate(self.heads):
            if head < word:
                self.n_rights[head] += 1


@cython.freelist(64)
@cython.trashcan(True)
@cython.cclass
class Arc:
    """A word's attachment. It also sums up the dependents that its head then has on that side."""

    word: int
    head: int
    label: str
    number: int
    inner: int
    inner_number: int
    bits: int
    earlier: Arc


def new_arc(word: int, head: int, label: str, number: int, inner: Arc, earlier: Arc) -> Arc:
    arc = Arc.__new__(Arc)
    arc.word, arc.head, arc.label, arc.number, arc.earlier = word, head, label, number, earlier
    arc.inner, arc.inner_number, arc.bits = inner.word, inner.number, inner.bits | BITS[number % 62]
    return arc


@cython.freelist(64)
@cython.trashcan(True)
@cython.cclass
class Stack:
    """The top word of a stack, with its outermost arc on each side."""

    word: int
    depth: int
    left: Arc
    right: Arc
    below: Stack


def pushed(below: Stack, word: int, left: Arc, right: Arc) -> Stack:
    stack = Stack.__new__(Stack)
    stack.word, stack.depth, stack.left, stack.right, stack.below = word, below.depth + 1, left, right, below
    return stack


@cython.freelist(64)
@cython.trashcan(True)
@cython.cclass
class Pending:
    """Gold arcs between the stack and the buffer, counted by head. They are nested, and the innermost come first."""

    head: int
    count: int
    outer: Pending


def added(pending: Pending, head: int, count: int) -> Pending:
    """With more arcs from the innermost head or from a new one, or with fewer if `count` is negative."""
    if pending.head == head:
        count, pending = count + pending.count, pending.outer
    if count == 0:
        return pending
    inner = Pending.__new__(Pending)
    inner.head, inner.count, inner.outer = head, count, pending
    return inner


def count_of(pending: Pending, head: int) -> int:
    """How many arcs a word at the top of the stack, or at the front of the buffer, has pending."""
    return pending.count if pending.head == head else 0


# The ends of the lists. Each leads to itself, so that features may look past it.
NO_ARC, EMPTY, NONE_PENDING = Arc.__new__(Arc), Stack.__new__(Stack), Pending.__new__(Pending)
NO_ARC.word = NO_ARC.head = NO_ARC.inner = EMPTY.word = NONE_PENDING.head = NOWHERE
NO_ARC.number = NO_ARC.inner_number = NO_ARC.bits = EMPTY.depth = NONE_PENDING.count = 0
NO_ARC.earlier = EMPTY.left = EMPTY.right = NO_ARC
NO_ARC.label, EMPTY.below, NONE_PENDING.outer = "", EMPTY, NONE_PENDING


@cython.freelist(64)
@cython.no_gc
@cython.cclass
class State:
    """A stack, the next word of the buffer and the arcs so far; and then the tree, and how far lowering has come."""

    def __init__(self, length: int, gold: Gold | None = None) -> None:
        self.root, self.gold = length, gold
        self.stack, self.next, self.next_left, self.arcs = EMPTY, 0, NO_ARC, NO_ARC
        self.from_stack = self.from_buffer = NONE_PENDING
        self.tree: Tree | None = None
        self.turn, self.lowered = 0, NO_ARC

    def copy(self) -> State:
        twin = State.__new__(State)
        twin.root, twin.gold = self.root, self.gold
        twin.stack, twin.next, twin.next_left, twin.arcs = self.stack, self.next, self.next_left, self.arcs
        twin.from_stack, twin.from_buffer = self.from_stack, self.from_buffer
        twin.tree, twin.turn, twin.lowered = self.tree, self.turn, self.lowered
        return twin

    def moves(self) -> tuple[str, ...]:
        """The valid moves: none once the tree is complete."""
        depth = self.stack.depth
        if self.next == self.root:
            return () if depth == 0 else ONLY_LEFT if depth == 1 else ONLY_RIGHT
        return ONLY_SHIFT if depth == 0 else NO_RIGHT if depth == 1 else ANY

    def head_after(self, move: str) -> int:
        """The head that LEFT or RIGHT gives to the top of the stack."""
        return self.next if move == LEFT else self.stack.below.word

    def outermost(self, head: int, on_left: bool) -> Arc:
        """The outermost arc on one side of a head that `head_after` gave."""
        if head == self.next:
            return self.next_left if on_left else NO_ARC
        return self.stack.below.left if on_left else self.stack.below.right

    def shift(self) -> None:
        word = self.next
        self.stack, self.next, self.next_left = pushed(self.stack, word, self.next_left, NO_ARC), word + 1, NO_ARC
        if self.gold is not None:
            head = self.gold.heads[word]
            self.from_buffer = added(self.from_buffer, word, -count_of(self.from_buffer, word))
            if head > word:
                self.from_buffer = added(self.from_buffer, head, 1)
            elif head == self.from_stack.head:
                self.from_stack = added(self.from_stack, head, -1)
            self.from_stack = added(self.from_stack, word, self.gold.n_rights[word])

    def attach(self, head: int, label: str, number: int) -> None:
        """Pop the top word and give it a head. `number` stands for the label in features."""
        word, rest = self.stack.word, self.stack.below
        self.arcs = new_arc(word, head, label, number, self.outermost(head, word < head), self.arcs)
        if word < head:
            self.stack, self.next_left = rest, self.arcs
        else:
            self.stack = pushed(rest.below, head, rest.left, self.arcs)
        if self.gold is not None:
            head = self.gold.heads[word]
            self.from_stack = added(self.from_stack, word, -count_of(self.from_stack, word))
            if head >= self.next:
                self.from_buffer = added(self.from_buffer, head, -1)

    def cost(self, move: str) -> int:
        """How many gold arcs a valid move puts out of reach."""
        assert self.gold is not None
        stack = self.stack
        if move == SHIFT:
            # The next word can no longer take a dependent from the stack, nor a head from below its top.
            # It can be the root only from the bottom of the stack: the textbook costs leave that out.
            head, lost = self.gold.heads[self.next], count_of(self.from_buffer, self.next)
            if head == self.root:
                return lost + (stack.depth > 0)
            return lost + (head == self.from_stack.head and head != stack.word)
        # The top word can no longer take a dependent from the buffer, nor any other head.
        head, lost = self.gold.heads[stack.word], count_of(self.from_stack, stack.word)
        reachable = stack.depth == 1 if head == self.root else head >= self.next or head == stack.below.word
        return lost + (reachable and head != self.head_after(move))

    def hosts(self, word: int, siblings: list[int]) -> list[int]:
        """A word's head in the finished tree, and those of these siblings that have not moved away."""
        assert self.tree is not None
        moved, arc, first = set(), self.lowered, min(siblings)
        while arc.word >= first:
            moved.add(arc.word)
            arc = arc.earlier
        arc = self.tree.arcs[word]
        return [arc.head] + [each for each in siblings if each not in moved]

    def lower(self, word: int, host: int) -> None:
        """Move a word of the finished tree. Words take their turns from left to right."""
        self.lowered = new_arc(word, host, "", 0, NO_ARC, self.lowered)

    def output(self, tags: list[tuple[str, ...]]) -> list[tuple[object, ...]]:
        """For each word its head, counted from 1 with 0 for the root, its label and its tags."""
        assert self.tree is not None
        rows: list[tuple[object, ...]] = []
        for arc in self.tree.arcs:
            row = 0 if arc.head == self.root else arc.head + 1, arc.label
            rows.append(row + tuple(tags[arc.word]))
        arc = self.lowered
        while arc is not NO_ARC:
            rows[arc.word] = (arc.head + 1, *rows[arc.word][1:])
            arc = arc.earlier
        return rows


class Tree:
    """A finished tree, before any word is lowered. States share it, and only read it."""

    def __init__(self, state: State, hosts: dict[str, list[str]]) -> None:
        self.arcs = [NO_ARC] * state.root
        self.dependents: dict[int, list[Arc]] = {}
        self.movable: list[tuple[int, list[int]]] = []
        self.index(state.arcs, bool(hosts))
        self.find_movable(hosts)

    def index(self, arc: Arc, by_head: bool) -> None:
        while arc is not NO_ARC:
            self.arcs[arc.word] = arc
            if by_head:
                self.dependents.setdefault(arc.head, []).append(arc)
            arc = arc.earlier

    def find_movable(self, hosts: dict[str, list[str]]) -> None:
        for arc in self.arcs:
            if (labels := hosts.get(arc.label)) is not None:
                siblings = []
                for other in self.dependents[arc.head]:
                    if other is not arc and other.label in labels:
                        siblings.append(other.word)
                if siblings:
                    self.movable.append((arc.word, siblings[::-1]))

    def outermost(self, head: int, on_left: bool) -> Arc:
        for arc in self.dependents.get(head, ()):
            if (arc.word < head) == on_left:
                return arc
        return NO_ARC
