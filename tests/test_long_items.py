"""Work is counted here, and never timed."""

from dataclasses import replace

from toys import sentences, tag, tagging

import l2s


def counted(steps):
    def run(search, examples):
        return tagging(search, (steps.append(0) or each for each in examples))

    return replace(tag, function=run, markov=False)


def long_item(size):
    X, y = sentences(size)
    return [word for words in X for word in words][:size], [each for tags in y for each in tags][:size]


def test_a_beam_with_no_promise_takes_linear_work():
    steps, work = [], []
    model = l2s.Model(counted(steps), "maxviolation", 1).fit(*sentences(5))
    for size in (500, 2000):
        words, _ = long_item(size)
        steps.clear()
        [(_, score)], [(_, greedy)] = model.nbest(words, 1, beam=4), model.nbest(words, 1, beam=1)
        work.append(len(steps))
        assert score >= greedy
    assert work[0] < 450 * 500 and work[1] < 450 * 2000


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
