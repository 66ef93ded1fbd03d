"""Sets of labels: the task, its scorer, Vowpal Wabbit's lines and the estimator."""

import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from test_annotations import refusal, run

import l2s


def topics(count, seed=0):
    """Each label has a word, and an item has from none to four labels."""
    rng = random.Random(seed)
    y = [set(rng.sample("abcdef", rng.choice([0, 1, 1, 2, 2, 4]))) for _ in range(count)]
    return [[*(f"word={label}" for label in sorted(labels)), f"noise={rng.randrange(9)}"] for labels in y], y


@pytest.mark.parametrize("loss", l2s.metrics.SET_LOSSES)
def test_each_loss_is_learned(loss):
    model, (X, y) = l2s.Model(l2s.tasks.label_sets(loss)).fit(*topics(200)), topics(50, seed=1)
    assert list(map(set, model.predict(X))) == y


def test_the_loss_decides_what_is_best():
    """With no evidence, where each of three labels holds 40% of the time but never alone."""
    y = [{"a", "b"}, {"b", "c"}, {"a", "c"}, {"x"}, {"x"}] * 80
    y += [{"a", "b", "c", "x"}, {"y"}] * 10
    random.Random(0).shuffle(y)
    found = {
        loss: set(*l2s.Model(l2s.tasks.label_sets(loss)).fit([["same"]] * len(y), y).predict([["same"]]))
        for loss in ("f1", "hamming")
    }
    assert found == {"f1": {"a", "b", "c", "x"}, "hamming": set()}


def test_it_saves_and_learns_new_labels(tmp_path):
    (X, y), path = topics(100), tmp_path / "model"
    (model := l2s.Model(l2s.tasks.multilabel).fit(X, y)).save(path)
    assert l2s.load(path).predict(X) == pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)
    model = l2s.load(path).partial_fit([["word=new"], *X[:3]] * 100, [{"new"}, *y[:3]] * 100)
    assert list(map(set, model.predict([["word=new"], *X[:3]]))) == [{"new"}, *y[:3]]


@pytest.mark.parametrize(("y", "message"), [(["a", "b"], "even for one"), ([[0, 1, 1], [1, 0, 0]], "look like flags")])
def test_labels_that_are_no_sets_are_refused(y, message):
    with pytest.raises(l2s.L2SError, match=message):
        l2s.Model(l2s.tasks.multilabel).fit([["a"], ["b"]], y)


def test_vowpal_wabbits_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = topics(200)
    numbers = [",".join(str(ord(label) - 89) for label in sorted(labels)) for labels in y]
    text = "".join(f"{labels} 'id|w {' '.join(x)}\n" for x, labels in zip(X, numbers, strict=True))
    Path("train.vw").write_text(text)
    Path("spaced.vw").write_text(text.replace(",", ", ") + "\n")
    Path("bare.vw").write_text("".join(f"'id|w {' '.join(x)}\n" for x in X))
    run("train multilabel train.vw -o m")
    run("predict m bare.vw -o out.vw")
    assert Path("out.vw").read_text() == text
    assert run("evaluate m spaced.vw --json")["exact"] == 1
    assert "use the task `multilabel`" in refusal("train classify train.vw -o m", capsys)
    assert "no line of the file has a label" in refusal("train multilabel bare.vw -o m", capsys)
    for label in "1 2", "1,,2", "1:0.5,2:1":
        Path("bad.vw").write_text(f"1 | a\n{label} | b\n")
        assert "bad.vw:2: " in refusal("train multilabel bad.vw -o m", capsys)


@pytest.fixture
def estimator():
    pytest.importorskip("sklearn")
    from l2s.integrations.sklearn import MultiLabelClassifier

    return MultiLabelClassifier


def matrices(count=300):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 5))
    return X, (X @ rng.normal(size=(5, 4)) + 0.3 * rng.normal(size=(count, 4)) > 0.3).astype(int)


def test_scikit_learns_own_checks(estimator):
    from sklearn.utils.estimator_checks import check_estimator

    names = {each["check_name"] for each in check_estimator(estimator())}
    assert "check_classifiers_multilabel_output_format_predict" in names


@pytest.mark.parametrize("loss", l2s.metrics.SET_LOSSES)
def test_the_scores_are_scikit_learns(estimator, loss):
    from sklearn import metrics

    X, Y = matrices()
    predicted = (fitted := estimator(loss).fit(X[:200], Y[:200])).predict(X[200:])
    expected = {
        "f1": metrics.f1_score(Y[200:], predicted, average="samples", zero_division=1),
        "jaccard": metrics.jaccard_score(Y[200:], predicted, average="samples", zero_division=1),
        "hamming": 1 - metrics.hamming_loss(Y[200:], predicted),
        "exact": metrics.accuracy_score(Y[200:], predicted),
    }
    scores = l2s.metrics.set_scores(*([np.flatnonzero(row) for row in each] for each in (Y[200:], predicted)))
    scores["hamming"] = 1 - scores["wrong_labels"] / 4
    assert fitted.score(X[200:], Y[200:]) == pytest.approx(expected[loss]) and expected["hamming"] > 0.85
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("method", ["chain", "hcsearch"])
def test_sparse_input_gives_the_same(estimator, method):
    X, Y = matrices(100)
    dense = estimator(method=method).fit(X, Y)
    other = pickle.loads(pickle.dumps(estimator(method=method).fit(sparse.csr_array(X), sparse.csr_array(Y))))
    assert (dense.predict(X) == other.predict(sparse.coo_array(X))).all() and dense.score(X, Y) > 0.8


def test_odd_targets(estimator):
    X, Y = matrices(20)
    assert estimator().fit(X, np.tile([True, False], (20, 1))).predict(X[:1]).tolist() == [[True, False]]
    assert estimator().fit(X[:2], [[1, 0, 0], [0, 1, 0]]).predict(X)[:, 2].sum() == 0
    with pytest.raises(ValueError, match="indicator matrix"):
        estimator().fit(X, 2 * Y)
    with pytest.raises(ValueError, match="loss is 'f2'"):
        estimator("f2").fit(X, Y)
