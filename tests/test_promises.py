"""Promises that are false on only a few items, long after the audited ones."""

import random
from collections import Counter
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array

import l2s
from l2s.errors import BrokenPromise

ACTIONS = ("p", "q", "r", "s")
SHARED = {}


def reused(word):
    SHARED["w"] = word
    return SHARED


def dense(word):
    return np.array([ord(word[0]), 1.0])


FORMS = {
    "list": lambda word: [word],
    "dict": lambda word: {"w": word, "n": 2.5},
    "a dict that is filled anew": reused,
    "mixed": lambda word: [l2s.Example(["bias"]), word],
    "array": dense,
    "sparse": lambda word: csr_array(dense(word)[None]),
    "function": lambda word: lambda: [word],
}


def items(count, lying, seed=0):
    rng = random.Random(seed)
    return [(rng.choices("abc", k=12), rng.choices(ACTIONS, k=12), lying) for _ in range(count)]


def peeking(form):
    @l2s.task(markov=True, actions=ACTIONS)
    def run(search, item):
        words, gold, lying = item
        taken = []
        for word, right in zip(words, gold, strict=True):
            taken.append(search.predict(form(taken[-3] if lying and len(taken) > 2 else word), right))
            search.loss(taken[-1] != right)
        return taken

    return run


@pytest.mark.parametrize("algorithm", ["crf", "lols", "structuredsvm", "maxviolation"])
@pytest.mark.parametrize("form", FORMS)
def test_features_that_look_too_far_back(form, algorithm):
    model = l2s.Model(peeking(FORMS[form]), algorithm).partial_fit(items(12, lying=False))
    with pytest.raises(BrokenPromise, match="the features changed"):
        model.partial_fit(items(1, lying=True))


@pytest.mark.parametrize("search", [lambda m, x: m.predict([x], beam="exact"), lambda m, x: m.marginals(x)])
def test_a_search_notices_too(search):
    model = l2s.Model(peeking(FORMS["list"]), "dagger").fit(items(12, lying=False))
    model.predict(items(9, lying=False), beam=2)
    with pytest.raises(BrokenPromise):
        search(model, *items(1, lying=True))


@l2s.task(markov=True, actions=ACTIONS)
def quitting(search, item):
    words, gold, lying = item
    taken = []
    for word, right in zip(words, gold, strict=True):
        if lying and taken.count("p") == 2:
            break
        taken.append(search.predict([word], right))
    return taken


@pytest.mark.parametrize(
    "algorithm", [l2s.MaxViolation(2), l2s.MaxViolation(4), l2s.LaSO(3), l2s.EarlyUpdate(6), "crf"]
)
def test_an_ending_that_looks_too_far_back_is_an_error_and_no_crash(algorithm):
    model, outcomes = l2s.Model(quitting, algorithm, epochs=1).fit(items(20, lying=False)), Counter()
    for item in items(200, lying=True, seed=1):
        for call in (model.partial_fit, model.predict):
            try:
                call([item])
            except BrokenPromise:
                outcomes["refused"] += 1
    assert outcomes["refused"] > 100


def test_a_beam_leaves_the_threads_state_as_it_was():
    state = {"mode": "on"}

    @l2s.task(markov=True, actions=ACTIONS)
    def switching(search, item):
        before, state["mode"] = state["mode"], "off"
        try:
            return [search.predict([word, state["mode"]], right) for word, right in zip(*item[:2], strict=True)]
        finally:
            state["mode"] = before

    model = l2s.Model(switching, beam=4, epochs=1).fit(items(10, lying=False))
    model.predict(items(10, lying=False))
    assert state == {"mode": "on"}


def neighbourly(search, item):
    words, gold, lying = item
    taken = [""]
    for word, right in zip(words, gold, strict=True):
        taken.append(search.predict(l2s.Example([word, taken[-1] * lying]), right))
        search.loss(taken[-1] != right)
    return taken


@pytest.mark.parametrize("algorithm", ["crf", "lols", "structuredsvm", "beamsoftmax"])
def test_an_order_that_is_too_low(algorithm):
    model = l2s.Model(l2s.task(neighbourly, history=2, markov_order=0), algorithm).fit(items(12, lying=False))
    model.predict(items(9, lying=False), beam=2)
    [item] = items(1, lying=True)
    for call in (model.partial_fit, partial(model.predict, beam=4), partial(model.predict, beam="exact")):
        with pytest.raises(BrokenPromise, match=r"the features changed.*markov_order=0"):
            call([item])
    with pytest.raises(BrokenPromise):
        model.marginals(item)


def sharing(search, item):
    for state in search.loop({"taken": []}):  # a copy shares the list
        if len(taken := state["taken"]) >= len(item[0]):
            return taken
        taken.append(search.predict([item[0][len(taken)]], item[1][len(taken)]))


def forgetting(search, item):
    last = ""
    for taken in search.loop([]):
        if len(taken) == len(item[0]):
            return taken
        taken.append(last := search.predict([item[0][len(taken)], last], item[1][len(taken)]))


@pytest.mark.parametrize("function", [sharing, forgetting])
def test_a_state_that_does_not_hold_all_of_the_past(function):
    with pytest.raises(BrokenPromise, match=r"search\.loop"):
        l2s.Model(l2s.task(function, actions=ACTIONS), "dagger").fit(items(3, lying=False))
    assert l2s.check(l2s.task(function, actions=ACTIONS), items(3, lying=False)).promises_hold is False


def test_a_state_must_have_a_copy():
    with pytest.raises(l2s.TaskError, match="`copy` method"):
        l2s.Model(l2s.task(lambda search, item: search.loop(()))).fit([0])
