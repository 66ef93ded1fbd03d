# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Dependency parsing. docs/tasks.md gives the forms of its items, labels and output."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from l2s.algorithms import MaxViolation
from l2s.data import paired
from l2s.errors import L2SError, located
from l2s.features import Tokens, like
from l2s.learners import Linear
from l2s.metrics import attachment_scores
from l2s.search import Search
from l2s.structures.trees import fault
from l2s.task import Description, Setup, task
from l2s.tasks.parse.features import LABELS, MOVES, host_features, label_features, move_features
from l2s.tasks.parse.labels import has_sound_labels, with_trees
from l2s.tasks.parse.tags import has_sound_tags, learn_tags, reads_tags, submodels, tagged, update_tags
from l2s.tasks.parse.transitions import SHIFT, Gold, State


class Sentence(NamedTuple):
    for_moves: Tokens
    for_labels: Tokens
    tags: list[tuple[str, ...]]  # by word, what the output adds to its arc
    gold: Gold | None


def learn_labels(X: Sequence[Any], y: Sequence[Any] | None) -> Setup:
    """The labels of the root's arc and of the others, where lifted arcs belong, and the source of tags."""
    if y is None:
        raise L2SError("there is nothing to learn from: give the trees as y")

    def gold_trees() -> Iterator[Gold]:
        for item, (words, arcs) in enumerate(paired(X, y)):
            with located(f"item {item}"):
                gold = gold_tree(words, arcs)
            yield gold

    labels = with_trees({"root": (), "other": (), "hosts": {}, "numbers": {}}, gold_trees())
    tags, data = learn_tags(X, y)
    return Setup(labels | tags, *data)


def update_labels(setup: dict[str, Any], X: Sequence[Any], y: Sequence[Any]) -> Setup:
    [words], [arcs] = X, y
    return Setup(with_trees(setup, [gold_tree(words, arcs)]), [update_tags(setup, words, arcs)], y)


def gold_tree(words: Any, arcs: Any) -> Gold:
    if len(words) != len(arcs):
        raise L2SError(f"there are {len(words)} words but {len(arcs)} arcs")
    if not all(isinstance(arc, tuple | list) and len(arc) > 1 and isinstance(arc[1], str) for arc in arcs):
        raise L2SError("a tree must give (head, relation) for each word, with any tags after those")
    heads = [arc[0] for arc in arcs]
    if found := fault(heads):
        raise L2SError(f"the gold heads are not a tree: {found[1]}")
    return Gold(heads, [arc[1] for arc in arcs])


def prepare(words: Any, arcs: Any, setup: dict[str, Any]) -> Sentence:
    tokens, tags = tagged(words, setup)
    gold = None if arcs is None else gold_tree(words, arcs)
    tokens = like(words, tokens)
    return Sentence(MOVES.read(tokens), LABELS.read(tokens), tags, gold)


def is_sound(setup: Any) -> bool:
    return has_sound_labels(setup) and has_sound_tags(setup)


@task(
    prepare=prepare,
    setup=learn_labels,
    update=update_labels,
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
@Description("tree", submodels=submodels, reads_tags=reads_tags, is_sound=is_sound)
def parse(search: Search, sentence: Sentence) -> list[tuple[Any, ...]]:
    """Shift words onto a stack, and attach its top to the word before or after, until a tree is left."""
    (for_moves, for_labels, tags, gold), setup = sentence, search.setup
    at_root, elsewhere, numbers = setup["root"], setup["other"], setup["numbers"]
    state, head, predict = State(len(tags)), 0, search.predict

    def for_move() -> Any:
        return move_features(state, for_moves)

    def for_label() -> Any:
        return label_features(state, for_labels, head)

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
        if gold and label != wanted:
            search.loss(1)
        state.attach(head, label, numbers[label])
    lower(search, state, for_labels, gold)
    heads = [0 if head == state.root else head + 1 for head in state.heads]
    return [(heads[i], state.labels[i], *tags[i]) for i in range(len(tags))]


def lower(search: Search, state: State, tokens: Tokens, gold: Gold | None) -> None:
    """Let words of the finished tree move down to a sibling, which is how arcs come to cross."""
    heads, labels, hosts = state.heads, state.labels, search.setup["hosts"]
    for word in [word for word in range(len(heads)) if labels[word] in hosts]:
        head = heads[word]
        siblings = [each for each in state.dependents[head] if heads[each] == head and each != word]
        options = [head] + [each for each in siblings if labels[each] in hosts[labels[word]]]
        if len(options) > 1:
            wanted = gold.true_heads[word] if gold else None
            oracle = options.index(wanted) if wanted in options else None
            candidates = [partial(host_features, state, tokens, word, each) for each in options]
            heads[word] = options[search.choose(candidates, oracle, learner="host")]
            search.loss(oracle is not None and heads[word] != wanted)
