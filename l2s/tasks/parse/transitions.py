# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""The arc-hybrid transition system, and its dynamic oracle.

Words are numbered from 0, and the root is one more word at the end of the buffer. It takes its one
dependent last, so every run builds one tree with one root.
"""

from l2s.structures.trees import lifted

SHIFT, LEFT, RIGHT = "shift", "left", "right"

# Constants, which `search.predict` recognises at a glance.
ONLY_SHIFT, ONLY_LEFT, ONLY_RIGHT, NO_RIGHT, ANY = (SHIFT,), (LEFT,), (RIGHT,), (SHIFT, LEFT), (SHIFT, LEFT, RIGHT)

NOWHERE = -2  # outside the sentence, and so are its neighbours

Flank = tuple[int, int, int, int, int]
"""A word's dependents on one side: the outermost, the next, their labels' numbers, and all labels as bits."""

BARE: Flank = (NOWHERE, NOWHERE, 0, 0, 0)


class Gold:
    """A tree to aim for. `heads` are those of its projective form, and `true_heads` those before lifting."""

    def __init__(self, heads: list[int], labels: list[str]) -> None:
        self.true_heads = [head - 1 if head else len(heads) for head in heads]
        self.heads = [head - 1 if head else len(heads) for head in lifted(heads)]
        self.labels = labels
        self.children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
        for word, head in enumerate(self.heads):
            self.children[head].append(word)


class State:
    """A stack, the next word of the buffer, and the arcs so far."""

    def __init__(self, length: int) -> None:
        self.root = length
        self.stack: list[int] = []
        self.next = 0
        self.heads = [NOWHERE] * self.root
        self.labels = [""] * self.root
        self.dependents: list[tuple[int, ...]] = [()] * (length + 1)
        # By word. The last two entries stay bare, so that NOWHERE can index them.
        self.lefts, self.rights = [BARE] * (length + 3), [BARE] * (length + 3)

    def moves(self) -> tuple[str, ...]:
        """The valid moves: none once the tree is complete."""
        depth = len(self.stack)
        if self.next == self.root:
            return () if depth == 0 else ONLY_LEFT if depth == 1 else ONLY_RIGHT
        return ONLY_SHIFT if depth == 0 else NO_RIGHT if depth == 1 else ANY

    def head_after(self, move: str) -> int:
        """The head that LEFT or RIGHT gives to the top of the stack."""
        return self.next if move == LEFT else self.stack[-2]

    def shift(self) -> None:
        self.stack.append(self.next)
        self.next += 1

    def attach(self, head: int, label: str, number: int) -> None:
        """Pop the top word and give it a head. `number` stands for the label in features."""
        word = self.stack.pop()
        self.heads[word], self.labels[word] = head, label
        self.dependents[head] += (word,)
        sides = self.lefts if word < head else self.rights
        outer, _, outer_label, _, bits = sides[head]
        sides[head] = word, outer, number, outer_label, bits | 1 << number % 62

    def cost(self, move: str, gold: Gold) -> int:
        """How many gold arcs a valid move puts out of reach."""
        lost = 0
        if move == SHIFT:
            # The next word can no longer take a dependent from the stack, nor a head from below its top.
            # It can be the root only from the bottom of the stack: the textbook costs leave that out.
            word, head = self.next, gold.heads[self.next]
            for child in gold.children[word]:
                lost += child < word and self.heads[child] == NOWHERE
            if head == self.root:
                return lost + (len(self.stack) > 0)
            return lost + (head < word and self.heads[head] == NOWHERE and head != self.stack[-1])
        # The top word can no longer take a dependent from the buffer, nor any other head.
        word, head = self.stack[-1], gold.heads[self.stack[-1]]
        for child in gold.children[word]:
            lost += child >= self.next
        if head == self.root:
            reachable = len(self.stack) == 1
        else:
            reachable = head >= self.next or (len(self.stack) > 1 and head == self.stack[-2])
        return lost + (reachable and head != self.head_after(move))
