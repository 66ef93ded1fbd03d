"""Global trainers obey the task's loss and costs, and what they keep between epochs changes only the time."""

import random
from dataclasses import replace

import numpy as np
import pytest
from generated import shapes
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from toys import sentences, tag, tagging

import l2s
from l2s.algorithms import as_algorithm
from l2s.learners.linear import weights

BEAMS, LATTICES = (
    ["earlyupdate", "maxviolation", "laso", "beamsoftmax"],
    ["structuredperceptron", "structuredsvm", "crf"],
)
CASES = [(name, {"markov_order": 0}) for name in BEAMS + LATTICES] + [(name, {}) for name in BEAMS]


def one_decision(by_costs, **options):
    def run(search, costs):
        action = search.predict(["x"], costs=costs) if by_costs else search.predict(["x"], min(costs, key=costs.get))
        search.loss(costs[action])
        return action

    return l2s.task(run, **options)


@pytest.mark.parametrize("by_costs", [True, False])
@pytest.mark.parametrize("algorithm, promise", CASES)
def test_a_rare_but_dear_miss(algorithm, promise, by_costs):
    rng = random.Random(0)
    X = [{"ok": 50, "alarm": 0} if rng.random() < 0.1 else {"ok": 0, "alarm": 1} for _ in range(400)]
    assert l2s.Model(one_decision(by_costs, **promise), algorithm, 4).fit(X).predict(X[:1]) == ["alarm"]


@pytest.mark.parametrize("algorithm, promise", CASES)
def test_an_action_that_is_never_the_cheapest_but_is_best_on_average(algorithm, promise):
    X = [{"a": 0, "b": 1, "hedge": 0.3}, {"a": 1, "b": 0, "hedge": 0.3}] * 200
    assert l2s.Model(one_decision(True, **promise), algorithm, 4).fit(X).predict(X[:1]) == ["hedge"]


@pytest.mark.parametrize("algorithm, promise", CASES)
def test_the_loss_overrules_a_poor_oracle(algorithm, promise):
    @l2s.task(actions=range(4), **promise)
    def run(search, words):
        for word in words:
            search.loss(search.predict([str(word)], oracle=(word + word // 4) % 4) != word % 4)

    X = [random.Random(i).choices(range(8), k=3) for i in range(80)]
    assert l2s.Model(run, algorithm).fit(X).evaluate(X)["loss"] == 0


@pytest.mark.parametrize("algorithm", ["crf", "beamsoftmax"])
def test_the_unit_of_the_loss_does_not_matter(algorithm):
    def scaled(unit):
        def run(search, examples):
            for example in examples:
                search.loss(unit * (search.predict(example, example.label) != example.label))

        return l2s.Model(replace(tag, function=run), algorithm, 2).fit(*sentences(20)).marginals(["a", "can", "can"])

    assert scaled(1024) == scaled(1)


@settings(max_examples=40)
@given(shapes, st.sampled_from(["lols", "aggrevate", "searn", "laso", "beamsoftmax", "crf"]))
def test_the_cache_changes_nothing(shape, name):
    assume(name != "crf" or shape.promise != "none")
    items, states = [(item, 5) for item in range(14)], []
    for megabytes in (0, 0.01, 100):
        try:
            model = l2s.Model(shape.task(), replace(as_algorithm(name), megabytes=megabytes), 3).fit(items)
        except l2s.TaskError as error:
            assume("nothing to learn" not in str(error))
            raise
        states.append(model.nbest((1, 5), 3, beam=3))
    assert states[0] == states[1] == states[2]


@pytest.mark.parametrize("algorithm, most", [("lols", 1.2), ("crf", 0.2), ("beamsoftmax", 0.6)])
def test_later_epochs_run_the_function_hardly_at_all(algorithm, most):
    runs, (X, y) = [], sentences(300)
    task = replace(tag, function=lambda *both: runs.append(0) or tagging(*both))
    counts = []
    for epochs in (2, 6):
        runs.clear()
        l2s.Model(task, algorithm, epochs).fit(X, y)
        counts.append(len(runs))
    assert counts[1] - counts[0] < most * 4 * len(X)


@pytest.mark.parametrize("algorithm", ["lols", "beamsoftmax"])
def test_a_lower_order_gives_the_same_model(algorithm):
    tasks = tag, replace(tag, markov_order=None, markov=True)
    found = [l2s.Model(task, algorithm, 2).fit(*sentences(30)).nbest(["a", "can", "can"], 9) for task in tasks]
    assert found[0] == found[1]


def test_a_beam_does_not_branch_at_a_greedy_decision():
    def run(search, examples):
        return [
            (search.predict(ex, ex.label), search.predict(ex, ex.label and len(ex.label), learner="size", greedy=True))
            for ex in examples
        ]

    model = l2s.Model(replace(tag, function=run), beam=4).fit(*sentences(30))
    outputs = [output for output, _ in model.nbest(["the", "cat"], 20)]
    assert outputs[0] == [("DET", 3), ("NOUN", 4)] and len(outputs) == 9
    with pytest.raises(l2s.TaskError, match="greedy"):
        model.marginals(["the"])


def test_every_kernel_variant_sums_paths_alike():
    X, y = sentences(20)
    y, found = [[f"{each}{i % 4}" for each in tags] for i, tags in enumerate(y)], []
    for variant in weights.variants():
        weights.use_variant(variant)
        lattice = l2s.Model(tag, "crf", 2).fit(X, y).graph(X[0]).lattice()
        found.append(lattice.marginals(lattice.scores(normalised=True))[1])
    assert all(np.array_equal(found[0], each) for each in found)
