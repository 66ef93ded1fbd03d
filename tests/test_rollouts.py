"""The driver's costs against a plain loop of one run per step and action."""

import pytest
from generated import Scores, play, shapes
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from toys import sentences, tag, tagging

import l2s
from l2s.graph import Graph
from l2s.graph.policies import LEARNED, REFERENCE
from l2s.graph.rollin import RollIn
from l2s.graph.rollouts import RollOuts


def trained(shape):
    try:
        return l2s.Model(shape.task(), epochs=2).fit(shape.items())
    except l2s.TaskError as error:
        assume("nothing to learn" not in str(error))
        raise


def plain_costs(shape, item, rollin, rollout_at):
    """For each step of the roll-in, each action's final loss less the least."""
    path = play(shape, item, [], rollin)
    for step, call in enumerate(path.calls):
        losses = {a: play(shape, item, [*path.taken[:step], a], rollout_at(step)).total for a in call.allowed}
        yield {action: loss - min(losses.values()) for action, loss in losses.items()}


def reference(call):
    return call.oracle


@settings(max_examples=120)
@given(shapes, st.sampled_from(["reference", "learned"]))
def test_trace_equals_the_plain_loop(shape, rollout):
    model = trained(shape)
    scores = Scores(model)
    known = {a for actions, _ in scores.heads.values() for a in actions or ()}
    assume(all(actions is None or set(actions) == known for actions, _ in scores.heads.values()))
    for item in shape.items():
        policy = reference if rollout == "reference" else scores.best
        steps, path = model.trace(item, rollout=rollout), play(shape, item, [], scores.best)
        assert [step.action for step in steps] == path.taken == model.predict([item])[0]
        assert [step.scores for step in steps] == [pytest.approx(scores(call)) for call in path.calls]
        expected = plain_costs(shape, item, scores.best, lambda step, policy=policy: policy)
        assert [step.costs for step in steps] == [pytest.approx(costs, abs=1e-9) for costs in expected]


@settings(max_examples=150)
@given(shapes, st.booleans(), st.none() | st.integers(0, 3), st.randoms(use_true_random=False))
def test_training_costs_equal_the_plain_loop(shape, learned_rollin, horizon, rng):
    """Unaudited graphs, which take every short cut; a mix of policies, a horizon, and some steps left out."""
    model = trained(shape)
    scores, item = Scores(model), shape.items()[1]
    item = item if shape.promise == "none" else (item[0], 20)
    assume(all(actions is None or len(actions) == shape.actions for actions, _ in scores.heads.values()))
    assume(len(scores.heads) == 1 + shape.two_learners + shape.chooses)
    graph = Graph(model._ready().program, item)
    path = RollIn(graph, LEARNED if learned_rollin else REFERENCE)
    policies = {step: rng.choice([REFERENCE, LEARNED]) for step in range(len(path.nodes)) if rng.random() < 0.8}

    def rollout_at(step):
        handover = 0 if policies.get(step) is REFERENCE else 99 if horizon is None else step + 1 + horizon
        return lambda call: scores.best(call) if len(call.taken) < handover else call.oracle

    expected = list(plain_costs(shape, item, scores.best if learned_rollin else reference, rollout_at))
    for step, costs in RollOuts(graph, path, policies, horizon).costs().items():
        found = {path.nodes[step].action(option): cost - min(costs) for option, cost in enumerate(costs)}
        assert found == pytest.approx(expected[step], abs=1e-9)


@pytest.mark.parametrize("policy", [REFERENCE, LEARNED])
def test_merged_executions_do_not_grow_with_length(policy):
    X, y = sentences(200)
    model, counts = l2s.Model(tag).fit(X, y), []
    for count in (10, 200):
        words, tags = ([token for each in side[:count] for token in each] for side in (X, y))
        graph = Graph(model._ready().program, l2s.features.words(words, tags))
        RollOuts(graph, RollIn(graph, LEARNED), dict.fromkeys(range(len(words)), policy))
        counts.append(graph.executions)
    assert counts[1] <= 2 * counts[0] < 60


def test_replayed_prefixes_and_reference_rollouts_leave_lazy_features_uncalled():
    calls = []

    @l2s.task
    def run(search, labels):
        for label in labels:
            search.loss(search.predict(lambda label=label: calls.append(1) or [label], label) != label)

    model = l2s.Model(run).fit([list("abc")])
    graph = Graph(model._ready().program, list("abcabc"))
    calls.clear()
    RollOuts(graph, RollIn(graph, LEARNED), dict.fromkeys(range(6), REFERENCE))
    assert len(calls) == 6


def test_costs_replace_reference_rollouts_only():
    @l2s.task
    def run(search, item):
        search.loss(search.predict(["x"], costs={"a": 7, "b": 2, "c": 2}) == "c")

    model = l2s.Model(run, "aggrevate").fit([0])
    assert model.trace(0)[0].costs == {"a": 5, "b": 0, "c": 0}
    assert model.trace(0, rollout="learned")[0].costs == {"a": 0, "b": 0, "c": 1}


@pytest.mark.parametrize("steps, expected", [(None, 400), (7, 7)])
def test_steps_are_sampled_only_if_that_is_asked_for(steps, expected):
    runs = []

    @l2s.task(prepare=l2s.features.words)
    def run(search, examples):
        runs.append(1)
        return tagging(search, examples)

    l2s.Model(run, l2s.LOLS(rollout="learned", steps=steps), 1).fit([["a", "b"] * 200], [["A", "B"] * 200])
    assert expected <= len(runs) <= expected + 10


def test_many_actions_roll_out_a_shortlist_and_still_obey_the_loss():
    runs = []

    @l2s.task(history=0)
    def label(search, item):
        runs.append(0)
        guess = search.predict([f"is {item}"], oracle=item)
        search.loss(guess != item)
        return guess

    items, counts = list(range(200)), []
    for algorithm in (l2s.LOLS(actions=6), l2s.LOLS(megabytes=0)):
        runs.clear()
        assert l2s.Model(label, algorithm, 2).fit(items).predict(items) == items
        counts.append(len(runs))
    assert counts[0] < 2 * 200 * 9 and counts[1] > 2 * 200 * 200

    model = l2s.Model(label, "dagger", 1).fit(items)
    [node] = RollIn(Graph(model._ready().program, 7), LEARNED).nodes
    scores = node.option_scores()
    assert node.leaders(5) == [*sorted(range(200), key=lambda option: -scores[option])[:5], 7]
