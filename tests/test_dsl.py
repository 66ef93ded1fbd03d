import random

import numpy as np
import pytest
from toys import classify, sentences, tag, tagging

import l2s


def test_actions_come_back_as_the_users_own_values():
    labels = ["é", "", 0, 1, True, False, (1, "a"), (True, "a"), (), -7, 2**70]
    items = [([f"n={n}"], label) for n, label in enumerate(labels)]
    assert repr(l2s.Model(classify, "dagger").fit(items * 5).predict(items)) == repr(labels)


def test_numpy_scalars_are_the_same_actions():
    items = [(["a"], np.int64(0)), (["b"], np.str_("b")), (["c"], np.True_), (["a"], 0)]
    assert repr(l2s.Model(classify, "dagger").fit(items * 3).predict(items)) == repr([0, "b", True, 0])


def test_allowed_holds_for_its_own_step_only_and_may_name_strangers():
    @l2s.task(history=0)
    def run(search, constraints):
        return [search.predict(["x"], "best" if allowed is None else None, allowed) for allowed in constraints]

    model = l2s.Model(run, "dagger").fit([[["other", "best"], None]])
    constraints = [{"other"}, None, ["new", "other"], ("new",), None, iter(["best", "other"])]
    assert model.predict([constraints]) == [["other", "best", "other", "new", "best", "best"]]


def test_ties_follow_the_actions_order_and_the_oracle_never_helps_prediction():
    @l2s.task(actions=["x", "c", "b", "a"])
    def run(search, item):
        return search.predict(["f"], item[0], item[1], learner=item[2])

    model = l2s.Model(run, "dagger").fit([("a", None, "taught"), (None, None, "blank")])
    assert model.predict([("a", {"a", "b", "c"}, "blank"), ("b", None, "taught")]) == ["c", "a"]


def test_the_learned_policy_breaks_the_oracles_ties():
    @l2s.task(actions=["a", "b", "c"])
    def run(search, oracle):
        return search.predict(["x"], oracle)

    assert l2s.Model(run, "dagger").fit([["a", "b"], {"b", "c"}, []] * 10).predict([None]) == ["b"]


def test_prediction_calls_no_lazy_oracle_cost_or_loss():
    def fail():
        raise AssertionError

    @l2s.task
    def run(search, label):
        action = search.predict(["x"], label or fail, costs=None if label else fail)
        search.loss((action != label) if label else fail)
        return action

    assert l2s.Model(run).fit(["a", "b", "b"]).predict([None]) == ["b"]


def test_an_oracle_that_a_deviation_has_ruled_out_is_no_opinion():
    @l2s.task
    def permute(search, target):
        order = []
        for wanted in target:
            order.append(search.predict([wanted], wanted, [each for each in "abc" if each not in order]))
            search.loss(order[-1] != wanted)
        return "".join(order)

    assert l2s.Model(permute).fit(["abc", "cab", "bca"] * 4).predict(["cba"]) == ["cba"]


@pytest.mark.parametrize("history, learnable", [(0, False), (1, False), (2, True)])
def test_history_sees_the_same_learners_last_actions(history, learnable):
    @l2s.task(history=history)
    def run(search, target):
        output = []
        for label in target:
            output.append(search.predict([], label))
            search.predict([], 0, [0, 1], learner="between")
        return "".join(output)

    target = "aabb" * 4
    assert (l2s.Model(run, "exactimitation", 20).fit([target]).predict([target]) == [target]) == learnable


def test_stop_is_forced_at_the_limit():
    @l2s.task(max_steps=6, stop="end")
    def spell(search, word):
        letters = ""
        while (letter := search.predict([f"{word} {len(letters)}"], [*word[len(letters) :], "end"][0])) != "end":
            letters += letter
        search.loss(abs(len(letters) - len(word)) + sum(a != b for a, b in zip(letters, word, strict=False)))
        return letters

    assert l2s.Model(spell).fit(["ab", "cab", "a" * 9] * 5).predict(["cab", "a" * 9]) == ["cab", "aaaaa"]


def test_setup_reaches_prepare_and_the_function():
    def prepare(x, y, setup):
        return l2s.features.words([word if word in setup["known"] else "?" for word in x], y)

    @l2s.task(setup=lambda X, y: {"known": {word for x in X for word in x}}, prepare=prepare)
    def run(search, examples):
        return tagging(search, examples), len(search.setup["known"])

    assert l2s.Model(run).fit(*sentences(40)).predict([["a", "zebra"]]) == [(["DET", "NOUN"], 8)]


def test_metrics_and_defaults():
    def exact(gold, outputs):
        return {"exact": sum(a == b for a, b in zip(gold, outputs, strict=True))}

    task = l2s.task(prepare=l2s.features.words, metrics=exact, defaults={"algorithm": "dagger", "epochs": 3})(tagging)
    model = l2s.Model(task).fit(*sentences(40))
    assert (model.algorithm, len(model.history), l2s.Model(task, epochs=1).epochs) == (l2s.DAgger(), 3, 1)
    assert model.evaluate([["a", "cat"], ["a", "cat"]], [["DET", "NOUN"], ["X", "X"]]) == {
        "loss": 1,
        "exact": 1,
    }


def test_empty_sequences_and_strings():
    X, y = sentences(20)
    model = l2s.Model(tag).fit([[], *X, [""]], [[], *y, ["EMPTY"]])
    assert (model.predict([[], [""]]), model.predict([]), list(model.trace([], []))) == ([[], ["EMPTY"]], [], [])


@pytest.mark.parametrize("algorithm, markov", [("dagger", False), ("lols", True), (l2s.LOLS(steps=20), False)])
def test_70000_steps(algorithm, markov):
    words = random.Random(0).choices("ab", k=70_000)
    tags = [word.upper() for word in words]
    task = l2s.task(prepare=l2s.features.Templates("word"), markov=markov, history=0)(tagging)
    assert l2s.Model(task, algorithm, 1).fit([words], [tags]).predict([words]) == [tags]


def test_partial_fit_streams_and_alternates_with_predict():
    model, (X, y) = l2s.Model(tag), sentences(60)
    for words, tags in zip(X, y, strict=True):
        assert len(model.partial_fit(iter([words]), iter([tags])).predict([words])[0]) == len(words)
    assert model.predict(X) == y
    assert model.partial_fit([["wow"]] * 200, [["INTJ"]] * 200).predict([["wow"]]) == [["INTJ"]]


def test_fit_starts_from_scratch():
    model = l2s.Model(tag).fit([["a", "b"]], [["X", "Y"]]).fit(*sentences(20))
    assert model.trace(["a"], ["DET"]) == l2s.Model(tag).fit(*sentences(20)).trace(["a"], ["DET"])


def test_a_task_may_call_another_model():
    inner = l2s.Model(tag).fit(*sentences(30))

    @l2s.task
    def count(search, words):
        nouns = lambda: [str(inner.predict([words])[0].count("NOUN"))]  # noqa: E731
        return search.predict(nouns, len(words) // 2)

    X, _ = sentences(30, seed=3)
    assert l2s.Model(count, "dagger").fit(X).predict(X) == [len(words) // 2 for words in X]


def test_the_annotations_of_prepare_are_not_evaluated():
    def prepare(x: Undefined, y, setup):  # noqa: F821
        return l2s.features.words(x, y)

    task = l2s.task(l2s.tasks.pos.function, prepare=prepare, setup=lambda X, y: None)
    assert l2s.Model(task).fit([["a", "b"]] * 5, [["A", "B"]] * 5).predict([["a", "b"]]) == [["A", "B"]]
