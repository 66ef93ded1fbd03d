import io
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import udeval

import l2s
from l2s.formats import conllu
from l2s.structures import trees
from l2s.tasks.parse.transitions import SHIFT, Gold, State


@st.composite
def random_heads(draw, length=None):
    """Any tree with one root: the words join it in a random order."""
    order = draw(st.permutations(range(1, 1 + (length or draw(st.integers(1, 8))))))
    heads = {word: draw(st.sampled_from(order[:i] or [0])) for i, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


def crosses(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return any(a < c < b < d for (a, b), (c, d) in itertools.permutations(arcs, 2))


def after(moves, length):
    state = State(length)
    for move in moves:
        state.shift() if move == SHIFT else state.attach(state.head_after(move), "dep", 1)
    return state


def least_loss(moves, gold):
    """Over every way to finish the parse."""
    state = after(moves, len(gold.heads))
    if not state.moves():
        assert trees.fault([(head + 1) % (state.root + 1) for head in state.heads]) is None
        return sum(head != wanted for head, wanted in zip(state.heads, gold.heads, strict=True))
    return min(least_loss([*moves, move], gold) for move in state.moves())


@settings(max_examples=60)
@given(st.integers(1, 5).flatmap(random_heads), st.randoms(use_true_random=False))
def test_costs_are_exact_in_every_state(heads, rng):
    gold, moves = Gold(heads, []), []
    assert least_loss([], gold) == 0
    while (state := after(moves, len(heads))).moves():
        for move in state.moves():
            assert state.cost(move, gold) == least_loss([*moves, move], gold) - least_loss(moves, gold)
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
    [([2, 1, 0], "cycle"), ([2, 3, 1], "cycle"), ([0, 0, 1], "both"), ([0, 4, 1], "4"), ([0, None, 1], "None")],
)
def test_a_gold_tree_that_is_none_is_named(heads, message):
    with pytest.raises(l2s.L2SError, match=f"item 1: the gold heads are not a tree: .*{message}"):
        l2s.Model(l2s.tasks.parse).fit([HEARING, list("abc")], [CROSSING, [(head, "dep") for head in heads]])


def test_a_real_treebank(data):
    model = l2s.Model(l2s.tasks.parse).fit(*read(data / "ud-small/train.conllu.gz", True))
    assert model.evaluate(*read(data / "ud-small/dev.conllu.gz", True))["las"] > 0.735
