"""Outliers, rare classes, huge costs and small weights, against logistic regression or the clean data's result."""

import random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from toys import classify, sentences

import l2s
from l2s.integrations.sklearn import CostSensitiveClassifier


def by_model(X, y, test):
    model = l2s.Model(classify, "dagger").fit(list(zip(X, y.tolist(), strict=True)))
    return np.array(model.predict([(row, None) for row in test]))


def by_classifier(X, y, test):
    return CostSensitiveClassifier().fit(X, y).predict(test)


def by_stream(X, y, test):
    return CostSensitiveClassifier().partial_fit(X, y, classes=[False, True]).predict(test)


@pytest.mark.parametrize("learn", [by_model, by_classifier, by_stream])
@pytest.mark.parametrize("value", [40, -1e3, 1e9])
@pytest.mark.parametrize("rows", [[0], [1, 5], [2000], range(0, 4000, 200)])
def test_outliers_do_no_harm(learn, value, rows):
    X, test = np.random.default_rng(0).normal(3, 1, size=(2, 4000, 4))
    y, truth = (each @ [1, -2, 1, 0] > 0 for each in (X, test))
    X[list(rows), 1] = value
    assert (learn(X, y, test) == truth).mean() > 0.975


def test_an_outlier_in_a_sparse_count():
    rng = random.Random(0)
    items = [
        ({"good" if good else "bad": rng.randint(1, 3), f"w{i % 50}": 1}, good) for i, good in enumerate([0, 1] * 900)
    ]
    items.insert(1700, ({"good": 1e6}, 0))
    assert l2s.Model(classify, "dagger").partial_fit(items).evaluate(items[:100])["loss"] == 0


@pytest.mark.parametrize("learn", [by_model, by_classifier])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_rare_class_is_found(learn, noise):
    rng = np.random.default_rng(1)
    X, test = rng.normal(size=(2, 30_000, 4))
    y, truth = (each[:, 2] + noise * rng.normal(size=len(each)) < -2.9 for each in (X, test))
    peer = f1_score(truth, LogisticRegression().fit(X, y).predict(test))
    assert f1_score(truth, learn(X, y, test)) > peer - 0.1


def costly(weight=1.0, cost=lambda guess, gold: guess != gold):
    @l2s.task(prepare=l2s.features.words, markov=True)
    def tag(search, examples):
        tags = []
        for example in examples:
            tags.append(search.predict(example, example.label, weight=weight * (1 + (example.label == "DET"))))
            search.loss(cost(tags[-1], example.label))
        return tags

    return tag


@pytest.mark.parametrize("algorithm", ["dagger", "lols", "crf", "maxviolation", "structuredsvm", "reinforce"])
@pytest.mark.parametrize("weight", [2**-30, 0.003, 7e5])
def test_the_unit_of_the_weights_does_not_matter(algorithm, weight):
    X, y = sentences(30)
    plain, scaled = (l2s.Model(costly(each), algorithm, epochs=2).fit(X, y).nbest(X[0], 1)[0] for each in (1.0, weight))
    assert scaled == (plain[0], pytest.approx(plain[1], rel=1e-3, abs=1e-4))


@pytest.mark.parametrize("algorithm", ["dagger", "crf", "maxviolation", "reinforce"])
def test_weights_that_are_all_zero_are_refused(algorithm):
    with pytest.raises(l2s.TaskError, match="every `weight` is 0"):
        l2s.Model(costly(0.0), algorithm).fit(*sentences(5))


def test_the_unit_of_sample_weights_does_not_matter():
    X = np.random.default_rng(0).normal(size=(500, 3))
    plain, scaled = (
        CostSensitiveClassifier().partial_fit(X, X[:, 0] > 0, [False, True], np.full(500, each)) for each in (1, 2**-20)
    )
    assert (plain.decision_function(X) == scaled.decision_function(X)).all()


@pytest.mark.parametrize("side", ["false alarm", "miss"])
@pytest.mark.parametrize("huge", [1e4, 1e12])
def test_a_huge_rare_cost_leaves_the_rest_learned(side, huge):
    rng = random.Random(0)
    X = [[f"w{rng.randrange(300)}" for _ in range(8)] for _ in range(500)]
    y = [["RARE" if word in ("w1", "w2") else "ABCDE"[int(word[1:]) % 5] for word in words] for words in X]
    task = costly(
        cost=lambda guess, gold: (guess != gold) * (huge if (gold if side == "miss" else guess) == "RARE" else 1)
    )
    plain, dear = (l2s.Model(each, epochs=3).fit(X[:400], y[:400]).predict(X[400:]) for each in (costly(), task))
    accuracy, expected = (l2s.metrics.tag_scores(y[400:], each)["accuracy"] for each in (dear, plain))
    assert accuracy > expected - 0.01


@pytest.mark.parametrize("chance, expected", [(0.01, "alarm"), (0.0003, "calm")])
def test_a_huge_cost_still_counts_in_full(chance, expected):
    @l2s.task(history=0, actions=["calm", "alarm"])
    def watch(search, fire):
        search.loss(500 * fire if (action := search.predict(["smoke"])) == "calm" else not fire)
        return action

    fires = [i % round(1 / chance) == 0 for i in range(1, 10_001)]
    assert l2s.Model(watch).fit(fires).predict([False]) == [expected]


def test_a_column_far_from_zero():
    X, test = np.random.default_rng(0).normal(size=(2, 2000, 3))
    shift = [1.8e9, 0, -3e12]
    assert (by_classifier(X + shift, X[:, 0] > X[:, 2], test + shift) == (test[:, 0] > test[:, 2])).mean() > 0.98
