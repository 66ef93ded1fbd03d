import sys
import threading
from functools import partial

import joblib
import numpy as np
import pytest
from scipy import sparse
from toys import classify, sentences, tag

import l2s

pytest.importorskip("sklearn")
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from l2s.integrations import crfsuite
from l2s.integrations.sklearn import CostSensitiveClassifier, SequenceTagger, TaskEstimator


def dicts(X):
    return [[{"w": word, "long": len(word) > 3, "size": len(word) / 4} for word in words] for words in X]


def noisy(count):
    X, y = make_classification(2 * count, 12, n_informative=8, n_classes=4, n_clusters_per_class=1, random_state=0)
    return X[:count], y[:count], X[count:], y[count:]


@parametrize_with_checks([CostSensitiveClassifier()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("load", [load_digits, load_wine])
def test_unscaled_data_do_about_as_well_as_logistic_regression_on_scaled(load):
    X, y = load(return_X_y=True)
    judge = cross_val_score(make_pipeline(StandardScaler(), LogisticRegression()), X, y, cv=3).mean()
    assert cross_val_score(CostSensitiveClassifier(), X, y, cv=3).mean() > judge - 0.03


def test_it_is_the_learner_of_a_task():
    X, y, X_test, _ = noisy(200)
    task = l2s.task(history=0, actions=range(4))(classify.function)
    model = l2s.Model(task, "exactimitation").partial_fit(zip(X, y, strict=True))
    expected = [list(model.trace((x, None))[0].scores.values()) for x in X_test[:20]]
    found = CostSensitiveClassifier().partial_fit(X, y, classes=range(4)).decision_function(X_test[:20])
    np.testing.assert_allclose(found, expected, atol=0.05)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, np.asfortranarray])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_the_form_and_order_of_X_do_not_matter(form, dtype):
    X, y = (each[:200] for each in load_digits(return_X_y=True))
    expected = CostSensitiveClassifier(epochs=2).fit(X, y).decision_function(X)
    other = CostSensitiveClassifier(epochs=2).fit(form(X[::-1].astype(dtype)), y[::-1])
    np.testing.assert_array_equal(other.decision_function(form(X.astype(dtype))), expected)


@pytest.mark.parametrize("distinct", [False, True])
def test_it_seeks_the_least_expected_cost(distinct):
    rng = np.random.default_rng(0)
    X, alarm = rng.normal(size=(3000, 1)) if distinct else np.ones((3000, 1)), rng.random(3000) < 0.2
    costs = np.where(alarm[:, None], [20, 0], [0, 1])
    by_row, by_class = CostSensitiveClassifier().fit(X, costs), CostSensitiveClassifier(class_costs=[[0, 1], [20, 0]])
    assert by_row.predict(X).mean() > 0.99 and by_class.fit(X, alarm).predict(X).mean() > 0.99
    assert by_row.score(X, costs) == pytest.approx(-costs[np.arange(3000), by_row.predict(X)].mean())
    assert CostSensitiveClassifier().fit(X, alarm).predict(X).mean() < 0.01
    assert CostSensitiveClassifier().fit(X, alarm, sample_weight=1e-9 + 2e-8 * alarm).predict(X).mean() > 0.99
    hedged = np.where(rng.random((3000, 1)) < 0.5, [0, 4, 10], [10, 4, 0])
    assert (CostSensitiveClassifier().fit(X, hedged).predict(X) == 1).mean() > 0.95


@pytest.mark.parametrize("online", [False, True])
def test_probabilities_are_calibrated(online):
    X, y, X_test, y_test = noisy(4000)
    model = CostSensitiveClassifier()
    for start in range(0, 4000, 100 if online else 4000):
        model.partial_fit(X[start : start + 100], y[start : start + 100], range(4)) if online else model.fit(X, y)
    found, judge = model.predict_proba(X_test), LogisticRegression().fit(X, y).predict_proba(X_test)
    assert log_loss(y_test, found) < 1.15 * log_loss(y_test, judge)
    assert found.max(axis=1).mean() == pytest.approx(model.score(X_test, y_test), abs=0.04)


def test_mistakes_are_named():
    X, y, _, _ = noisy(30)
    with pytest.raises(l2s.L2SError, match="one-hot"):
        CostSensitiveClassifier().fit(X, np.eye(4)[y])
    with pytest.raises(l2s.L2SError, match="not among the classes"):
        CostSensitiveClassifier().partial_fit(X, y, classes=[0, 1])
    with pytest.raises(l2s.L2SError, match="class_costs has the shape"):
        CostSensitiveClassifier(class_costs=np.ones((3, 3))).fit(X, y)
    broken = sparse.csr_matrix(X)
    broken.indptr[5] = 10**6
    with pytest.raises(l2s.L2SError, match="malformed"):
        CostSensitiveClassifier().fit(broken, y)


@pytest.mark.parametrize("count", [2, 3, 9])
@pytest.mark.parametrize(
    "form, kind",
    [
        (lambda hot, chances: hot, "one-hot"),
        (lambda hot, chances: hot.astype(bool), "one-hot"),
        (lambda hot, chances: 2 * hot - 1, "one-hot"),
        (lambda hot, chances: 0.7 * hot + 0.3 / hot.shape[1], "one-hot|probabilities"),
        (lambda hot, chances: chances.astype(np.float32), "probabilities"),
        (lambda hot, chances: chances.round(3), "probabilities"),
        (lambda hot, chances: np.log(chances), "probabilities"),
        (lambda hot, chances: np.maximum(hot, chances > 0.4), "multi-label"),
        (lambda hot, chances: np.where(chances > 0.4, 0.9, 0.1), "multi-label"),
    ],
)
def test_a_matrix_of_labels_is_never_read_as_costs(count, form, kind):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(90, 2)), np.arange(90) % count
    y, fitted = form(np.eye(count)[labels], rng.dirichlet(np.ones(count), 90)), CostSensitiveClassifier().fit(X, labels)
    for call in (fitted.fit, fitted.partial_fit, fitted.score, CostSensitiveClassifier().partial_fit):
        with pytest.raises(l2s.L2SError, match=kind):
            call(X, y)
    assert CostSensitiveClassifier(epochs=1).fit(X, 2 * y).classes_.size == count  # as the message says


def test_real_costs_stay_usable():
    X, y, _, _ = noisy(300)
    expected = CostSensitiveClassifier().fit(X, y).score(X, y)
    for costs in (1 - np.eye(4)[y], np.abs(np.arange(4) - y[:, None]) ** 0.1 / 2, -5 * np.eye(4)[y]):
        model = CostSensitiveClassifier().fit(X, costs)
        assert model.score(X, y) > expected - 0.05
    with pytest.raises(l2s.L2SError, match="one-hot"):
        model.score(X, np.eye(4)[y])
    online = CostSensitiveClassifier().partial_fit([[1], [-1]] * 30, [[9, 0], [0, 1]] * 30)
    assert online.partial_fit([[-1]], [[0, 1]]).score([[-1]], [[0, 1]]) == 0


def test_class_costs_may_name_a_class_that_a_fold_lacks():
    X, y = np.array([[0.0], [1.0]] * 20), np.array(["low", "top"] * 20)
    names = ["top", "low", "rare"]
    costs = {true: {guess: (true != guess) * (7 if true == "rare" else 1) for guess in names} for true in names}
    model = CostSensitiveClassifier(class_costs=costs).fit(X, y)
    assert model.score(X, y) == 0 and model.score([[0.0]], ["rare"]) == -7


def test_one_sample_weight_is_every_rows():
    X, y, _, _ = noisy(50)
    model, expected = CostSensitiveClassifier().fit(X, y, 2.0), CostSensitiveClassifier().fit(X, y, np.full(50, 2))
    np.testing.assert_array_equal(model.decision_function(X), expected.decision_function(X))
    assert model.partial_fit(X, y, sample_weight=3).score(X, y, 0.5) == model.score(X, y)


@pytest.mark.parametrize("X_bad, y_bad", [(np.full((2, 3), np.nan), [0, 1]), (np.ones((2, 3)), [0.5, 1.5])])
def test_a_failed_fit_changes_nothing(X_bad, y_bad):
    X, y, _, _ = noisy(50)
    for model in (CostSensitiveClassifier(), CostSensitiveClassifier().fit(X, y)):
        before = dict(vars(model))
        for call in (model.fit, partial(model.partial_fit, classes=[0, 1])):
            with pytest.raises(ValueError):
                call(X_bad, y_bad)
            assert vars(model).keys() == before.keys() and all(vars(model)[key] is before[key] for key in before)


@pytest.mark.parametrize("make", [CostSensitiveClassifier, SequenceTagger, partial(TaskEstimator, l2s.tasks.pos)])
def test_random_state_and_n_jobs_as_scikit_learn_has_them(make):
    X, y = noisy(40)[:2] if make is CostSensitiveClassifier else sentences(20)
    X, jobs = dicts(X) if make is SequenceTagger else X, {"n_jobs": None} if "n_jobs" in make().get_params() else {}

    def learned(random_state):
        model = make(random_state=random_state, **jobs).fit(X, y)
        return model.model_.nbest(X[0], 1) if jobs else model.decision_function(X).tolist()

    assert learned(np.random.RandomState(1)) == learned(np.random.RandomState(1)) != learned(np.random.RandomState(2))
    np.random.seed(1)
    assert learned(None) == learned(np.random.RandomState(1))


def test_other_threads_run_during_a_batch():
    X, y, _, _ = noisy(20_000)
    model, inside = CostSensitiveClassifier().partial_fit(X[:9], y[:9], range(4)), []
    worker, interval = threading.Thread(target=model.partial_fit, args=(X, y)), sys.getswitchinterval()
    sys.setswitchinterval(100)  # so this thread runs only where the other lets go of the GIL
    try:
        worker.start()
        while worker.is_alive():
            inside.append(getattr(sys._current_frames().get(worker.ident), "f_code", None))
            worker.join(1e-4)
    finally:
        sys.setswitchinterval(interval)
    assert "_learn" in [code.co_name for code in inside if code]


def test_threads_may_predict_while_another_learns():
    X, y, X_test, y_test = noisy(2000)
    model = CostSensitiveClassifier().fit(X, y)
    calls = [joblib.delayed(model.score)(X_test, y_test), joblib.delayed(model.partial_fit)(X, y)] * 20
    assert min(joblib.Parallel(4, backend="threading")(calls)[::2]) > 0.6


@pytest.mark.parametrize("kind", ["classifier", "tagger", "task"])
def test_pipeline_grid_search_clone_and_dump(kind, tmp_path):
    X, y = load_wine(return_X_y=True) if kind == "classifier" else sentences(60)
    estimator = {"classifier": CostSensitiveClassifier(), "tagger": SequenceTagger(), "task": TaskEstimator(tag)}[kind]
    pipeline = make_pipeline(FunctionTransformer(dicts if kind == "tagger" else None), clone(estimator))
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__epochs": [1, 8]}, cv=2, error_score="raise").fit(X, y)
    assert search.score(X, y) > (-0.01 if kind == "task" else 0.95)
    joblib.dump(search, tmp_path / "search")
    assert list(joblib.load(tmp_path / "search").predict(X)) == list(search.predict(X))
    with pytest.raises(NotFittedError):
        estimator.predict(X)


@pytest.mark.parametrize("settings", [{}, {"algorithm": "crf"}, {"beam": 4}, {"history": 2}])
def test_the_tagger(settings):
    X, y = sentences(80)
    tagger, X = SequenceTagger(**settings).fit(dicts(X), y), [*dicts(X), []]
    assert tagger.predict(X) == [*y, []] and sorted(tagger.classes_) == ["DET", "NOUN", "VERB"]
    for tags, marginals in zip([*y, []], tagger.predict_marginals(X), strict=True):
        assert [max(each, key=each.get) for each in marginals] == tags
        assert [sum(each.values()) for each in marginals] == pytest.approx([1] * len(tags))


def test_code_for_sklearn_crfsuite_runs():
    (X, y), metrics = sentences(60), crfsuite.metrics
    crf = crfsuite.CRF(algorithm="lbfgs", c1=0.1, c2=0.1, max_iterations=100, all_possible_transitions=True)
    assert isinstance(crf.fit(dicts(X), y).model_.algorithm, l2s.CRF) and crf.size_ > 1000
    assert metrics.flat_f1_score(y, crf.predict(dicts(X)), average="weighted", labels=["NOUN", "VERB"]) == 1
    assert "VERB" in metrics.flat_classification_report(y, crf.predict(dicts(X)), labels=crf.classes_, digits=3)
    scorer = make_scorer(metrics.flat_f1_score, average="weighted", labels=crf.classes_)
    search = RandomizedSearchCV(crf, {"c1": [0, 300], "c2": [0.01]}, cv=3, n_iter=2, scoring=scorer).fit(dicts(X), y)
    assert search.best_params_["c1"] == 0 and crfsuite.scorers.sequence_accuracy(search, dicts(X), y) == 1
    with pytest.warns(UserWarning, match="min_freq"):
        SequenceTagger(min_freq=2).fit(dicts(X), y)


def test_the_weights_that_are_shown_add_up_to_the_scores():
    X, y = sentences(60)
    X = [[{"w": word, "long": len(word) > 3, "more": ["a", word[0]]} for word in words] for words in X]
    crf = crfsuite.CRF().fit(X, y)
    states, transitions = crf.state_features_, crf.transition_features_
    assert max(transitions, key=transitions.get) in {("DET", "NOUN"), ("NOUN", "VERB")}

    def second(first, token):
        return crf.model_.graph([{}, token]).root.child(first).scores()

    for label in crf.classes_:
        own = sum(states.get((name, label), 0) for name in ("w:fish", "long", "more:f"))
        moved = transitions.get(("DET", label), 0) - transitions.get(("VERB", label), 0)
        found = second("DET", {"w": "fish", "long": True, "more": ["f"]})[label] - second("VERB", {})[label]
        assert found == pytest.approx(own + moved, abs=1e-4)


@pytest.mark.parametrize("c1, c2", [(0, 3), (4, 0), (2, 1)])
def test_c1_and_c2_mean_what_they_mean_to_crfsuite(c1, c2):
    """A feature whose 30 of 40 tokens have one label. The judge is the optimum of the stated objective."""
    X, y = [[["f"]]] * 40 + [[["g"]]] * 40, [["a"]] * 30 + [["b"]] * 40 + [["a"]] * 10
    learner = l2s.Linear(rate=0.3, damping=1)
    weights = SequenceTagger(l2s.CRF(), epochs=200, learner=learner, c1=c1, c2=c2).fit(X, y).state_features_
    w = np.linspace(0, 2, 2001)
    objective = 30 * np.logaddexp(0, -2 * w) + 10 * np.logaddexp(0, 2 * w) + 2 * (c1 * w + c2 * w**2)
    assert weights["f", "a"] == pytest.approx(w[objective.argmin()], abs=0.04)


def test_c1_leaves_out_features():
    X, y = sentences(60)
    X = [[[word, f"once {i} {j}"] for j, word in enumerate(words)] for i, words in enumerate(X)]
    dense, sparse = (crfsuite.CRF(c1=c1).fit(X, y) for c1 in (0, 1))
    assert len(sparse.state_features_) < len(dense.state_features_) / 3 and sparse.score(X, y) > 0.95


def test_cross_val_predict_and_nested_parameters():
    X, y = sentences(60)
    assert cross_val_predict(crfsuite.CRF(), dicts(X), y, cv=3).tolist() == y
    assert cross_val_predict(TaskEstimator(l2s.tasks.pos), X, y, cv=3).tolist() == y
    grid = {"learner__rate": [1e-6, 1], "algorithm__margin": [0.5]}
    best = GridSearchCV(crfsuite.CRF(), grid, cv=2).fit(dicts(X), y).best_estimator_
    assert best.model_.algorithm.margin == best.get_params()["algorithm__margin"] == 0.5
    assert best.model_.learner.rate == best.get_params()["learner__rate"] and clone(best).learner == best.learner
    with pytest.raises(ValueError, match="learner__speed"):
        SequenceTagger().set_params(learner__speed=1)


def test_a_task_is_scored_by_the_metric_that_is_named():
    X, y = sentences(30)
    assert TaskEstimator(l2s.tasks.pos, metric="accuracy").fit(X, y).score(X, y) == 1
    with pytest.raises(l2s.L2SError, match="loss, accuracy"):
        TaskEstimator(l2s.tasks.pos, metric="f1").fit(X, y).score(X, y)
