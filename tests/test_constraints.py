"""Constrained inference, against enumeration and against the solver alone."""

import random
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import sentences, tag

import l2s
from l2s.decoding.constraints import allowed_by, best_allowed, regrets_of

TAGS = ["DET", "NOUN", "VERB"]


def random_constraints(seed, length):
    rng, places = random.Random(seed), list(product(range(length), TAGS))
    terms = [{place: rng.choice([-1, 1, 2]) for place in rng.sample(places, rng.randint(1, 3))} for _ in range(4)]
    return [l2s.Constraint(each, rng.choice([-np.inf, 0]), rng.choice([0, 1, np.inf])) for each in terms]


def meets(tags, constraints):
    sums = [sum(terms.get(place, 0) for place in enumerate(tags)) for terms, _, _ in constraints]
    return all(each.least <= total <= each.most for each, total in zip(constraints, sums, strict=True))


def graph_under(constraints, length, history):
    model = l2s.Model(replace(tag, history=history), "dagger", 1).fit(*sentences(5))
    program = l2s.search.search.Program(
        replace(model.task, constraints=lambda _: constraints), None, model.graph([]).classifiers
    )
    return l2s.graph.Graph(program, tag.examples(["the"] * length, None, None, 0))


@settings(max_examples=30)
@given(st.integers(0, 1000), st.integers(1, 4), st.integers(0, 1))
def test_an_amortised_answer_is_the_solvers_and_the_best_of_all(seed, length, history):
    graph = graph_under(constraints := random_constraints(seed, length), length, history)
    lattice, rng = graph.lattice(), np.random.default_rng(seed)
    allowed = [each for each in product(TAGS, repeat=length) if meets(each, constraints)]
    masks = [np.array(lattice.actions)[lattice.action] == np.array(each)[lattice.step] for each in allowed]
    centre = rng.normal(size=len(lattice))
    for _ in range(15):
        scores = centre * rng.uniform(0.1, 5) + rng.normal(size=len(lattice)) * rng.choice([0.1, 1])
        solved = allowed_by(graph, lattice).whole.solve(regrets_of(lattice, scores))
        if not allowed:
            with pytest.raises(l2s.TaskError, match="no output meets"):
                best_allowed(graph, lattice, scores)
            assert solved is None
            break
        best = max(lattice.best_path(scores, mask) for mask in masks)[1]
        assert list(best_allowed(graph, lattice, scores)[0]) == list(solved) == best


def one_verb(examples):
    return [l2s.Constraint({(step, "VERB"): 1 for step in range(len(examples))}, 1, 1)] if examples else []


def test_most_problems_need_no_solver():
    graph = graph_under(one_verb(range(3)), 3, 0)
    lattice, rng = graph.lattice(), np.random.default_rng(0)
    sources = Counter(best_allowed(graph, lattice, rng.normal(size=len(lattice)))[1] for _ in range(400))
    assert 0 < sources["solved"] < min(sources["reused"], 0.35 * sources.total())


def test_predictions_obey_the_constraints(tmp_path):
    task, X = replace(tag, history=1, constraints=one_verb), [["sees", "eats", "the"], ["the", "dog"], []]
    model = l2s.Model(task).fit(*sentences(20))
    model.save(tmp_path / "model")
    assert model.algorithm == l2s.ConstrainedSVM() and l2s.load(tmp_path / "model", task).predict(X) == model.predict(X)
    assert [tags.count("VERB") for tags in model.predict(X)] == [1, 1, 0]
    free = l2s.decoding.ExactSearch().nbest(model.graph(X[0]), 27)
    expected = [score for tags, score in free if tags.count("VERB") == 1]
    assert [score for _, score in model.nbest(X[0], 20)] == pytest.approx(expected, abs=1e-4)
    assert model.evaluate(*sentences(20, seed=1)) == {"loss": 0, "solver_calls": pytest.approx(0, abs=0.3)}


def test_nothing_ignores_the_constraints():
    task, (X, y) = replace(tag, history=0, constraints=one_verb), sentences(5)
    model = l2s.Model(task, epochs=1).fit(X, y)
    for call in (lambda: l2s.Model(task, "dagger"), lambda: model.predict(X, beam=4), lambda: model.marginals(X[0])):
        with pytest.raises(l2s.L2SError, match="constraints"):
            call()


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([l2s.Constraint({(99, "VERB"): 1}, most=0)], "names step 99"),
        ([({(0, "VERB"): 1}, 0, 0)], "list of l2s.Constraint"),
        ([l2s.Constraint({(0, "VERB"): np.nan}, most=0)], "not finite"),
        ([l2s.Constraint({}, least=1)], "no output meets"),
    ],
)
def test_bad_constraints_are_refused(constraints, message):
    with pytest.raises(l2s.L2SError, match=f"item .*{message}"):
        l2s.Model(replace(tag, history=0, constraints=lambda _: constraints)).fit(*sentences(5))
