"""Beam search, exact search and marginals, against an enumeration of every path."""

import contextvars
import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from generated import Scores, play, shapes
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from toys import sentences, tag, tagging

import l2s
from l2s.graph import Graph
from l2s.graph.build_lattice import build_lattice

merging = shapes.filter(lambda shape: shape.promise != "none")
algorithms = st.sampled_from(["dagger", "maxviolation"])


def trained(shape, algorithm):
    """A model that knows every learner and action, and that is past its first, audited items."""
    try:
        model = l2s.Model(shape.task(), algorithm, epochs=2).fit(shape.items() + [(i, 7) for i in range(9, 14)])
    except l2s.TaskError as error:
        assume("nothing to learn" not in str(error))
        raise
    classifiers = Scores(model).heads
    assume(len(classifiers) == 1 + shape.two_learners + shape.chooses)
    assume(all(actions is None or len(actions) == shape.actions for actions, _ in classifiers.values()))
    model.predict([(0, 0)] * 8 * (shape.seed % 4 > 0), beam=2)
    return model


def every_path(shape, item, model):
    """{actions: score}."""
    scores, found = Scores(model), {}

    def extend(prefix, score):
        run = play(shape, item, prefix, lambda call: call.allowed[0])
        if len(run.taken) == len(prefix):
            found[tuple(prefix)] = score
            return
        by_action = scores(run.calls[len(prefix)])
        offset = 0 if model.algorithm.is_global else np.logaddexp.reduce(list(by_action.values()))
        for action, each in by_action.items():
            extend([*prefix, action], score + each - offset)

    extend([], 0)
    return found


def near(value):
    return pytest.approx(value, abs=1e-4)


@settings(max_examples=80)
@given(shapes, algorithms, st.integers(0, 4))
def test_searches_find_the_best_paths(shape, algorithm, length):
    model, item = trained(shape, algorithm), (1, length)
    paths = every_path(shape, item, model)
    ranked = sorted(paths.values(), reverse=True)
    for beam in [1000] + ["exact"] * (shape.promise != "none"):
        assert paths[tuple(model.predict([item], beam=beam)[0])] == near(ranked[0])
        best = model.nbest(item, 7, beam=beam)
        assert [score for _, score in best] == near(ranked[:7]) == [paths[tuple(output)] for output, _ in best]
        assert len({tuple(output) for output, _ in best}) == len(best)

    [greedy] = model.predict([item], beam=1)
    assert model.nbest(item, 1, beam=1) == [(greedy, near(paths[tuple(greedy)]))]
    for beam in (2, 3):
        assert paths[tuple(model.predict([item], beam=beam)[0])] >= paths[tuple(greedy)] - 1e-4


@settings(max_examples=60)
@given(merging, algorithms, st.integers(0, 6))
def test_an_audit_changes_no_result(shape, algorithm, length):
    model, item = trained(shape, algorithm), (1, length)
    for beam in (2, "exact"):
        decoder, program = model.algorithm.decoder(beam), model._ready().program
        audited, plain = (decoder.nbest(Graph(program, item, 0, audit), 9) for audit in (True, False))
        assert audited == plain


@settings(max_examples=30)
@given(shapes, algorithms)
def test_a_with_block_changes_no_result(shape, algorithm):
    free, held = (trained(replace(shape, in_block=each), algorithm) for each in (False, True))
    assert free.nbest((1, 12), 3, beam=3) == held.nbest((1, 12), 3, beam=3)


@settings(max_examples=20)
@given(merging, algorithms)
def test_a_beam_as_wide_as_the_lattice_is_exact_on_long_items(shape, algorithm):
    model, item = trained(replace(shape, early_exits=False), algorithm), (1, 14)
    assert model.nbest(item, 1, beam=4**4 * 3)[0][1] == near(model.nbest(item, 1, beam="exact")[0][1])
    assert model.nbest(item, 1, beam=3)[0][1] >= model.nbest(item, 1, beam=1)[0][1] - 1e-4


@settings(max_examples=40)
@given(merging, algorithms, st.integers(0, 4))
def test_marginals(shape, algorithm, length):
    model, item = trained(shape, algorithm), (1, length)
    paths = every_path(shape, item, model)
    total, expected = np.logaddexp.reduce(list(paths.values())), [{} for _ in max(paths, key=len)]
    for actions, score in paths.items():
        for step, action in zip(expected, actions, strict=False):
            step[action] = step.get(action, 0) + math.exp(score - total)
    assert model.marginals(item) == [near(step) for step in expected]


def improved(shape, item):
    """The path that takes the oracle's action, unless another is cheaper when the oracle finishes the job."""
    taken = []
    while len((run := play(shape, item, taken, lambda call: call.oracle)).taken) > len(taken):
        call = run.calls[len(taken)]
        costs = {a: round(play(shape, item, [*taken, a], lambda call: call.oracle).total, 6) for a in call.allowed}
        cheapest = [action for action in costs if costs[action] == min(costs.values())]
        assume(call.oracle in cheapest or len(cheapest) == 1)
        taken.append(call.oracle if call.oracle in cheapest else cheapest[0])
    return tuple(taken)


@settings(max_examples=25)
@given(merging, st.sampled_from([0, 1.5]))
def test_the_crf_objective_and_its_gradient(shape, margin):
    model, item = trained(shape, "crf"), (1, 4)
    lattice = build_lattice(Graph(model._ready().program, item), oracles=True)
    scores, objective = lattice.scores(), partial(l2s.CRF(margin).objective, lattice, stakes=1.0 - lattice.is_gold)
    loss, expected, wanted = objective(scores)
    paths = every_path(shape, item, model)
    assert margin or loss == near(np.logaddexp.reduce(list(paths.values())) - paths[improved(shape, item)])
    nudges = np.eye(len(scores)) * 1e-5
    slopes = [(objective(scores + each)[0] - objective(scores - each)[0]) / 2e-5 for each in nudges]
    assert lattice.contrast(expected, wanted, 1.0 - lattice.is_gold) == pytest.approx(slopes, abs=1e-6)


@settings(max_examples=25)
@given(merging)
def test_the_svm_objective(shape):
    model, item = trained(shape, "structuredsvm"), (1, 4)
    lattice = build_lattice(Graph(model._ready().program, item), losses=True)
    assume(lattice.losses.any())
    paths = every_path(shape, item, model)
    losses = {actions: round(play(shape, item, actions, None).total, 6) for actions in paths}
    good = max(score for actions, score in paths.items() if losses[actions] == min(losses.values()))
    rival = max(score + 2 * (losses[actions] - min(losses.values())) for actions, score in paths.items())
    assert l2s.StructuredSVM(margin=2).objective(lattice, lattice.scores(), ~lattice.is_gold)[0] == near(rival - good)


GLOBAL = ["earlyupdate", "maxviolation", "laso", "beamsoftmax", "structuredperceptron", "structuredsvm", "crf"]


@pytest.mark.parametrize("algorithm", GLOBAL)
def test_global_training_lets_a_later_word_decide_an_earlier_tag(algorithm, tmp_path):
    task = l2s.task(tagging, prepare=l2s.features.Templates("word"), markov=True)
    X, y = [["?", "?", "a"], ["?", "?", "b"]] * 10, [["A"] * 3, ["B"] * 3] * 10
    l2s.Model(task, algorithm).fit(X, y, dev=(X, y)).save(tmp_path / "model")
    model = l2s.load(tmp_path / "model", task)
    assert (model.predict(X), model.evaluate(X, y)["loss"]) == (y, 0)
    assert model.predict(X, beam=1) != y


@pytest.mark.parametrize("algorithm", GLOBAL)
def test_oracles_may_name_several_actions_or_none(algorithm):
    @l2s.task(markov=True, actions=["x", "y", "z"])
    def run(search, oracles):
        taken = [search.predict([str(step)], oracle) for step, oracle in enumerate(oracles)]
        search.loss(oracles[-1] is not None and taken[-1] not in oracles[-1])
        return taken[-1]

    X = [[None, ["x", "z"]], [None, {"y", "z"}]] * 10
    assert l2s.Model(run, algorithm).fit(X).predict([[None, None]]) == ["z"]


def test_kept_lattices_change_nothing():
    models = [l2s.Model(tag, l2s.CRF(megabytes=size), 3).fit(*sentences(30)) for size in (0, 0.03, 100)]
    assert len({str(model.marginals(["a", "can", "can"])) for model in models}) == 1


@pytest.mark.parametrize("markov, most", [(True, 4 * 4), (False, 4 * 600)])
def test_a_markov_beam_needs_few_runs_however_long_the_item(markov, most):
    runs = []
    task = l2s.task(lambda *both: runs.append(1) or tagging(*both), prepare=tag.prepare, history=2, markov=markov)
    model = l2s.Model(task, "dagger").fit(*sentences(50))
    words, tags = ([token for each in side for token in each][:600] for side in sentences(200, seed=5))
    runs.clear()
    found = model.predict([words], beam=4)[0]
    assert len(runs) <= most
    assert sum(a == b for a, b in zip(found, tags, strict=True)) > 500


def test_a_final_loss_does_not_keep_a_task_from_exact_decoding():
    @l2s.task(prepare=tag.prepare, markov=True)
    def run(search, examples):
        tags = [search.predict(ex, ex.label) for ex in examples]
        search.loss(tags != [ex.label for ex in examples])
        return tags

    assert l2s.Model(run, "crf").fit(*sentences(40)).evaluate(*sentences(9, seed=1)) == {"loss": 0}


@pytest.mark.parametrize("beam", [3, "exact"])
def test_a_broken_promise_is_caught_in_decoding(beam):
    @l2s.task(markov=True)
    def run(search, labels):
        taken = []
        for label in labels:
            taken.append(search.predict([label, *taken[:1]], label))

    with pytest.raises(l2s.TaskError, match=r"item 0, step \d: the features changed.*markov"):
        l2s.Model(run, "dagger").fit(["abab", "baba"]).predict(["abba"], beam=beam)


@pytest.mark.parametrize(
    "options, state, message",
    [({}, False, "states merge"), ({"markov": True, "history": 9}, False, "too large"), ({}, True, "too large")],
)
def test_a_lattice_too_large_is_refused_with_advice(options, state, message):
    def run(search, length):
        taken = ()
        for _ in range(length):
            taken += (search.predict([], 0, range(9), state=taken if state else None),)

    with pytest.raises(l2s.TaskError, match=f"item 0.*{message}.*beam=16"):
        l2s.Model(l2s.task(run, **options), "dagger").fit([2]).predict([12], beam="exact")


def test_a_search_cleans_up_after_itself_and_after_an_exception():
    opened = []

    @l2s.task(prepare=tag.prepare)
    def run(search, examples):
        opened.append(1)
        try:
            tags = tagging(search, examples[:2])
            if tags == ["VERB", "VERB"] and len(examples) == 9:
                raise KeyError(tags)
            return tags + tagging(search, examples[2:])
        except l2s.TaskError:
            return None
        finally:
            opened.pop()

    X, y = sentences(40)
    model = l2s.Model(run, "dagger").fit(X, y)
    with pytest.raises(KeyError):
        model.predict([["a"] * 9], beam=200)
    assert (model.predict(X, beam=5), opened) == (y, [])


def test_a_beam_runs_the_function_in_the_callers_context():
    limit = contextvars.ContextVar("limit")
    limit.set(2)
    task = l2s.task(lambda search, examples: tagging(search, examples[: limit.get()]), prepare=tag.prepare)
    assert l2s.Model(task).fit(*sentences(20)).predict([["a", "cat", "sees"]], beam=3) == [["DET", "NOUN"]]


def test_a_beam_alone_picks_a_trainer():
    assert l2s.Model(tag, beam=3).algorithm == l2s.BeamSoftmax(beam=3)
    assert l2s.Model(tag, beam="exact").algorithm == l2s.CRF()
    assert l2s.Model(tag, "laso", beam=5).algorithm == l2s.LaSO(beam=5)
    for beam in (0, "wide", 2.5, 10**9):
        with pytest.raises(l2s.L2SError, match="beam is"):
            l2s.Model(tag).fit(*sentences(3)).predict([], beam=beam)
