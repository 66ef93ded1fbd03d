"""Classifiers on plain features: multiclass, rankers and regressors."""

import doctest
import math
from dataclasses import dataclass

import numpy as np
import pytest
from toys import sentences, tag

import l2s
from l2s.features import Example
from l2s.graph.policies import REFERENCE
from l2s.graph.rollin import RollIn
from l2s.learners import classifiers as module
from l2s.learners.actions import Actions
from l2s.learners.classifiers import Classifiers


def new(settings=None):
    backbone = (settings or l2s.Linear()).start(None, 0)
    return Classifiers(factory=lambda name, chooses: (None if chooses else Actions(), backbone.learner(name)))


def test_the_docstrings_example():
    [test] = doctest.DocTestFinder().find(module.Classifier, globs=vars(module))[:1]
    assert doctest.DocTestRunner().run(test) == (0, 4)


@pytest.mark.parametrize("method", ["update", "step"])
def test_a_multiclass_classifier_finds_a_linear_rule(method):
    rng, classifier = np.random.default_rng(0), new().multiclass("rule", ["a", "b", "c"])
    X = rng.normal(size=(3000, 4))
    y = (X @ rng.normal(size=(4, 3))).argmax(1)
    for batch, right in zip(np.split(X[500:], 250), np.split(np.eye(3)[y[500:]], 250), strict=True):
        odds = np.exp(classifier.scores(batch))
        getattr(classifier, method)(batch, 1 - right if method == "update" else odds / odds.sum(1)[:, None] - right)
    assert np.mean(np.argmax(classifier.scores(X[:500]), 1) == y[:500]) > 0.93


def test_numbers_follow_the_order_of_the_actions():
    classifier = new().multiclass("kinds", [True, 1, "x"])
    classifier.update([["f"]], [[0, 1]], actions=["x", True])
    [[true, one, x]] = classifier.scores([["f"]])
    assert x > one == 0 > true and classifier.scores([Example(["f"])], actions=["x", 1]) == [[x, one]]


def test_contexts_are_features_and_weights_count():
    classifier, batch, contexts = new().multiclass(None, [0, 1]), [["same"]] * 3, [[11], [13], [11]]
    for _ in range(10):
        classifier.update(batch, [[0, 1], [1, 0], [1, 0]], contexts=contexts, weights=[1, 1, 0])
    assert np.argmax(classifier.scores(batch, contexts=contexts), 1).tolist() == [0, 1, 0]


def test_a_ranker_prefers_the_cheapest_of_any_number_of_candidates():
    rng, ranker = np.random.default_rng(0), new().ranker("sizes")
    sizes = [rng.permutation(6)[: rng.integers(1, 6)] for _ in range(300)]
    batch = [[[f"size {size}"] for size in row] for row in sizes]
    ranker.update(batch, sizes)
    assert list(map(np.argmax, ranker.scores(batch))) == list(map(np.argmin, sizes))


@pytest.mark.parametrize("method", ["update", "step"])
def test_a_regressor_finds_the_least_squares(method):
    rng, regressor = np.random.default_rng(0), new().regressor("price", 1)
    X = rng.integers(2, size=(8000, 4)) | np.array([1, 0, 0, 0])
    y = X @ [1, -2, 0.5, 0] + rng.normal(0, 0.3, len(X))
    batch = [[f"f{column}" for column in np.flatnonzero(row)] for row in X]
    for row, target in zip(batch, y, strict=True):
        getattr(regressor, method)([row], [target if method == "update" else regressor.scores([row])[0] - target])
    assert regressor.scores(batch[:50]) == pytest.approx(X[:50] @ np.linalg.lstsq(X, y, rcond=None)[0], abs=0.1)


def test_a_name_finds_one_classifier_of_each_kind():
    classifiers = new()
    found = [
        kind("a") for _ in range(2) for kind in (classifiers.multiclass, classifiers.ranker, classifiers.regressor)
    ]
    assert found == 2 * list(classifiers)


def test_it_scores_as_a_node_does():
    @dataclass(frozen=True)
    class Comparing(l2s.DAgger):
        def train(self, graph, epoch):
            classifier, nodes = graph.program.classifiers.multiclass(None), RollIn(graph, REFERENCE).nodes
            contexts = [node.context_keys[:-1] for node in nodes]
            found = classifier.scores([node.features for node in nodes], contexts=contexts)
            assert found == [node.option_scores() for node in nodes]
            classifier.update([nodes[0].features], [[0, 1, 2]], contexts=contexts[:1])
            return RollIn(graph, REFERENCE)

    l2s.Model(tag, Comparing(), epochs=1).fit(*sentences(5))


@pytest.mark.parametrize(
    "costs, keywords, message",
    [
        ([[0, 1]], {}, "has 2 rows"),
        ([[0, 1], [0]], {}, "row 1 needs a list of 2"),
        ([[0, 1], {0: 1, 1: 0}], {}, "row 1 needs a list of 2"),
        ([[0, 1], [0, math.nan]], {}, "must be finite"),
        ([[0, 1]] * 2, {"weights": [1, -1]}, "not negative"),
        ([[0, 1]] * 2, {"actions": [0, 7]}, "no action 7"),
        ([[0, 1]] * 2, {"actions": [0, 0]}, "twice"),
        ([[]] * 2, {"actions": []}, "no actions"),
        ([[0, 1]] * 2, {"contexts": [[], [1] * 65]}, "at most 64"),
    ],
)
def test_a_bad_batch_teaches_nothing(costs, keywords, message):
    classifier = new().multiclass(None, [0, 1])
    for method in (classifier.update, classifier.step):
        with pytest.raises(l2s.L2SError, match=message):
            method([["a"], ["b"]], costs, **keywords)
    assert classifier.scores([["a"]]) == [[0, 0]]


def test_a_copy_for_prediction_cannot_learn():
    with pytest.raises(l2s.L2SError, match="cannot learn"):
        Classifiers().add("a", None, l2s.Linear().build().snapshot()).update([[["f"], ["g"]]], [[0, 1]])
