"""Work is counted here, and never timed."""

from dataclasses import replace

import numpy as np
import pytest
from toys import sentences, tag, tagging

import l2s
from l2s.graph.policies import LEARNED
from l2s.graph.rollin import RollIn
from l2s.graph.rollouts import RollOuts


def counted(steps):
    def run(search, examples):
        return tagging(search, (steps.append(0) or each for each in examples))

    return replace(tag, function=run, markov_order=None)


def long_item(size):
    X, y = sentences(size)
    return [word for words in X for word in words][:size], [each for tags in y for each in tags][:size]


def test_a_beam_with_no_promise_skips_no_fork():
    model = l2s.Model(counted([]), "maxviolation", 1).fit(*sentences(5))
    words, _ = long_item(700)
    jumping = l2s.Model.restore(replace(model.task, function=looping([])), model.state(resumable=False))
    assert model.nbest(words, 3, beam=4) == jumping.nbest(words, 3, beam=4)


def looping(steps):
    def run(search, examples):
        for tags in search.loop([]):
            if len(tags) == len(examples):
                return tags
            steps.append(0)
            example = examples[len(tags)]
            tags.append(search.predict(example, example.label))
            search.loss(tags[-1] != example.label)

    return run


@pytest.mark.parametrize("algorithm", ["dagger", "maxviolation"])
def test_a_beam_takes_linear_work_on_a_task_that_hands_over_its_state(algorithm):
    steps = []
    model = l2s.Model(replace(counted([]), function=looping(steps)), algorithm, 1).fit(*sentences(5))
    for size in (500, 2000):
        steps.clear()
        model.nbest(long_item(size)[0], 4, beam=4)
        assert len(steps) < 20 * size


def test_its_rollouts_replay_no_prefix():
    work = []
    for make in (lambda steps: counted(steps).function), looping:
        task = replace(counted([]), function=make(steps := []))
        model = l2s.Model(task, "dagger", 1).fit(*sentences(20))
        graph = model.graph(*long_item(80))
        steps.clear()
        work.append((RollOuts(graph, RollIn(graph, LEARNED), dict.fromkeys(range(80), LEARNED)).costs(), len(steps)))
    assert work[0][0] == work[1][0] and work[1][1] < 0.55 * work[0][1]


def test_a_trace_with_no_promise_is_bounded(monkeypatch):
    monkeypatch.setattr(l2s.graph.budget, "TRACE_STEPS", 30_000)
    steps = []
    model = l2s.Model(counted(steps), "dagger").fit(*sentences(50))
    steps.clear()
    trace = model.trace(*long_item(1000))
    assert (
        len(trace) == 1000
        and len(steps) <= 31_000
        and [bool(step.costs) for step in trace] == [True] * 10 + [False] * 990
    )
    assert "VERB" in trace.html() and "VERB" in repr(trace)


def test_relations_looks_only_so_far():
    item, labels = (["ann", "oslo"], [(0, 1), (1, 2)]), (["Peop", "Loc"], [(0, 1, "Live_In")])
    model = l2s.Model(l2s.tasks.relations).fit([item] * 3, [labels] * 3)
    [(_, links)] = model.predict([(["ann", "oslo"] * 50, [(i, i + 1) for i in range(100)])])
    assert max(abs(head - tail) for head, tail, _ in links) == 31


def test_steps_of_a_long_item_are_never_mistaken_for_one_another():
    model = l2s.Model(tag, "crf", 1).fit(*sentences(20))
    loose = l2s.Model.restore(replace(tag, markov_order=1), model.state(resumable=False))
    words = long_item(100_000)[0]
    found, expected = ([list(step.values()) for step in each.marginals(words)] for each in (loose, model))
    assert np.allclose(found, expected)
