import random

import pytest
from toys import sentences, tag, tagging

import l2s

X, Y = sentences(20)


def checked(function, **options):
    return l2s.check(l2s.task(function, prepare=l2s.features.words, **options), X, Y)


def test_a_sound_task():
    report = l2s.check(tag, X, Y)
    assert (report.ok, report.promises_hold, report.reference_loss, report.better_deviations) == (True, True, 0, [])
    assert report.markov_would_hold is None
    assert "Reference reaches zero loss: yes" in str(report)


def test_a_task_that_could_promise_more():
    runs = []
    report = checked(lambda *both: runs.append(1) or tagging(*both))
    assert (report.promises_hold, report.markov_would_hold) == (None, True)
    assert report.markov_order == 0 and "markov_order=0 would hold" in str(report)
    # The roll-in, and at each step a run for each other action, and at most one for the same.
    assert 2 * sum(map(len, X)) / len(X) + 1 <= report.executions <= 3 * sum(map(len, X)) / len(X) + 1
    assert report.markov_executions < report.executions


@pytest.mark.parametrize("order", [0, 1, 2, 3])
@pytest.mark.parametrize("promise", [{}, {"markov_order": 3}])
def test_the_least_order_that_holds(order, promise):
    def run(search, examples):
        tags = []
        for ex in examples:
            tags.append(search.predict([ex, str(tags[len(tags) - order :][:1] * (len(tags) >= order))], ex.label))

    assert checked(run, **promise).markov_order == order


def final_loss(search, examples):
    search.loss([search.predict(ex, ex.label) for ex in examples] != [ex.label for ex in examples])


def test_a_promise_that_does_not_hold():
    assert checked(final_loss).markov_would_hold is False
    report = checked(final_loss, markov=True)
    assert (report.ok, report.deterministic, report.promises_hold) == (False, True, False)
    assert "breaks the promise of markov" in str(report)


def test_a_random_task():
    report = checked(lambda search, examples: [search.predict({"x": random.random()}, ex.label) for ex in examples])
    assert (report.ok, report.deterministic) == (False, False)
    assert "item 0, step" in str(report)


def test_a_poor_reference():
    def run(search, examples):
        for step, ex in enumerate(examples):
            search.loss(search.predict(ex, "VERB" if step == 1 else ex.label, ["DET", "NOUN", "VERB"]) != ex.label)

    report = checked(run)
    assert (report.reference_loss, report.better_deviations) == (1, [(item, 1, "NOUN", 1) for item in range(len(X))])


def test_no_loss():
    report = checked(lambda search, examples: [search.predict(ex, ex.label) for ex in examples])
    assert (report.ok, report.declares_loss, report.reference_loss) == (True, False, None)
