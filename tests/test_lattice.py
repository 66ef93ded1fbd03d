"""A lattice's arrays and its forward-backward pass, against an enumeration of every path."""

import numpy as np
import pytest
from generated import shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from test_decoding import every_path, trained
from toys import sentences, tag

import l2s
from l2s.graph import Graph
from l2s.graph.build_lattice import build_lattice


def paths_from(lattice, site=0):
    """Every path as a list of edges, read from the arrays alone."""
    edges = np.flatnonzero(lattice.source == site)
    return [[edge, *rest] for edge in edges for rest in paths_from(lattice, lattice.target[edge])] or [[]]


@settings(max_examples=40)
@given(shapes.filter(lambda shape: shape.promise != "none"), st.integers(0, 4), st.sampled_from([1, 0.8, 0.4]))
def test_sums_and_shares(shape, length, kept):
    model, item, rng = trained(shape, "dagger"), (1, length), np.random.default_rng(shape.seed)
    lattice = build_lattice(Graph(model._ready().program, item))
    paths = paths_from(lattice)
    spelled = [tuple(lattice.actions[action] for action in lattice.action[path]) for path in paths]
    assert sorted(spelled) == sorted(every_path(shape, item, model))
    assert all(lattice.step[path].tolist() == list(range(len(path))) for path in paths)

    scores, mask = rng.normal(size=len(lattice)), None if kept == 1 else rng.random(len(lattice)) < kept
    paths = [path for path in paths if mask is None or mask[path].all()]
    totals = np.array([scores[path].sum() for path in paths])
    log_sum, top = np.logaddexp.reduce(totals), totals.max(initial=-np.inf)
    for semiring, total, chances in [("log", log_sum, np.exp(totals - log_sum)), ("max", top, totals == top)]:
        expected = np.zeros(len(lattice))
        for path, chance in zip(paths, chances, strict=True):
            expected[path] += chance
        to_go, shares = lattice.forward_backward(scores, semiring, mask)
        assert (to_go[0], to_go[-1]) == pytest.approx((total, 0)) and shares == pytest.approx(expected)
    assert lattice.marginals(scores, mask)[0] == pytest.approx(log_sum)
    assert lattice.best_path(scores, mask)[:2] == (pytest.approx(top), paths[totals.argmax()] if paths else [])


def test_its_arrays_are_read_only_and_its_arguments_are_checked():
    X, y = sentences(5)
    program = l2s.Model(tag, epochs=1).fit(X, y)._ready().program
    lattice = build_lattice(Graph(program, tag.examples(X[0], y[0], None, 0)), oracles=True, losses=True)
    for name in ("source", "target", "step", "action", "is_gold", "losses"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(lattice, name)[0] = 1
    scores = lattice.scores()
    for arguments in [(scores[1:],), (scores, "log", lattice.is_gold[1:]), (scores, "min")]:
        with pytest.raises(ValueError, match=r"edges|semiring"):
            lattice.forward_backward(*arguments)
