import io
import itertools
import random
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import udeval

import l2s
from l2s.features import Example
from l2s.formats import conllu
from l2s.structures import trees
from l2s.tasks.parse.task import learn_labels, prepare
from l2s.tasks.parse.transitions import LEFT, SHIFT, Gold, State, Tree


@st.composite
def random_heads(draw, length=None):
    """Any tree with one root: the words join it in a random order."""
    order = draw(st.permutations(range(1, 1 + (length or draw(st.integers(1, 8))))))
    heads = {word: draw(st.sampled_from(order[:i] or [0])) for i, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


def crosses(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return any(a < c < b < d for (a, b), (c, d) in itertools.permutations(arcs, 2))


def after(moves, gold):
    state = State(len(gold.heads), gold)
    for move in moves:
        state.shift() if move == SHIFT else state.attach(state.head_after(move), "dep", 1)
    return state


def least_loss(moves, gold):
    """Over every way to finish the parse."""
    state = after(moves, gold)
    if not state.moves():
        heads = [arc.head for arc in Tree(state, {}).arcs]
        assert trees.fault([(head + 1) % (state.root + 1) for head in heads]) is None
        return sum(head != wanted for head, wanted in zip(heads, gold.heads, strict=True))
    return min(least_loss([*moves, move], gold) for move in state.moves())


@settings(max_examples=60)
@given(st.integers(1, 5).flatmap(random_heads), st.randoms(use_true_random=False))
def test_costs_are_exact_in_every_state(heads, rng):
    gold, moves = Gold(heads, []), []
    assert least_loss([], gold) == 0
    while (state := after(moves, gold)).moves():
        for move in state.moves():
            assert state.cost(move) == least_loss([*moves, move], gold) - least_loss(moves, gold)
        moves.append(rng.choice(state.moves()))


@given(random_heads())
def test_lifting_moves_arcs_to_ancestors_until_none_cross(heads):
    new_heads = trees.lifted(heads)
    assert trees.is_projective(heads) == (not crosses(heads)) == (new_heads == heads)
    assert not crosses(new_heads) and trees.fault(new_heads) is None
    assert all(word in trees.descendants(trees.children_of(heads), head) for word, head in enumerate(new_heads, 1))


def as_conllu(sentences):
    rows = [[f"{i}\tw\t_\tX\t_\t_\t{h}\t{label}\t_\t_\n" for i, (h, label) in enumerate(s, 1)] for s in sentences]
    return udeval.load_conllu(io.StringIO("".join("".join(each) + "\n" for each in rows)), "", {})


def labelled(length):
    labels = st.lists(st.sampled_from(["nmod", "nmod:poss", "punct"]), min_size=length, max_size=length)
    return st.tuples(random_heads(length), labels).map(lambda pair: list(zip(*pair, strict=True)))


@settings(max_examples=30)
@given(st.lists(st.integers(1, 4).flatmap(lambda n: st.tuples(labelled(n), labelled(n))), min_size=1, max_size=4))
def test_scores_equal_the_ud_scorer(pairs):
    gold, predicted = zip(*pairs, strict=True)
    theirs, ours = (
        udeval.evaluate(as_conllu(gold), as_conllu(predicted)),
        l2s.metrics.attachment_scores(gold, predicted),
    )
    assert (ours["uas"], ours["las"]) == pytest.approx((theirs["UAS"].f1, theirs["LAS"].f1))


HEARING = ["A", "hearing", "is", "scheduled", "on", "the", "issue", "today"]
CROSSING = list(
    zip([2, 4, 4, 0, 7, 7, 2, 4], ["det", "nsubj", "aux", "root", "case", "det", "nmod", "obl"], strict=True)
)


def test_crossing_arcs_are_learned_and_produced():
    assert l2s.Model(l2s.tasks.parse).fit([HEARING] * 5, [CROSSING] * 5).predict([HEARING, []]) == [CROSSING, []]


def test_an_arc_lifted_too_far_to_lower_does_not_trouble_prediction():
    words, arcs = list("abcde"), [(2, "host"), (3, "x"), (0, "root"), (3, "y"), (1, "far")]
    model = l2s.Model(l2s.tasks.parse).fit([words] * 5, [arcs] * 5)
    trees_found = model.predict([list(each) for each in itertools.permutations(words)])
    assert all(trees.fault([head for head, _ in tree]) is None for tree in trees_found)


class StandIn:
    """A `search` that records its calls, and takes actions that depend only on their place in the run."""

    def __init__(self, setup, labels=()):
        self.setup, self.labels, self.calls, self.strays = setup, labels, [], False

    def loop(self, state):
        return itertools.repeat(state)

    def pick(self, options):
        return random.Random(2 * len(self.calls) + self.strays).choice(options)

    def predict(self, features, oracle=None, allowed=None, *, costs=None, learner=None, greedy=False):
        self.calls.append((learner, Example(features()).hashed(), oracle, allowed, costs and costs()))
        return self.pick(allowed or self.labels)

    def choose(self, candidates, oracle=None, *, learner=None):
        self.calls.append((learner, [Example(each()).hashed() for each in candidates], oracle))
        return self.pick(range(len(candidates)))

    def loss(self, value):
        self.calls.append(("loss", value))


class Forking(StandIn):
    """At random rounds it keeps a copy, lets the state run on with other actions, and goes back to the copy."""

    def __init__(self, setup, labels, rng, checkpoints, start=None):
        super().__init__(setup, labels)
        self.rng, self.checkpoints, self.start = rng, checkpoints, start

    def resume(self, checkpoint):
        self.calls, self.strays = checkpoint[1].copy(), False
        return checkpoint[0].copy()

    def stray(self, state, rounds):
        self.strays = True
        yield from [state] * rounds

    def loop(self, state):
        if self.start:
            yield from self.stray(state, self.rng.randrange(2))
            state = self.resume(self.start)
        while True:
            if self.rng.random() < 0.2:
                self.checkpoints.append((state.copy(), self.calls.copy()))
                yield from self.stray(state, self.rng.randint(1, 8))
                state = self.resume(self.checkpoints[-1])
            yield state


def check_forks(task, item, setup, labels=()):
    """Return the calls of an unforked run, which forked runs must repeat."""
    plain, rng, checkpoints = StandIn(setup, labels), random.Random(0), []
    expected = task.function(plain, item)

    def check(start, kept):
        search = Forking(setup, labels, rng, kept, start)
        output = task.function(search, item)
        if search.strays:  # to the end, so a fresh call must take over
            return check(kept[-1] if kept else start, kept)
        assert (output, search.calls) == (expected, plain.calls)

    check(None, checkpoints)
    assert checkpoints
    for checkpoint in rng.sample(checkpoints, min(len(checkpoints), 8)) + checkpoints[-2:]:
        check(checkpoint, [])
    return plain.calls


@pytest.mark.parametrize("has_gold", [True, False])
def test_a_fork_and_its_original_do_not_affect_one_another(has_gold):
    words = HEARING * 5
    arcs = [(head + at if head else at and 4, label) for at in range(0, 40, 8) for head, label in CROSSING]
    setup = learn_labels([words], [arcs]).value
    setup |= {"hosts": dict.fromkeys(setup["other"], setup["other"])}
    calls = check_forks(l2s.tasks.parse, prepare(words, arcs if has_gold else None, setup), setup)
    assert sum(call[0] == "host" for call in calls) > 10


def test_a_long_state_is_freed_without_recursion():
    def build_and_free(length=200_000):
        gold = Gold([0], [])
        gold.heads[:] = [*range(length - 1, length // 2 - 1, -1), *range(length // 2 + 1, length + 1)]
        gold.n_rights[:] = [0] * length
        deep = State(length, gold)
        for _ in range(length // 2):
            deep.shift()
        state = deep.copy()
        while state.stack.depth:
            state.attach(state.head_after(LEFT), "dep", 1)
        del deep, state
        freed.append(True)

    freed, usual = [], threading.stack_size(512 * 1024)
    try:
        (thread := threading.Thread(target=build_and_free)).start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert freed


@pytest.mark.parametrize("number, bit", [(3, 8), (31, -(2**31)), (35, 8), (65, 8)])
def test_a_label_has_the_bit_that_stored_models_expect(number, bit):
    state = State(2)
    state.shift()
    state.attach(1, "dep", number)
    assert state.next_left.bits == bit


def read(path, gold_tags):
    sentences = list(conllu.read(path))
    X, y = [], []
    for each in sentences:
        arcs, tags = (map(int, each.labels("head")), each.labels("deprel")), (each.column("upos"), each.column("xpos"))
        X.append(list(zip(each.words, *tags, strict=True)) if gold_tags else each.words)
        y.append(list(zip(*arcs, *(() if gold_tags else tags), strict=True)))
    return X, y


def test_it_carries_its_own_tagger(tmp_path):
    l2s.Model(l2s.tasks.parse).fit(*read(l2s.datasets.sample("train"), False)).save(tmp_path / "model")
    model, (X, y) = l2s.load(tmp_path / "model"), read(l2s.datasets.sample("test"), False)
    assert model.predict(X[1:2]) == y[1:2]
    noise = [sorted(words) * 3 for words in X]
    assert all(trees.fault([arc[0] for arc in tree]) is None for tree in model.predict(noise))


def test_with_gold_tags_it_needs_them_but_not_the_fine_ones():
    model = l2s.Model(l2s.tasks.parse).fit(*read(l2s.datasets.sample("train"), True))
    X, y = read(l2s.datasets.sample("test"), True)
    assert model.evaluate([[token[:2] for token in tokens] for tokens in X], y)["las"] > 0.85
    for tokens in (["word"], [("word", "_")]):
        with pytest.raises(l2s.L2SError, match=r"item 1: the token .* has no tag"):
            model.predict([X[0], tokens])


@pytest.mark.parametrize(
    "heads, message",
    [([2, 1, 0], "cycle"), ([2, 3, 1], "cycle"), ([0, 0, 3], "cycle"), ([0, 4, 1], "4"), ([0, None, 1], "None")],
)
def test_a_gold_tree_that_is_none_is_named(heads, message):
    with pytest.raises(l2s.L2SError, match=f"item 1: the gold heads are not a tree: .*{message}"):
        l2s.Model(l2s.tasks.parse).fit([HEARING, list("abc")], [CROSSING, [(head, "dep") for head in heads]])


def test_a_real_treebank(data):
    model = l2s.Model(l2s.tasks.parse).fit(*read(data / "ud-small/train.conllu.gz", True))
    assert model.evaluate(*read(data / "ud-small/dev.conllu.gz", True))["las"] > 0.735
