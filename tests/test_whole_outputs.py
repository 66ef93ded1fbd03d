"""Searches over whole outputs, against an enumeration of every path."""

import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from generated import Scores, play, shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from test_decoding import every_path, trained
from toys import sentences, tag, tagging

import l2s
from l2s.algorithms.decomposed import neighbours
from l2s.decoding.selection import Candidates, LocalSearch
from l2s.graph import Outputs, SparseLattice, learned

merging = shapes.filter(lambda shape: shape.promise != "none")
ALGORITHMS = [l2s.HCSearch(), l2s.HCSearch("flip", width=2), l2s.Reranking(), l2s.Reranking(4, diversity=1)]
ALGORITHMS += [l2s.Cascade(), l2s.Decomposed()]


def judged(shape, item, model, actions):
    """A path's score and loss, by the plain driver."""
    run, scores = play(shape, item, actions, None), Scores(model)
    return sum(scores(call)[action] for call, action in zip(run.calls, actions, strict=True)), run.total


def listed(outputs):
    return [tuple(outputs.output(each)) for each in range(len(outputs))]


@settings(max_examples=60)
@given(shapes, st.integers(0, 4), st.booleans(), st.sampled_from([None, 1, 3]), st.integers(0, 3))
def test_the_spaces_hold_distinct_outputs_with_their_scores_and_losses(shape, length, flips, alternatives, order):
    model, item = trained(shape, "dagger"), (1, length)
    candidates = Candidates(model.graph(item), order, losses=True)
    LocalSearch(order, flips, alternatives, 1, 10**6).generate(candidates, lambda: -candidates.outputs.losses())
    found = listed(outputs := candidates.outputs)
    assert len(set(found)) == len(found) and list(found[0]) == model.predict([item])[0]
    if alternatives is None:  # each space reaches every output, and so the best
        assert sorted(found) == sorted(every_path(shape, item, model))
    expected = np.array([judged(shape, item, model, each) for each in found])
    assert outputs.scores() == pytest.approx(expected[:, 0], abs=1e-3)
    assert outputs.losses() == pytest.approx(expected[:, 1])


@settings(max_examples=40)
@given(shapes.filter(lambda shape: not (shape.constrained or shape.early_exits)), st.integers(1, 5))
def test_a_discrepancy_is_filled_in_greedily_and_a_flip_keeps_the_rest(shape, length):
    model, item = trained(shape, "dagger"), (1, length)
    for keeps in (False, True):
        outputs = Outputs(model.graph(item))
        output, forced = outputs.add(), {}
        for _ in range(2):
            before, new = outputs.output(output), outputs.expand(output, keeps)
            for each in new:
                step, actions = outputs.departure(each), outputs.output(each)
                pinned = dict(enumerate(before)) if keeps else forced
                assert actions == model.graph(item).run(learned, pinned | {step: actions[step]}).actions
            if new:
                output = new[-1]
                forced = forced | {(step := outputs.departure(output)): outputs.output(output)[step]}


def test_the_sparse_space_tries_what_the_policy_likes_best():
    X, y = sentences(20)
    graph = l2s.Model(tag, epochs=1).fit(X, y).graph(X[1])
    outputs = Outputs(graph)
    new = outputs.expand(outputs.add(), True, alternatives=3)
    nodes = graph.run(learned).nodes
    gaps = [
        (max(each.scores().values()) - score, each.step, action)
        for each in nodes
        for action, score in each.scores().items()
    ]
    tried = [(step := outputs.departure(each), outputs.output(each)[step]) for each in new]
    assert tried == [gap[1:] for gap in sorted(gaps)[len(nodes) :][:3]]


def test_a_true_loss_per_step_leads_straight_to_the_best_output():
    X, y = sentences(20)
    model, wrong = l2s.Model(tag, epochs=1).fit(X, y), ["VERB", "DET", "DET", "NOUN", "VERB"]
    for flips in (False, True):
        candidates = Candidates(model.graph(["the", "cat", "sees", "a", "dog"], wrong), 2, losses=True)
        LocalSearch(2, flips, None, 1, 5).generate(candidates, lambda c=candidates: -c.outputs.losses())
        assert candidates.outputs.output(candidates.outputs.losses().argmin()) == wrong


@pytest.mark.parametrize("k", [1, 2, 3, 9])
def test_neighbours_are_the_outputs_within_k_changes(k):
    X, y = sentences(20)
    model = l2s.Model(replace(tag, markov_order=None), epochs=1).fit(X, y)
    path = (graph := model.graph(X[0][:3] + X[0][:1], y[0][:3] + y[0][:1])).run(l2s.graph.reference)
    near = [each for each in product(model.actions(), repeat=4) if (np.array(each) != path.actions).sum() <= k]
    assert sorted(listed(neighbours(Outputs(graph), path.options, k))) == sorted(near)


def test_an_update_of_outputs_is_that_of_the_lattice():
    class ByOutputs(l2s.Algorithm):
        def train(self, graph, epoch):
            outputs = neighbours(Outputs(graph, losses=True), graph.run(l2s.graph.reference).options, 2)
            gradient = np.zeros(len(outputs))
            gradient[[0, listed(outputs).index(rival(graph))]] = -1, 1
            outputs.learn(gradient)

    class ByLattice(l2s.Algorithm):
        def train(self, graph, epoch):
            lattice, flows = graph.lattice(losses=True), []
            for path in rival(graph), [each.label for each in graph.examples]:
                mask = np.array(lattice.actions)[lattice.action] == np.array(path)[lattice.step]
                flows.append(lattice.forward_backward(np.zeros(len(lattice)), "max", mask)[1])
            lattice.learn(flows[0] - flows[1])

    def rival(graph):
        return ("VERB", "DET", *[each.label for each in graph.examples[2:]])

    X, y = sentences(6)
    one, other = (l2s.Model(tag, each(), 1).fit(X, y).graph(X[0]).lattice().scores() for each in (ByOutputs, ByLattice))
    assert one == pytest.approx(other, abs=1e-4) and one.any()


def paths_of(lattice, state=0):
    return [[edge, *rest] for edge, _, target in lattice.exits(state) for rest in paths_of(lattice, target)] or [[]]


@settings(max_examples=50)
@given(merging, st.integers(0, 4), st.sampled_from([0.0, 0.3]))
def test_max_marginals_equal_enumeration(shape, length, pruned):
    model, item, rng = trained(shape, "dagger"), (1, length), np.random.default_rng(shape.seed)
    lattice, expected = SparseLattice(model.graph(item), losses=True), set(every_path(shape, item, model))
    while True:
        paths, scores = paths_of(lattice), rng.normal(size=lattice.n_edges)
        spelled = [tuple(map(lattice.action, path[1:])) for path in paths]
        assert sorted(spelled) == sorted(expected)
        totals = np.array([scores[path].sum() for path in paths])
        passing = np.array([[edge in path for path in paths] for edge in range(lattice.n_edges)])
        through = lattice.through(scores)
        assert through == pytest.approx(np.where(passing, totals, -np.inf).max(1))
        assert lattice.through(scores, "log") == pytest.approx(np.log((passing * np.exp(totals)).sum(1)))
        assert lattice.best_path(through)[0] == paths[totals.argmax()]
        if lattice.order == shape.history:
            break
        kept = through >= np.quantile(through, pruned) - 1e-9
        expected = {actions for actions, path in zip(spelled, paths, strict=True) if kept[path].all()}
        lattice = lattice.refined(kept)
    for actions, path in zip(spelled, paths, strict=True):
        found = lattice.edge_scores()[path].sum(), lattice.edge_losses()[path].sum()
        assert found == pytest.approx(judged(shape, item, model, actions), abs=1e-3)


def test_a_cascade_that_prunes_nothing_is_exact():
    X, y = sentences(10)  # too few to set a threshold
    model = l2s.Model(tag, l2s.Cascade(), 2).fit(X, y)
    words, exact = ["can", "fish", "the", "can"], l2s.decoding.ExactSearch()
    expected, found = exact.nbest(model.graph(words), 30), model.nbest(words, 30)
    assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=1e-4)
    assert found[0][0] == expected[0][0] == model.predict([words])[0]


def lexicon(count, seed):
    """Words of six letters out of twenty, each letter seen through noise."""
    rng, words = np.random.default_rng(seed), np.random.default_rng(0).integers(20, size=(8, 6))
    y = words[rng.integers(8, size=count)].tolist()
    return [[[f"seen={each if rng.random() < 0.7 else rng.integers(20)}"] for each in word] for word in y], y


SPELL = l2s.task(prepare=l2s.features.examples_of, history=5, markov_order=0)(tagging)


def test_a_cascade_reaches_an_order_whose_lattice_is_refused():
    with pytest.raises(l2s.TaskError, match="too large"):
        l2s.Model(SPELL, "crf").fit(*lexicon(200, 1))
    greedy, cascade = (l2s.Model(SPELL, each, 4).fit(*lexicon(400, 1)) for each in ("dagger", "cascade"))
    assert cascade.evaluate(*lexicon(200, 2))["loss"] < greedy.evaluate(*lexicon(200, 2))["loss"] / 2
    assert sorted(cascade.graph([]).program.state["thresholds"]) == [0, 1, 2, 3, 4]


@pytest.fixture(scope="module")
def searcher():
    return l2s.Model(replace(SPELL, history=2), l2s.HCSearch(), 3).fit(*lexicon(200, 1))


def test_the_loss_is_that_of_generation_plus_that_of_selection(searcher):
    X, y = lexicon(100, 2)
    scores, greedy = searcher.evaluate(X, y), l2s.Model(searcher.task).fit(*lexicon(200, 1)).evaluate(X, y)
    least = [
        min((np.array(each) != gold).sum() for each, _ in searcher.nbest(x, 200)) for x, gold in zip(X, y, strict=True)
    ]
    assert scores["generation_loss"] + scores["selection_loss"] == pytest.approx(scores["loss"])
    assert scores["loss"] == np.mean(np.sum(np.array(searcher.predict(X)) != y, axis=1)) < greedy["loss"] / 2
    assert scores["generation_loss"] <= np.mean(least) <= scores["loss"]
    assert "generation_loss" not in greedy


def test_the_search_can_stop_at_any_time(searcher):
    (X, y), model, losses = lexicon(100, 2), pickle.loads(pickle.dumps(searcher)), []
    for steps in (0, 1, 8):
        model.algorithm = l2s.HCSearch(steps=steps)
        losses.append(model.evaluate(X, y)["generation_loss"])
    assert losses[0] > losses[1] > losses[2]
    model.algorithm = l2s.HCSearch(seconds=0)
    assert model.predict(X) == [model.graph(x).run(learned).output for x in X]


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=repr)
def test_models_save_resume_and_go_on_learning(algorithm, tmp_path):
    (X, y), (new, _), task = lexicon(60, 1), lexicon(40, 2), replace(SPELL, history=2)
    model = l2s.Model(task, algorithm, 2).fit(X, y)
    model.save(tmp_path / "model")
    l2s.Model(task, algorithm, 1).fit(X, y, checkpoint=tmp_path / "checkpoint")
    resumed = l2s.Model(task, algorithm, 2).fit(X, y, checkpoint=tmp_path / "checkpoint")
    for other in (loaded := l2s.load(tmp_path / "model", task)), pickle.loads(pickle.dumps(model)), resumed:
        assert other.nbest(new[0], 3) == model.nbest(new[0], 3) and other.predict(new) == model.predict(new)
    assert not any("draft" in str(name) for name, _, _ in loaded.state(True)["trainer"]["heads"])
    assert loaded.partial_fit([[["new"]]] * 9, [[77]] * 9).predict([[["new"]], []]) == [[77], []]


@settings(max_examples=30)
@given(shapes, st.sampled_from(ALGORITHMS))
def test_any_task_trains_and_gets_an_output_of_its_own(shape, algorithm):
    if algorithm == l2s.Cascade() and shape.promise == "none":
        return
    model, item = l2s.Model(shape.task(), algorithm, 2).fit(shape.items(5)), (7, 4)
    [output] = model.predict([item])
    assert model.evaluate([item])["loss"] == pytest.approx(play(shape, item, output, None).total)


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=repr)
def test_a_false_promise_is_found(algorithm):
    @l2s.task(prepare=l2s.features.words, markov_order=0)
    def lying(search, examples):
        action = None
        for example in examples:
            search.loss((action := search.predict([example, f"last={action}"], example.label)) != example.label)

    with pytest.raises(l2s.TaskError, match="breaks the promise"):
        l2s.Model(lying, algorithm).fit(*sentences(9))


def test_what_is_refused():
    X, y = sentences(9)
    with pytest.raises(l2s.TaskError, match="states merge"):
        l2s.Model(replace(tag, markov_order=None), "cascade").fit(X, y)
    with pytest.raises(l2s.TaskError, match="over 1,000,000 outputs"):
        l2s.Model(tag, l2s.Decomposed(k=5)).fit([X[0] * 30], [y[0] * 30])
    with pytest.raises(l2s.L2SError, match="beam is 'exact'"):
        l2s.Model(tag, "hcsearch", 1).fit(X, y).predict(X, beam="exact")
    with pytest.raises(l2s.L2SError, match="pruning"):
        l2s.Model(tag, "cascade", 1).fit(X, y).marginals(X[0])
    outputs = Outputs(l2s.Model(tag, epochs=1).fit(X, y).graph(X[0]))
    for call in outputs.options, outputs.departure, outputs.action, lambda each: outputs.expand(each, True):
        with pytest.raises(IndexError):
            call(0)
    with pytest.raises(l2s.L2SError, match="no option 9"):
        outputs.add([9])


@pytest.mark.parametrize("algorithm", ["hcsearch", "reranking", "cascade", "decomposed", "constrainedsvm"])
def test_a_rare_dear_miss_counts_by_its_cost(algorithm):
    @l2s.task(markov_order=0)
    def watch(search, is_faulty):
        warns = search.predict(["constant"], is_faulty)
        search.loss(0 if warns == is_faulty else 200 if is_faulty else 1)
        return warns

    assert l2s.Model(watch, algorithm, 3).fit([i % 20 == 0 for i in range(400)]).predict([False]) == [True]


def test_a_loaded_searcher_goes_on_from_all_that_it_knew(searcher, tmp_path):
    searcher.save(tmp_path / "model")
    model, test = l2s.load(tmp_path / "model", searcher.task).partial_fit(*lexicon(30, 3)), lexicon(200, 2)
    assert model.evaluate(*test)["loss"] < 1.1 * searcher.evaluate(*test)["loss"]
