"""The public graph, and the examples that are written on it, against a driver that runs every path from the start."""

import math
import random
from dataclasses import replace

import pytest
from beam_search import beam_search
from discrepancy_search import paths
from generated import Scores, play, shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from lols import LOLS, costs
from test_rollouts import trained
from toys import sentences, tag

import l2s
from l2s.graph import learned, reference

X, Y = sentences(30)


def first(call):
    return call.allowed[0]


def every_path(shape, item, prefix=()):
    run = play(shape, item, prefix, first)
    if len(run.calls) == len(prefix):
        return [run]
    return [each for action in run.calls[len(prefix)].allowed for each in every_path(shape, item, (*prefix, action))]


def knows_every_action(shape, model):
    return all(actions is None or len(actions) == shape.actions for actions, _ in Scores(model).heads.values())


@settings(max_examples=150)
@given(shapes, st.randoms(use_true_random=False))
def test_any_order_of_calls(shape, rng):
    model = trained(shape)
    for item in shape.items() if knows_every_action(shape, model) else ():
        graph, scores = model.graph(item), Scores(model)
        assert (graph.root is None) == (item[1] == 0)
        known = [((), graph.root)] if graph.root else []
        for _ in range(12 if known else 0):
            prefix, node = rng.choice(known)
            call = play(shape, item, prefix, first).calls[len(prefix)]
            action, question = rng.choice(call.allowed), rng.randrange(6)
            assert (node.step, sorted(node.actions)) == (len(prefix), call.allowed)
            if question == 0:
                assert node.oracle == [call.oracle]
            elif question == 1:
                assert node.scores() == pytest.approx(scores(call), abs=1e-4)
            elif question == 2:
                path = graph.run(rng.choice([learned, reference]), dict(enumerate([*prefix, action])))
                plain = play(shape, item, path.actions, first)
                assert path.output == path.actions == plain.taken and path.nodes[node.step] == node
                pairs = zip(path.nodes, path.actions, strict=True)
                assert sum(each.loss(taken) for each, taken in pairs) == pytest.approx(plain.total)
                assert path.loss == pytest.approx(plain.total)
            elif (child := node.child(action)) is None:
                assert len(play(shape, item, [*prefix, action], first).calls) == len(prefix) + 1
            else:
                known.append(((*prefix, action), child))


@settings(max_examples=60)
@given(shapes)
def test_python_policies_act_as_the_built_in_ones(shape):
    model = trained(shape)
    for item in shape.items():
        assert model.graph(item).run(learned).output == model.predict([item])[0]
        for policy in (learned, reference):
            slow, fast = model.graph(item).run(lambda node, p=policy: p(node)), model.graph(item).run(policy)
            assert (slow.actions, slow.loss) == (fast.actions, fast.loss)


@settings(max_examples=40)
@given(shapes, st.booleans())
def test_the_example_searches_equal_brute_force(shape, merges):
    model, item = trained(shape := replace(shape, promise=shape.promise if merges else "none")), (0, 3)
    if not knows_every_action(shape, model):
        return
    scores, runs = Scores(model), every_path(shape, item)

    def log_probability(run):
        steps = [(scores(call), action) for call, action in zip(run.calls, run.taken, strict=True)]
        return sum(each[action] - math.log(sum(map(math.exp, each.values()))) for each, action in steps)

    def discrepancies(run):
        return sum(scores.best(call) != action for call, action in zip(run.calls, run.taken, strict=True))

    assert beam_search(model.graph(item), 64)[1] == pytest.approx(max(map(log_probability, runs)), abs=1e-3)
    assert beam_search(model.graph(item), 1)[0].output == model.predict([item])[0]
    for limit in range(3):
        found = sorted(path.actions for path in paths(model.graph(item), limit))
        assert found == sorted(run.taken for run in runs if discrepancies(run) <= limit)


@settings(max_examples=40)
@given(shapes, st.sampled_from([learned, reference]))
def test_the_example_lols_finds_the_bundled_costs(shape, policy):
    model, item = trained(shape), (1, 5)
    path = (graph := model.graph(item)).run(learned)
    for node, step in zip(path.nodes, model.trace(item, rollout=policy.__name__), strict=True):
        found = costs(graph, path, node, policy)
        assert {action: cost - min(found.values()) for action, cost in found.items()} == pytest.approx(step.costs)


def test_the_example_lols_learns_as_the_bundled_one():
    ours, bundled = (l2s.Model(tag, each, 3).fit(X, Y) for each in (LOLS(beta=1), l2s.LOLS(rollout="reference")))
    assert ours.history[0]["loss"] == pytest.approx(bundled.history[0]["loss"], rel=0.1)
    assert ours.predict(X) == bundled.predict(X)


def test_scores_follow_an_update_and_the_model_learns_it():
    model = l2s.Model(tag).fit(X, Y)
    graph = model.graph(X[0])
    before = graph.run(learned)
    node, other = graph.root, next(action for action in graph.root.actions if action != before.actions[0])
    for _ in range(30):
        node.learn({action: action != other for action in node.actions})
    assert learned(node) == graph.run(learned).actions[0] == model.predict(X[:1])[0][0] == other
    assert node.scores() == model.graph(X[0]).root.scores()


def test_an_action_with_no_cost_plays_no_part():
    seen = []

    class Pair(l2s.Algorithm):
        def train(self, graph, epoch):
            one, other, *rest = graph.root.actions
            graph.root.learn({other: 1, one: 0})
            seen.append([graph.root.scores()[action] for action in (one, other, *rest)])

    l2s.Model(tag, Pair(), 1).fit(X, Y)
    assert seen[0][0] > 0 > seen[0][1] and set(seen[0][2:]) == {0}


def test_a_bundled_algorithm_may_walk_a_graph_again():
    losses = []

    class Twice(l2s.Algorithm):
        def train(self, graph, epoch):
            losses.extend(l2s.DAgger(beta=0).train(graph, epoch).total for _ in range(4))

    l2s.Model(tag, Twice(), 1).fit(X, Y)
    assert losses[0] > 0 == losses[3]


def test_labels_are_not_read_until_they_are_asked_for():
    @l2s.task(prepare=lambda x, y: (x, y))
    def lazy(search, item):
        words, tags = item
        taken = [search.predict([word], lambda i=i: tags[i]) for i, word in enumerate(words)]
        search.loss(lambda: sum(a != b for a, b in zip(taken, tags, strict=True)))
        return taken

    model = l2s.Model(lazy).fit(X, Y)
    graph = model.graph(X[0])
    assert graph.root.child(Y[0][0]).step == 1 and graph.run(learned).output == model.predict(X[:1])[0]
    labelled = model.graph(X[0], Y[0])
    assert labelled.run(learned).nodes[-1].loss(next(each for each in model.actions() if each != Y[0][-1])) >= 1


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda graph: graph.root.child("?"), "'\\?' is not allowed at step 0"),
        (lambda graph: graph.root.learn({"?": 1}), "not allowed"),
        (lambda graph: graph.root.learn([0, 1]), "must map actions"),
        (lambda graph: graph.root.learn(dict.fromkeys(graph.root.actions, math.nan)), "finite"),
        (lambda graph: graph.run(lambda node: None), "None cannot be an action"),
        (lambda graph: graph.run(learned, {1: "?"}), "not allowed at step 1"),
        (lambda graph: graph.run(learned, {99: "NOUN"}), "names step 99"),
        (lambda graph: graph.run("learned"), "takes a function"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(l2s.L2SError, match=message):
        call(l2s.Model(tag, epochs=1).fit(X, Y).graph(X[0], Y[0]))


def test_candidates_may_be_a_function_that_is_seldom_called():
    calls = []

    def model(wrap):
        @l2s.task
        def pick(search, rights):
            for step, right in enumerate(rights):
                make = lambda step=step: calls.append(1) or [[f"{step} {each}"] for each in range(3)]  # noqa: E731
                search.loss(search.choose(wrap(make), right) != right)

        calls.clear()
        items = [random.Random(seed % 2).choices(range(3), k=6) for seed in range(40)]
        return l2s.Model(pick, l2s.LOLS(megabytes=0)).fit(items).nbest(items[0], 3), len(calls)

    (lazy, few), (eager, many) = model(lambda make: make), model(lambda make: make())
    assert lazy == eager and few < 0.7 * many
