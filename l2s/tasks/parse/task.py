# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Dependency parsing. docs/tasks.md gives the forms of its items, labels and output."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from l2s.algorithms import BeamSoftmax
from l2s.data import paired
from l2s.errors import L2SError, located
from l2s.features import Tokens
from l2s.learners import Linear
from l2s.metrics import attachment_scores
from l2s.search import Search
from l2s.structures.trees import forest_fault, joined
from l2s.task import Description, Setup, task
from l2s.tasks.parse.arcs import Arcs
from l2s.tasks.parse.features import LABELS, MOVES, host_features, label_features, move_features
from l2s.tasks.parse.labels import EXTRA_ROOT, has_sound_labels, with_trees
from l2s.tasks.parse.tags import has_sound_tags, learn_tags, reads_tags, submodels, tagged, update_tags
from l2s.tasks.parse.transitions import SHIFT, Gold, State, Tree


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
    if labels.get("extra roots") and len(labels["extra roots"]) == len(labels["other"]):
        raise L2SError("every word has the head 0, so there are no trees to learn; give each word's head, from 1")
    tags, data = learn_tags(X, y)
    return Setup(labels | tags | {"greedy labels": True}, *data)


def update_labels(setup: dict[str, Any], X: Sequence[Any], y: Sequence[Any]) -> Setup:
    [words], [arcs] = X, y
    return Setup(with_trees(setup, [gold_tree(words, arcs)]), [update_tags(setup, words, arcs)], y)


def gold_tree(words: Any, arcs: Any) -> Gold:
    if len(words) != len(arcs):
        raise L2SError(f"there are {len(words)} words but {len(arcs)} arcs")
    if not all(isinstance(arc, tuple | list) and len(arc) > 1 and isinstance(arc[1], str) for arc in arcs):
        raise L2SError("a tree must give (head, relation) for each word, with any tags after those")
    heads = [arc[0] for arc in arcs]
    if found := forest_fault(heads):
        raise L2SError(f"the gold heads are not a tree: {found[1]}")
    if heads.count(0) < 2:
        return Gold(heads, [arc[1] for arc in arcs])
    tree = joined(heads)
    return Gold(tree, [arc[1] + EXTRA_ROOT * int(arc[0] != head) for arc, head in zip(arcs, tree, strict=True)])


def prepare(words: Any, arcs: Any, setup: dict[str, Any]) -> Sentence:
    tokens, tags = tagged(words, setup)
    gold = None if arcs is None else gold_tree(tokens, arcs)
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
            "algorithm": BeamSoftmax(),
            "narrowest": 8,  # a narrower one does better over a greedily trained parser
            "epochs": 9,
            "learner": Linear(rate=0.8, dropout=0.2, admission=0.5),
        },
    },
)
@Description("tree", submodels=submodels, reads_tags=reads_tags, is_sound=is_sound, units=Arcs())
def parse(search: Search, sentence: Sentence) -> list[tuple[Any, ...]]:
    """Shift words onto a stack, and attach its top to the word before or after, until a tree is left."""
    for_moves, for_labels, tags, gold = sentence
    tree = build_tree(search, for_moves, for_labels, tags, gold)
    if roots := search.setup.get("extra roots"):
        return [(0, roots[word[1]], *word[2:]) if word[1] in roots else word for word in tree]
    return tree


def build_tree(search: Search, for_moves: Tokens, for_labels: Tokens, tags: list[Any], gold: Gold | None) -> list[Any]:
    """A round is one move with its label or, once the tree is complete, one word's turn to be lowered."""
    setup, predict = search.setup, search.predict
    at_root, elsewhere, numbers = setup["root"], setup["other"], setup["numbers"]
    greedy = setup.get("greedy labels", False)  # so that a beam holds different trees; not in models of formats 1 and 2

    def for_move() -> Any:
        return move_features(state, for_moves)

    def for_label() -> Any:
        return label_features(state, for_labels, head)

    def costs() -> Any:
        return None if gold is None else {move: state.cost(move) for move in moves}

    for state in search.loop(State(len(tags), gold)):
        if moves := state.moves():
            move = moves[0] if len(moves) == 1 else predict(for_move, None, moves, costs=costs)
            if move == SHIFT:
                state.shift()
                continue
            word, head = state.stack.word, state.head_after(move)
            wanted = gold.labels[word] if gold is not None and gold.heads[word] == head else None
            labels = at_root if head == state.root else elsewhere
            label = predict(for_label, wanted, labels, learner="label", greedy=greedy)
            if gold is not None and label != wanted:
                search.loss(1)
            state.attach(head, label, numbers[label])
        elif state.tree is None:
            state.tree = Tree(state, setup["hosts"])
        elif state.turn < len(state.tree.movable):
            lower(search, state, state.tree, for_labels)
        else:
            break
    return state.output(tags)


def lower(search: Search, state: State, tree: Tree, tokens: Tokens) -> None:
    """Let the next word of the finished tree move down to a sibling, which is how arcs come to cross."""
    word, siblings = tree.movable[state.turn]
    options = state.hosts(word, siblings)
    if len(options) > 1:
        wanted = None if state.gold is None else state.gold.true_heads[word]
        oracle = options.index(wanted) if wanted in options else None
        candidates = [partial(host_features, tree, tokens, word, each) for each in options]
        choice = search.choose(candidates, oracle, learner="host")
        if choice:
            state.lower(word, options[choice])
        search.loss(oracle is not None and choice != oracle)
    state.turn += 1
