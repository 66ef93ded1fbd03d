# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Dependency parsing. docs/tasks.md gives the forms of its items, labels and output."""

from collections import Counter
from typing import Any, NamedTuple

from l2s import trees
from l2s.algorithms import MaxViolation
from l2s.errors import L2SError, located
from l2s.features import Tokens
from l2s.learners import Linear
from l2s.metrics import attachment_scores
from l2s.search.search import Search
from l2s.task import Setup, task
from l2s.tasks.parser_features import LABELS, MOVES, label_features, move_features
from l2s.tasks.parser_tags import learn_tags, tagged
from l2s.tasks.transitions import SHIFT, Gold, State

WORTH_MARKING = 0.01  # the share of a label's arcs that must be lifted for the parser to ask about it


class Sentence(NamedTuple):
    for_moves: Tokens
    for_labels: Tokens
    tags: list[tuple[str, ...]]  # by word, what the output adds to its arc
    gold: Gold | None


def learn_labels(X: list[Any], y: list[Any] | None) -> Setup:
    """The labels of the root's arc and of the others, the marks that each label may bear, and the source of tags."""
    if y is None:
        raise L2SError("there is nothing to learn from: give the trees as y")
    at_root: Counter[str] = Counter()
    elsewhere: dict[str, Counter[str]] = {}
    for item, (words, arcs) in enumerate(zip(X, y, strict=True)):
        with located(f"item {item}"):
            for head, label, mark in zip(*projective(words, arcs), strict=True):
                (elsewhere.setdefault(label, Counter()) if head else at_root)[mark if head else label] += 1
    others = tuple(elsewhere or ["dep"])
    marks = {
        label: ("", *filter(None, counts))
        for label, counts in elsewhere.items()
        if counts[""] < (1 - WORTH_MARKING) * counts.total()
    }
    numbers = {label: number for number, label in enumerate([*at_root, *others], 1)}
    tags, X = learn_tags(X, y)
    return Setup({"root": tuple(at_root), "other": others, "marks": marks, "numbers": numbers, **tags}, X, y)


def projective(words: Any, arcs: Any) -> tuple[list[int], list[str], list[str]]:
    if len(words) != len(arcs):
        raise L2SError(f"there are {len(words)} words but {len(arcs)} arcs")
    if not all(isinstance(arc, tuple | list) and len(arc) > 1 and isinstance(arc[1], str) for arc in arcs):
        raise L2SError("a tree must give (head, relation) for each word, with any tags after those")
    heads = [arc[0] for arc in arcs]
    if fault := trees.fault(heads):
        raise L2SError(f"the gold heads are not a tree: {fault[1]}")
    labels = [arc[1] for arc in arcs]
    heads, marks = trees.lifted(heads, labels)
    return heads, labels, marks


def prepare(words: Any, arcs: Any, setup: dict[str, Any]) -> Sentence:
    tokens, tags = tagged(words, setup)
    gold = None if arcs is None else Gold(*projective(words, arcs))
    return Sentence(MOVES.read(tokens), LABELS.read(tokens), tags, gold)


@task(
    prepare=prepare,
    setup=learn_labels,
    history=0,
    metrics=attachment_scores,
    defaults={
        "algorithm": "dagger",
        "epochs": 8,
        "learner": Linear(dropout=0.2, admission=0.25),
        "beam": {
            "algorithm": MaxViolation(margin=12, cutoff=6),
            "epochs": 9,
            "learner": Linear(dropout=0.2, admission=0.5),
        },
    },
)
def parse(search: Search, sentence: Sentence) -> list[tuple[Any, ...]]:
    """Shift words onto a stack, and attach its top to the word before or after, until a tree is left."""
    (for_moves, for_labels, tags, gold), setup = sentence, search.setup
    at_root, elsewhere, marks_of, numbers = setup["root"], setup["other"], setup["marks"], setup["numbers"]
    state, head, marks, predict = State(len(tags)), 0, [""] * len(tags), search.predict

    def for_move() -> Any:
        return move_features(state, for_moves)

    def for_label() -> Any:
        return label_features(state, for_labels, head)

    def for_mark() -> Any:
        return [for_label(), label]

    def costs() -> Any:
        return gold and {move: state.cost(move, gold) for move in moves}

    while moves := state.moves():
        move = moves[0] if len(moves) == 1 else predict(for_move, None, moves, costs=costs)
        if move == SHIFT:
            state.shift()
            continue
        word, head = state.stack[-1], state.head_after(move)
        wanted = gold.labels[word] if gold and gold.heads[word] == head else None
        label = predict(for_label, wanted, at_root if head == state.root else elsewhere, learner="label")
        if label in marks_of and head != state.root:  # might the true arc cross another?
            mark = gold.marks[word] if gold and label == wanted else None
            marks[word] = predict(for_mark, mark, marks_of[label], learner="mark")
            wanted = wanted if marks[word] == mark else None
        if gold and label != wanted:
            search.loss(1)
        state.attach(head, label, numbers[label])
    heads = trees.lowered([0 if head == state.root else head + 1 for head in state.heads], state.labels, marks)
    return [(heads[i], state.labels[i], *tags[i]) for i in range(len(tags))]
