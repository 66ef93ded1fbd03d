"""Dependency trees as lists of heads: word i + 1 depends on `heads[i]`, and 0 is the root.

A tree with crossing arcs is lifted to one without, with marks that say how to undo that
(pseudo-projective parsing: Nivre and Nilsson, 2005).
"""

from collections.abc import Sequence
from numbers import Integral


def fault(heads: Sequence[int]) -> tuple[int, str] | None:
    """The index of a word that keeps the heads from being one tree with one root, and what is wrong."""
    for index, head in enumerate(heads):
        if not (type(head) is int or isinstance(head, Integral)) or not 0 <= head <= len(heads):
            return index, f"word {index + 1} has the head {head!r}, which is no word of the sentence"
    reached = set(descendants(children_of(heads), 0))
    if len(reached) < len(heads):
        word = next(word for word in range(1, len(heads) + 1) if word not in reached)
        for _ in heads:
            word = heads[word - 1]
        return word - 1, f"word {word} is in a cycle of heads, which never reaches the root"
    roots = [index for index, head in enumerate(heads) if head == 0]
    return (roots[1], f"words {roots[0] + 1} and {roots[1] + 1} both have the head 0") if roots[1:] else None


def children_of(heads: Sequence[int]) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head].append(word)
    return children


def descendants(children: list[list[int]], top: int, without: int = -1) -> list[int]:
    """The words below `top`, breadth first, leaving out `without` and all below it."""
    found = [top]
    for word in found:
        found += [child for child in children[word] if child != without]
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


def lifted(heads: Sequence[int], labels: Sequence[str]) -> tuple[list[int], list[str]]:
    """The heads of a projective tree, and each word's mark: the label of its true head if it was lifted, or "".

    Arcs move up to their head's head, the shortest first.
    """
    new_heads, marks = list(heads), [""] * len(heads)
    while not is_projective(new_heads):
        children = children_of(new_heads)
        for word in sorted(range(1, len(heads) + 1), key=lambda word: abs(word - new_heads[word - 1])):
            head = new_heads[word - 1]
            if abs(word - head) > 1 and head:
                below = set(descendants(children, head))
                if not below.issuperset(range(min(word, head) + 1, max(word, head))):
                    new_heads[word - 1] = new_heads[head - 1]
                    marks[word - 1] = labels[heads[word - 1] - 1]
                    break
    return new_heads, marks


def lowered(heads: Sequence[int], labels: Sequence[str], marks: Sequence[str]) -> list[int]:
    """Move each marked word down to the nearest word that has its mark as label. A tree stays a tree."""
    new_heads = list(heads)
    if any(marks):
        children = children_of(heads)
        for word in descendants(children, 0):
            if (mark := marks[word - 1]) and (head := new_heads[word - 1]):
                fitting = [each for each in descendants(children, head, without=word) if labels[each - 1] == mark]
                if fitting:
                    new_heads[word - 1] = fitting[0]
                    children[head].remove(word)
                    children[fitting[0]].append(word)
    return new_heads
