import itertools
import random

import pytest
from toys import sentences, tag, tagging

import l2s
from l2s.algorithms import ALGORITHMS, as_algorithm
from l2s.algorithms.families.lattices import LatticeTraining

COMBINATIONS = [l2s.LOLS(*pair) for pair in itertools.product(["reference", "learned", "mix"], repeat=2)]


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, *COMBINATIONS, l2s.LOLS(horizon=1), l2s.LOLS(steps=2)], ids=str)
@pytest.mark.parametrize("markov", [True, False])
def test_every_algorithm_learns_to_tag(algorithm, markov):
    markov |= isinstance(as_algorithm(algorithm), LatticeTraining | l2s.Cascade)
    task = l2s.task(prepare=l2s.features.words, markov=markov)(tagging)
    X, y = sentences(30, seed=1)
    assert l2s.Model(task, algorithm).fit(*sentences(80)).predict(X) == y


def test_the_default_obeys_the_loss_and_imitation_the_oracle():
    @l2s.task(actions=["told", "better"])
    def run(search, item):
        action = search.predict(["x"], oracle="told")
        search.loss(action == "told")
        return action

    assert l2s.Model(run).fit([0] * 5).predict([0]) == ["better"]
    assert l2s.Model(run, "dagger").fit([0] * 5).predict([0]) == ["told"]


def test_lols_learns_from_a_final_loss_with_no_oracle():
    @l2s.task(actions=[0, 1, 2])
    def run(search, target):
        guess = [search.predict([f"digit={digit}"]) for digit in target]
        search.loss(lambda: sum(a != b for a, b in zip(guess, target, strict=True)))
        return guess

    rng = random.Random(0)
    X = [[rng.randrange(3) for _ in range(5)] for _ in range(40)]
    assert l2s.Model(run).fit(X).predict(X) == X


def rollin_actions(algorithm, epochs):
    """Each epoch's roll-in on one long item: the share of steps on which it obeyed the oracle."""

    @l2s.task(actions=["better", "told"], markov=True, history=0)
    def run(search, length):
        for _ in range(length):
            search.loss(search.predict(["x"], oracle="told") == "told")

    return [record["loss"] / 4000 for record in l2s.Model(run, algorithm, epochs).fit([4000]).history]


def test_searn_mixes_in_each_epochs_policy():
    assert rollin_actions(l2s.Searn(beta=0.3), 4) == pytest.approx([1, 0.7, 0.49, 0.343], abs=0.03)


def test_rollins():
    assert rollin_actions(l2s.LOLS(rollin="reference"), 2) == [1, 1]
    assert rollin_actions(l2s.LOLS(rollin="learned"), 2) == [0, 0]
    assert rollin_actions(l2s.LOLS(rollin="mix", beta=0.25), 2) == pytest.approx([0.25, 0.25], abs=0.03)
    assert rollin_actions(l2s.DAgger(beta=0.4), 1) == pytest.approx([0.4], abs=0.03)
    assert rollin_actions("exact_imitation", 1) == [1]


def test_dev_keeps_the_best_epoch():
    X, y = sentences(30)
    noisy = [
        [random.Random(str(words)).choice(["DET", label]) for label in tags] for words, tags in zip(X, y, strict=True)
    ]
    dev = sentences(50, seed=2)
    model = l2s.Model(tag, "dagger", epochs=8).fit(X, noisy, dev=dev)
    losses = [record["dev"]["loss"] for record in model.history]
    assert model.evaluate(*dev)["loss"] == min(losses) < losses[-1]


def test_active_rollouts_learn_as_much_from_far_fewer_runs():
    runs, counts = [], []
    task = l2s.task(lambda *both: runs.append(1) or tagging(*both), prepare=l2s.features.words)
    X, y = sentences(30, seed=1)
    for active in (None, 1):
        runs.clear()
        assert l2s.Model(task, l2s.LOLS(active=active)).fit(*sentences(300)).predict(X) == y
        counts.append(len(runs))
    assert counts[1] < counts[0] / 3


def test_active_rollouts_still_find_the_least_expected_cost():
    @l2s.task(actions=["quiet", "ring"], history=0)
    def alarm(search, fire):
        action = search.predict(["same"])
        search.loss(40 * fire if action == "quiet" else not fire)
        return action

    assert l2s.Model(alarm, l2s.LOLS(active=1)).fit(([True] + [False] * 9) * 100).predict([False]) == ["ring"]


def test_history_records_each_epoch():
    history = l2s.Model(tag, epochs=3).fit(*sentences(30), dev=sentences(5, seed=1)).history
    assert [record["epoch"] for record in history] == [1, 2, 3]
    assert history[0]["loss"] > history[2]["loss"] == history[2]["dev"]["loss"] == 0
    assert 0 < history[0]["seconds"] < history[2]["seconds"]


@pytest.mark.parametrize("sign", [1, -1])
def test_dev_chooses_by_a_metric_where_there_is_no_loss(sign):
    def metric(gold, outputs):
        return sign * l2s.metrics.tag_scores(gold, outputs)["accuracy"]

    @l2s.task(prepare=l2s.features.words, metrics={"score": metric})
    def silent(search, examples):
        return [search.predict(example, example.label) for example in examples]

    rng = random.Random(0)
    X = [[f"w{rng.randrange(60)}" for _ in range(8)] for _ in range(300)]
    y = [["ABC"[int(word[1:]) % 3] for word in words] for words in X]
    noisy = [[rng.choice("ABC") if rng.random() < 0.5 else tag for tag in tags] for tags in y[:200]]
    model = l2s.Model(silent, "dagger", epochs=8).fit(X[:200], noisy, dev=(X[200:], y[200:]))
    accuracies = [sign * epoch["dev"]["score"] for epoch in model.history]
    assert sign * model.evaluate(X[200:], y[200:])["score"] == max(accuracies) > accuracies[-1]
