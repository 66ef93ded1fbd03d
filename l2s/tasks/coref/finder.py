# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Finding a sentence's mentions: which words head one, and where each begins and ends."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from l2s.features import Example, Templates, Tokens, like
from l2s.features import words as usual
from l2s.learners import Linear
from l2s.search import Search
from l2s.task import task
from l2s.tasks.coref.words import NO_TREE, Words

Span = tuple[int, int]
MOST_PER_HEAD = 2  # as for "Ann", and "Ann and Bo"
COUNTS = tuple(range(MOST_PER_HEAD + 1))
NEAR = 16  # mentions, that a new one may not cross
LEFT, RIGHT = 8, 24  # words, that a mention may reach from its head where there is no tree

# A token's columns are its tag, fine tag, relation, parent's word, parent's tag and children's relations.
HEAD = usual.extend(
    *("column1", "column2", "column3", "column2+column3", "lower+column3", "column3+column4", "column6+column1"),
    *("column1+column3+column5", "column2[-1]+column2", "column2+column2[1]", "column3+case", "lower+column6"),
)
EDGE = Templates(
    *("lower[edge]", "lower[beyond]", "lower[edge]+lower[beyond]", "suffix2[edge]", "suffix2[beyond]", "lower+size"),
    *("shape[edge]+shape[beyond]+shape", "lower[beyond]+size", "lower[edge]+size", "lower+lower[beyond]", "size+turn"),
    *(
        "column2[edge]+column2[beyond]",
        "lower[edge+1]+lower[edge]",
        "lower[beyond]+lower[beyond+1]",
        "lower[beyond-1]+lower[beyond]",
    ),
    *("lower[near]+size", "lower[near]+lower[beyond]", "lower[near]+lower", "suffix2[edge]+lower[beyond]"),
    *(
        "taken+turn",
        "left+turn",
        "taken+left+turn",
        "taken+column1+column3",
        "left+column1+column3",
        "taken+left+column2",
    ),
    *("fence+turn", "fence+lower[beyond]", "fence+lower[near]", "taken+lower[edge]", "left+lower[beyond]"),
    places=["head", "edge", "beyond", "near"],
    values=["size", "turn", "taken", "left", "fence"],
    vectors=["edge", "beyond"],
)


class Item(NamedTuple):
    words: Words
    heads: list[Example]
    edges: Tokens
    children: list[list[int]]
    reach: list[Span]  # of each word's subtree
    gold: dict[int, list[Span]] | None  # by head, the shortest first


def prepare(x: tuple[list[Any], frozenset[str]], spans: Sequence[Span] | None) -> Item:
    tokens, function_words = x
    words, children = Words(tokens, [0]), [list[int]() for _ in tokens]
    for i, parent in enumerate(words.parents):
        if parent >= 0:
            children[parent].append(i)
    reach, order = [(i, i + 1) for i in range(len(tokens))], [i for i, parent in enumerate(words.parents) if parent < 0]
    for i in order:
        order += children[i]
    for i in reversed(order):
        if (parent := words.parents[i]) >= 0:
            reach[parent] = min(reach[parent][0], reach[i][0]), max(reach[parent][1], reach[i][1])
    rows = []
    for i, parent in enumerate(words.parents):
        above = (words.lower[parent], words.tags[parent]) if parent >= 0 else ("", "")
        below = " ".join(sorted({words.relations[child] for child in children[i]}))
        rows.append((words.text[i], words.tags[i], words.fine[i], words.relations[i], *above, below))
    gold = None if spans is None else dict[int, list[Span]]()
    for start, end in sorted(set(spans or ()), key=lambda span: (span[1] - span[0], span)):
        gold.setdefault(words.head(start, end, function_words), []).append((start, end))  # type: ignore[union-attr]
    return Item(words, HEAD(like(tokens, rows)), EDGE.read(like(tokens, rows)), children, reach, gold)


@task(prepare=prepare, history=0, defaults={"algorithm": "dagger", "epochs": 3, "learner": Linear(dropout=0.1)})
def finder(search: Search, item: Item) -> list[Span]:
    """The spans, the longer first."""
    found: list[Span] = []
    learners = ("head", "end", "start") if NO_TREE in item.words.parents else ("tree head", "tree end", "tree start")

    def candidates() -> list[Example]:
        return [
            item.edges.at(
                head, place, place + side, head + side, abs(place - head).bit_length(), turn, taken, left, fence
            )
            for place, taken, left, fence in options
        ]

    def oracle() -> list[int] | None:
        if not wanted or turn >= len(wanted):
            return None
        edge = wanted[turn][0] if side < 0 else wanted[turn][1] - 1
        return [option for option, each in enumerate(options) if each[0] == edge] or None

    for head, example in enumerate(item.heads):
        wanted = None if item.gold is None else item.gold.get(head, [])[:MOST_PER_HEAD]
        count = search.predict(example, None if wanted is None else len(wanted), COUNTS, learner=learners[0])
        for turn in range(count):  # noqa: B007
            ends = [head]
            for side in -1, 1:
                if not (options := uncrossed(edges(item, head, side), found[-NEAR:], ends[-1], side)):
                    break
                ends.append(options[search.choose(candidates, oracle, learner=learners[side])][0])
            else:
                found += [(ends[1], ends[2] + 1)]
    if item.gold is not None:
        search.loss(len(set(found) ^ {span for spans in item.gold.values() for span in spans}))
    return sorted(set(found), key=lambda span: (span[0], -span[1]))


def edges(item: Item, head: int, side: int) -> list[tuple[int, str, str]]:
    """Where a mention may begin if `side` is -1, and end if 1: with a tree, at a child's last word or just short of it.

    Each place has the relation of the last child that it takes in, and of the first that it leaves out.
    """
    if item.words.parents[head] == NO_TREE:
        last = min(len(item.heads) - 1, head + RIGHT) if side > 0 else max(0, head - LEFT)
        return [(place, "", "") for place in range(head, last + side, side)]
    options, children = [(head, "", "")], item.children[head][::side]
    for child in children:
        last, taken, _ = options[-1]
        place = item.reach[child][1] - 1 if side > 0 else item.reach[child][0]
        if (place - last) * side > 0:
            options[-1] = last, taken, item.words.relations[child]
            if place - side != last:
                options.append((place - side, "short", ""))
            options.append((place, item.words.relations[child], ""))
    return options


def uncrossed(options: list[Any], found: list[Span], other: int, side: int) -> list[Any]:
    """The edges that cross no span, from the head or the start at `other`. Each gains whether a span has it too."""
    kept = []
    for option in options:
        place, is_free, is_fence = option[0], True, False
        for start, end in found:
            if side < 0:
                is_free &= not start < place < end <= other
                is_fence |= start == place
            else:
                is_free &= not (other < start <= place < end - 1 or start < other < end <= place)
                is_fence |= end == place + 1
        if is_free:
            kept.append((*option, is_fence))
    return kept
