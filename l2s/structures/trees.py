"""Dependency trees as lists of heads: word i + 1 depends on `heads[i]`, and 0 is the root.

A tree with crossing arcs is lifted to one without (pseudo-projective parsing: Nivre and Nilsson, 2005).
"""

from collections.abc import Sequence
from numbers import Integral

__all__ = ["BLANK", "children_of", "descendants", "fault", "forest_fault", "is_projective", "joined", "lifted"]

BLANK = "_"
"""Stands for a tag that a word lacks."""


def fault(heads: Sequence[int]) -> tuple[int, str] | None:
    """The index of a word that keeps the heads from being one tree with one root, and what is wrong."""
    if found := forest_fault(heads):
        return found
    roots = [index for index, head in enumerate(heads) if head == 0]
    return (roots[1], f"words {roots[0] + 1} and {roots[1] + 1} both have the head 0") if roots[1:] else None


def forest_fault(heads: Sequence[int]) -> tuple[int, str] | None:
    """The same where several words may have the head 0."""
    for index, head in enumerate(heads):
        if not (type(head) is int or isinstance(head, Integral)) or not 0 <= head <= len(heads):
            return index, f"word {index + 1} has the head {head!r}, which is no word of the sentence"
    reached = set(descendants(children_of(heads), 0))
    if len(reached) < len(heads):
        word = next(word for word in range(1, len(heads) + 1) if word not in reached)
        for _ in heads:
            word = heads[word - 1]
        return word - 1, f"word {word} is in a cycle of heads, which never reaches the root"
    return None


def joined(heads: Sequence[int]) -> list[int]:
    """The heads of one tree, in which the root with the most words below it has the other roots as dependents."""
    children = children_of(heads)
    main = max(children[0], key=lambda root: len(descendants(children, root)))
    return [head or (0 if word == main else main) for word, head in enumerate(heads, 1)]


def children_of(heads: Sequence[int]) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head].append(word)
    return children


def descendants(children: list[list[int]], top: int) -> list[int]:
    """The words below `top`, breadth first."""
    found = [top]
    for word in found:
        found += children[word]
    return found[1:]


def is_projective(heads: Sequence[int]) -> bool:
    """Whether no two arcs cross, that from the root included."""
    ends: list[int] = []
    for start, end in sorted((min(word, head), -max(word, head)) for word, head in enumerate(heads, 1)):
        while ends and ends[-1] <= start:
            ends.pop()
        if ends and ends[-1] < -end:
            return False
        ends.append(-end)
    return True


def lifted(heads: Sequence[int]) -> list[int]:
    """The heads of a projective tree, made by moving arcs up to their head's head, the shortest first."""
    new_heads = list(heads)
    while not is_projective(new_heads):
        children = children_of(new_heads)
        for word in sorted(range(1, len(heads) + 1), key=lambda word: abs(word - new_heads[word - 1])):
            head = new_heads[word - 1]
            if abs(word - head) > 1 and head:
                below = set(descendants(children, head))
                if not below.issuperset(range(min(word, head) + 1, max(word, head))):
                    new_heads[word - 1] = new_heads[head - 1]
                    break
    return new_heads
