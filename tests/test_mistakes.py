"""Bad input gets an error that says where it is, and costs the user nothing."""

import math
import random
import traceback

import numpy as np
import pytest
from toys import classify, sentences, tag, tagging

import l2s

ITEMS = [list("abab"), list("baab"), list("bbab")]


def breaking(loss=0, **arguments):
    """A tagger that passes the arguments at step 2 of item 1."""

    def run(search, labels):
        for step, label in enumerate(labels):
            here = labels is ITEMS[1] and step == 2
            action = search.predict(**{"features": [label], "oracle": label, **(arguments if here else {})})
            search.loss(loss if here else action != label)

    return l2s.task(run)


@pytest.mark.parametrize("algorithm", ["lols", "dagger"])
@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"allowed": []}, "`allowed` is empty"),
        ({"allowed": "ab"}, "expected a list of actions"),
        ({"allowed": ["b", "c"]}, "the oracle is 'a', but the options are 'b', 'c'"),
        ({"oracle": 1.5}, "1.5 cannot be an action"),
        ({"features": {"size": math.nan}}, "the feature 'size' is nan"),
        ({"features": np.array([1, np.inf])}, "the feature 1 is inf"),
        ({"features": lambda: {"size": -1e300}}, "the feature 'size' is -1e"),
        ({"features": np.eye(2)}, "must be 1-D"),
        ({"features": "word"}, "features cannot be 'word'"),
        ({"features": [0.5, 2]}, "numbers in a dict or a numpy array"),
        ({"features": {"w": None}}, "the feature 'w' is None"),
        ({"oracle": None, "costs": {"a": 0}}, "`costs` has no entry for 'b'"),
        ({"oracle": None, "costs": {"a": 0, "b": math.inf}}, "a cost is inf"),
        ({"weight": -1}, "cannot be negative"),
        ({"weight": math.nan}, "the weight is nan"),
        ({"state": []}, "must be hashable"),
    ],
)
def test_a_bad_argument_is_located(arguments, message, algorithm):
    with pytest.raises(l2s.TaskError, match=f"^item 1, step 2: .*{message}"):
        l2s.Model(breaking(**arguments), algorithm).fit(ITEMS)


@pytest.mark.parametrize("loss", [math.nan, math.inf, lambda: np.float32("nan"), "1", None, np.ones(2)])
def test_a_bad_loss_is_located(loss):
    with pytest.raises(l2s.TaskError, match=r"^item 1, step 2: the loss is"):
        l2s.Model(breaking(loss)).fit(ITEMS)


def test_declared_actions_are_closed():
    with pytest.raises(l2s.TaskError, match="item 0, step 1: the oracle is 'b'"):
        l2s.Model(l2s.task(actions=["a", "c"])(breaking().function)).fit(ITEMS)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("algorithm", ["lols", "searn", "aggrevate"])
def test_no_loss(algorithm, method):
    model = l2s.Model(l2s.task(lambda search, labels: [search.predict([a], a) for a in labels]), algorithm)
    with pytest.raises(l2s.TaskError, match=r"never calls `search\.loss`"):
        getattr(model, method)(ITEMS)


@pytest.mark.parametrize("algorithm", ["lols", "dagger"])
@pytest.mark.parametrize("actions", [None, ["DET", "NOUN"]])
@pytest.mark.parametrize("X", [[], [[]], sentences(3)[0]])
def test_nothing_to_learn_from(X, actions, algorithm):
    with pytest.raises(l2s.TaskError, match="nothing to learn from"):
        l2s.Model(l2s.task(prepare=l2s.features.words, actions=actions)(tagging), algorithm).fit(X)


def test_forgotten_labels():
    X, y = sentences(5)
    model = l2s.Model(tag).fit(X, y)
    for method in (model.evaluate, model.partial_fit):
        with pytest.raises(l2s.L2SError, match="labels are missing"):
            method(X)
    with pytest.raises(l2s.L2SError, match="labels are missing"):
        l2s.Model(classify).fit([(["a"], 0), (["b"], 1)]).evaluate([(["a"], None)])


def random_features(search, labels):
    for label in labels:
        search.loss(search.predict({"noise": random.random()}, label) != label)


def random_loss(search, labels):
    for label in labels:
        search.predict([label], label)
    search.loss(random.random)


def consumes_input(search, labels):
    while labels:
        search.loss(search.predict(["x"], label := labels.pop()) != label)


def grows_input(search, labels):
    labels[0] += "!"
    for label in labels:
        search.loss(search.predict([label], label[0]) != label[0])


@pytest.mark.parametrize("algorithm", ["lols", "dagger"])
@pytest.mark.parametrize("function", [random_features, random_loss, consumes_input, grows_input])
def test_a_function_that_does_not_repeat_itself(function, algorithm):
    with pytest.raises(l2s.TaskError, match=r"^item 0, step \d: .*random, or does it change its input"):
        l2s.Model(l2s.task(function), algorithm).fit([list(labels) for labels in ITEMS])


def forgetful(fault, promise):
    """A task in which one thing depends on the first action, against its promise."""

    def run(search, labels):
        taken = []
        for label in labels:
            first = taken[0] if len(taken) > 2 else "a"
            features = [label, first] if fault == "features" else [label]
            allowed = ["a", "b", "c"] if fault == "allowed" and first == "b" else ["a", "b"]
            oracle = first if fault == "oracle" else label
            taken.append(search.predict(lambda f=features: f, oracle, allowed, state=0 if promise == "state" else None))
            if fault == "exit" and first == "b":
                break
            if fault != "final loss":
                search.loss(taken[-1] != label)
        if fault == "final loss":
            search.loss(taken != labels)

    return l2s.task(run, markov=promise == "markov")


@pytest.mark.parametrize("promise", ["markov", "state"])
@pytest.mark.parametrize("fault", ["features", "allowed", "oracle", "exit", "final loss"])
def test_a_broken_promise(fault, promise):
    with pytest.raises(l2s.TaskError, match=rf"^item \d, step \d: .*breaks the promise of `?{promise}"):
        l2s.Model(forgetful(fault, promise)).fit([list("abbaba"), list("aaaaaa")])


@pytest.mark.parametrize("options, steps", [({}, "1,000,000"), ({"max_steps": 50}, "50")])
def test_a_function_that_never_ends(options, steps):
    @l2s.task(**options)
    def run(search, item):
        while True:
            search.predict([], "a")

    with pytest.raises(l2s.TaskError, match=f"not ended after {steps} decisions"):
        l2s.Model(run).fit([[0]] * 20)


def test_an_error_cannot_be_swallowed():
    @l2s.task
    def run(search, labels):
        for label in labels:
            try:
                search.predict([label], label, [])
            except:  # noqa: E722
                continue
            finally:
                labels = None

    with pytest.raises(l2s.TaskError, match="item 0, step 0: `allowed` is empty"):
        l2s.Model(run).fit(ITEMS)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "evaluate"])
def test_an_exception_keeps_its_traceback_and_the_model(method):
    @l2s.task(prepare=l2s.features.words)
    def fragile(search, examples):
        tags = tagging(search, examples)
        return tags if len(tags) > 1 else 1 / 0

    X, y = sentences(20)
    model = l2s.Model(fragile).fit(X, y)
    with pytest.raises(ZeroDivisionError) as caught:
        getattr(model, method)([X[0], ["lone"]], [y[0], ["NOUN"]])
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"
    assert "item 1" in caught.value.__notes__[0]
    assert model.predict(X) == y


def test_search_serves_one_run_one_call_at_a_time():
    kept = []
    model = l2s.Model(l2s.task(lambda search, label: kept.append(search) or search.predict([], label)), "dagger")
    model.fit(["a", "b"])
    for search in (kept[0], l2s.Search()):
        with pytest.raises(l2s.TaskError, match="after its function returned"):
            search.predict(["x"])
    nested = l2s.task(lambda search, label: search.predict([], lambda: search.predict([], label)))
    with pytest.raises(l2s.TaskError, match="one call at a time"):
        l2s.Model(nested).fit(["a"])


def test_lengths_that_differ():
    X, y = sentences(3)
    with pytest.raises(l2s.L2SError, match="X has 3 items but y has 2"):
        l2s.Model(tag).fit(X, y[:2])
    with pytest.raises(l2s.L2SError, match="item 2: X has run out"):
        l2s.Model(tag).partial_fit(iter(X[:2]), y)
    with pytest.raises(l2s.L2SError, match="item 1: there are 1 tokens but 2 labels"):
        l2s.Model(tag).fit([X[0], ["a"]], [y[0], ["A", "B"]])
    with pytest.raises(l2s.L2SError, match="item 0: a sentence is a list of tokens"):
        l2s.Model(tag).fit(X, y).predict(["The", "cat"])
    with pytest.raises(l2s.TaskError, match="3 columns wide, but this learner was trained on 2"):
        l2s.Model(classify).fit([(np.ones(2), 0), (-np.ones(2), 1)]).predict([(np.ones(3), 0)])


def test_an_untrained_model(tmp_path):
    model = l2s.Model(tag)
    for call in (model.predict, model.evaluate, model.trace, lambda _: model.save(tmp_path / "model")):
        with pytest.raises(l2s.NotFittedError):
            call([["a"]])


@pytest.mark.parametrize(
    "make",
    [
        lambda: l2s.Model(tagging),
        lambda: l2s.Model(tag, "best"),
        lambda: l2s.Model(tag, epochs=0),
        lambda: l2s.LOLS(rollout="ref"),
        lambda: l2s.Searn(horizon=-1),
        lambda: l2s.Linear(rate=math.nan),
        lambda: l2s.task(history=-1)(tagging),
        lambda: l2s.task(stop="end")(tagging),
        lambda: l2s.task(actions="abc")(tagging),
    ],
)
def test_bad_settings(make):
    with pytest.raises(l2s.L2SError):
        make()


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_labels_that_the_task_would_never_see(method):
    task = l2s.task(lambda search, item: search.predict([item[0]], item[1]))
    with pytest.raises(l2s.L2SError, match="no `prepare`, so it would never see y"):
        getattr(l2s.Model(task, "dagger"), method)([("a", 1), ("b", 2)], [2, 1])
