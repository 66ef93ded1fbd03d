from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from toys import sentences, tag

import l2s
from l2s.graph import Graph
from l2s.graph.policies import Sampled
from l2s.graph.rollin import RollIn

X, y = sentences(150)


def unadvised(search, examples, scale, at_end):
    tags = []
    for ex in examples:
        tags.append(search.predict(ex))
        search.loss(not at_end and scale * (tags[-1] != ex.label))
    search.loss(at_end and scale * sum(each != ex.label for each, ex in zip(tags, examples, strict=True)))
    return tags


@pytest.mark.parametrize("algorithm", ["reinforce", "mixer", "actorcritic"])
@pytest.mark.parametrize("scale, at_end", [(1, False), (1e-6, True), (1e6, True)])
def test_the_loss_alone_is_enough(algorithm, scale, at_end):
    function = partial(unadvised, scale=scale, at_end=at_end)
    task = replace(tag, function=function, markov_order=None, actions=["DET", "NOUN", "VERB"])
    algorithm = l2s.Mixer(warmup=0) if algorithm == "mixer" else algorithm
    assert l2s.metrics.tag_scores(y, l2s.Model(task, algorithm).fit(X, y).predict(X))["accuracy"] > 0.98


@pytest.mark.parametrize("algorithm", ["reinforce", "actorcritic"])
def test_the_least_expected_loss_wins_and_choose_works(algorithm):
    @l2s.task
    def ring(search, alarm):
        rings = search.choose([["quiet"], ["ring"]])
        search.loss(20 * alarm if not rings else 1 - alarm)
        return rings

    assert l2s.Model(ring, algorithm).fit([1, 0, 0, 0, 0] * 100).predict([0]) == [1]


def test_mixer_moves_from_a_poor_reference_to_the_loss():
    def run(search, examples):
        tags = [search.predict(ex, oracle="DET", allowed=("DET", "NOUN", "VERB")) for ex in examples]
        search.loss(sum(each != ex.label for each, ex in zip(tags, examples, strict=True)))
        return tags

    task, mixer = replace(tag, function=run, markov_order=None), l2s.Mixer(warmup=1, pace=3, temperature=3)
    early, late = (l2s.Model(task, mixer, epochs).fit(X, y).predict(X) for epochs in (1, 14))
    assert {each for tags in early for each in tags} == {"DET"}
    assert l2s.metrics.tag_scores(y, late)["accuracy"] > 0.9


def test_draws_follow_the_softmax():
    model = l2s.Model(tag, "dagger", 1).fit(X[:3], y[:3])
    graph = Graph(model._ready().program, l2s.features.words(["can"]))
    counts = Counter(RollIn(graph, Sampled(seed, 2.0)).options[0] for seed in range(4000))
    odds = np.exp(np.array(list(model.trace(["can"])[0].scores.values())) / 2)
    assert [counts[option] / 4000 for option in range(3)] == pytest.approx(odds / odds.sum(), abs=0.025)


@pytest.mark.parametrize("algorithm", ["reinforce", "actorcritic"])
def test_training_resumes_exactly_and_needs_a_loss(algorithm, tmp_path):
    model = l2s.Model(tag, algorithm, 1).fit(X, y)
    model.save(tmp_path / "model", resumable=True)
    assert l2s.load(tmp_path / "model", tag).partial_fit(X, y).nbest(X[0], 2) == model.partial_fit(X, y).nbest(X[0], 2)
    with pytest.raises(l2s.TaskError, match="never calls"):
        l2s.Model(l2s.task(lambda search, x: search.predict(x, allowed=[0, 1])), algorithm).fit(X)


def test_once_runs_once_for_each_prefix_that_is_kept():
    calls = []

    @l2s.task(actions=[0, 1])
    def run(search, item):
        taken = ()
        for _ in range(3):
            seen = search.once(lambda taken=taken: calls.append((item, taken)) or taken)
            assert seen == taken and search.once(lambda: "second") == "second"
            taken += (search.predict([str(seen)], oracle=1),)
            search.loss(1 - taken[-1])
        return taken

    model = l2s.Model(run).fit(range(20))
    calls.clear()
    assert len(model.nbest("new", 8)) == 8 and sorted(calls) == sorted(set(calls)) and len(calls) == 7
