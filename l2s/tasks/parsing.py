# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Dependency parsing. docs/tasks.md gives the forms of its items, labels and output."""

from typing import Any, NamedTuple

from l2s import trees
from l2s.errors import L2SError, located
from l2s.features import Tokens
from l2s.learners import Linear
from l2s.metrics import attachment_scores
from l2s.search.search import Search
from l2s.task import Setup, task
from l2s.tasks.parser_features import LABELS, MOVES, label_features, move_features
from l2s.tasks.parser_tags import learn_tags, tagged
from l2s.tasks.transitions import SHIFT, Gold, State


class Sentence(NamedTuple):
    for_moves: Tokens
    for_labels: Tokens
    tags: list[tuple[str, ...]]  # by word, what the output adds to its arc
    gold: Gold | None


def learn_labels(X: list[Any], y: list[Any] | None) -> Setup:
    """The labels of the root's arc and of the others, and the source of tags."""
    if y is None:
        raise L2SError("there is nothing to learn from: give the trees as y")
    at_root: dict[str, None] = {}
    elsewhere: dict[str, None] = {}
    for item, (words, arcs) in enumerate(zip(X, y, strict=True)):
        with located(f"item {item}"):
            heads, labels = projective(words, arcs)
        for head, label in zip(heads, labels, strict=True):
            (elsewhere if head else at_root)[label] = None
    # In features a label is a number, which a lifted arc shares with its own label.
    own = {label: label.partition(trees.LIFTED)[0] for label in ["dep", *at_root, *elsewhere]}
    distinct = list(dict.fromkeys(own.values()))
    numbers = {label: distinct.index(own[label]) + 1 for label in own}
    tags, X = learn_tags(X, y)
    return Setup({"root": tuple(at_root), "other": tuple(elsewhere or ["dep"]), "numbers": numbers, **tags}, X, y)


def projective(words: Any, arcs: Any) -> tuple[list[int], list[str]]:
    if len(words) != len(arcs):
        raise L2SError(f"there are {len(words)} words but {len(arcs)} arcs")
    if not all(isinstance(arc, tuple | list) and len(arc) > 1 and isinstance(arc[1], str) for arc in arcs):
        raise L2SError("a tree must give (head, relation) for each word, with any tags after those")
    heads = [arc[0] for arc in arcs]
    if fault := trees.fault(heads):
        raise L2SError(f"the gold heads are not a tree: {fault[1]}")
    return trees.lifted(heads, [arc[1] for arc in arcs])


def prepare(words: Any, arcs: Any, setup: dict[str, Any]) -> Sentence:
    tokens, tags = tagged(words, setup)
    return Sentence(
        MOVES.read(tokens), LABELS.read(tokens), tags, None if arcs is None else Gold(*projective(words, arcs))
    )


@task(
    prepare=prepare,
    setup=learn_labels,
    history=0,
    metrics=attachment_scores,
    defaults={"algorithm": "dagger", "epochs": 8, "learner": Linear(dropout=0.2, admission=0.25)},
)
def parse(search: Search, sentence: Sentence) -> list[tuple[Any, ...]]:
    """Shift words onto a stack, and attach its top to the word before or after, until a tree is left."""
    (for_moves, for_labels, tags, gold), setup = sentence, search.setup
    state, head = State(len(tags)), 0

    def for_move() -> Any:
        return move_features(state, for_moves)

    def for_label() -> Any:
        return label_features(state, for_labels, head)

    def costs() -> Any:
        return gold and {move: state.cost(move, gold) for move in moves}

    while moves := state.moves():
        move = moves[0] if len(moves) == 1 else search.predict(for_move, None, moves, costs=costs)
        if move == SHIFT:
            state.shift()
            continue
        word, head = state.stack[-1], state.head_after(move)
        wanted = gold.labels[word] if gold and gold.heads[word] == head else None
        label = search.predict(for_label, wanted, setup["root" if head == state.root else "other"], learner="label")
        if gold and label != wanted:
            search.loss(1)
        state.attach(head, label, setup["numbers"][label])
    heads, labels = trees.lowered([0 if head == state.root else head + 1 for head in state.heads], state.labels)
    return [(head, label, *more) for head, label, more in zip(heads, labels, tags, strict=True)]
