import json
import math
import pickle
import random
from collections import Counter

import pytest

import l2s

TRUTH = {"a": ("A", 1), "b": True, "c": 0}
STATUS_QUO = {**TRUTH, "c": True}  # wrong about "c"


@l2s.task(actions=list(TRUTH.values()), history=0)
def translate(search, word):
    return [search.predict([letter], STATUS_QUO[letter]) for letter in word]


@l2s.task
def pick(search, word):
    options = list(TRUTH.values())
    choices = ([[f"{letter} {option}"] for option in options] for letter in word)
    return [options[search.choose(each, options.index(STATUS_QUO[c]))] for c, each in zip(word, choices, strict=True)]


def errors(word, output):
    return sum(TRUTH[letter] != action for letter, action in zip(word, output, strict=True))


def serve(model, count, loss=errors, store=lambda decision: decision):
    rng = random.Random(0)
    for _ in range(count // 10):
        words = ["".join(rng.choices("abc", k=3)) for _ in range(10)]
        pending = [(word, model.act(word)) for word in words]
        for word, decision in reversed(pending):
            model.feedback(store(decision), loss(word, decision.output))
    return model


@pytest.mark.parametrize("task", [translate, pick])
@pytest.mark.parametrize(
    "settings, count", [({}, 1000), ({"beta": 0.5}, 1500), ({"estimator": "ips", "epsilon": 1}, 2000)]
)
def test_it_outgrows_the_status_quo(task, settings, count):
    assert serve(l2s.Model(task, l2s.BanditLOLS(**settings)), count).predict(["abc"]) == [list(TRUTH.values())]


@pytest.mark.parametrize("loss", [lambda *both: 1e6 * errors(*both) - 3e9, lambda *both: errors(*both) > 0])
def test_the_unit_and_origin_of_the_loss_do_not_matter(loss):
    assert serve(l2s.Model(translate, "banditlols"), 1500, loss).predict(["abc"]) == [list(TRUTH.values())]


def test_it_starts_as_the_status_quo():
    model = l2s.Model(translate, l2s.BanditLOLS(epsilon=0))
    assert (model.act("cab").output, model.act("").output) == ([True, ("A", 1), True], [])


@pytest.mark.parametrize("estimator", ["baseline", "ips"])
def test_probabilities_are_those_of_the_exploration(estimator):
    model = serve(l2s.Model(translate, l2s.BanditLOLS(0.5, estimator, warmup=0)), 50)
    decisions = [model.act("ac") for _ in range(6000)]
    ways = Counter()
    for each in decisions:
        step = each.explored and each.deviation.features[0].hashed()[0]
        ways[step, str(each.output), each.probability] += 1
    for (_, _, probability), count in ways.items():
        assert count / len(decisions) == pytest.approx(probability, abs=0.02)
    assert sum(each.explored for each in decisions) / len(decisions) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("task", [translate, pick])
def test_json_teaches_exactly_as_the_decision_does(task):
    def stored(decision):
        return json.dumps(json.loads(decision.to_json()), sort_keys=True, indent=1)

    models = [serve(l2s.Model(task, "banditlols"), 200, store=store) for store in (stored, lambda each: each)]
    assert models[0].trace("abc") == models[1].trace("abc")
    decision = models[0].act("bc")
    copy = l2s.Decision.from_json(decision.to_json())
    assert (copy.explored, copy.probability, len(copy.output)) == (decision.explored, decision.probability, 2)


def test_feedback_survives_a_restart(tmp_path):
    model = serve(l2s.Model(translate, l2s.BanditLOLS(epsilon=1)), 20)
    answered, before = model.act("abc").to_json(), model.act("abc").to_json()
    model.feedback(answered, 1)
    model.save(tmp_path / "model", resumable=True)
    after = model.act("abc").to_json()
    restarted = l2s.load(tmp_path / "model", translate)
    for each in (model, restarted):
        each.feedback(after, 3)
        each.feedback(before, 0)
    assert restarted.trace("abc") == model.trace("abc")
    restarted.feedback(restarted.act("abc"), 1)
    with pytest.raises(l2s.L2SError, match="already"):
        restarted.feedback(answered, 1)


def test_refused_feedback_changes_nothing():
    model, other = (serve(l2s.Model(translate, l2s.BanditLOLS(epsilon=1)), 20) for _ in range(2))
    answered, waiting = model.act("abc"), model.act("abc")
    model.feedback(answered, 2)
    before = pickle.dumps(model)
    for decision, loss, message in [
        (answered, 2, "already"),
        (other.act("abc"), 1, "another model"),
        (waiting, math.nan, "the loss is nan"),
        (waiting, -math.inf, "the loss is -inf"),
        (waiting, "1", "the loss is '1'"),
        (waiting.to_json().replace('"explored": true', '"explored": false'), 1, "checksum"),
        (waiting.to_json()[:-9], 1, "not a decision"),
        (waiting.output, 1, "a decision that `act` returned"),
    ]:
        with pytest.raises(l2s.L2SError, match=message):
            model.feedback(decision, loss)
    assert pickle.dumps(model) == before
    model.feedback(waiting, 1)
    assert pickle.dumps(model) != before


def test_other_algorithms_cannot_act():
    with pytest.raises(l2s.L2SError, match="BanditLOLS"):
        l2s.Model(translate).act("a")


def test_the_algorithm_makes_and_restores_its_deployment():
    state = serve(l2s.Model(translate, "banditlols"), 50).state(resumable=True)["deployment"]
    assert l2s.BanditLOLS().deployment().count == 0 < state["baseline"]["ticks"]
    assert pickle.dumps(l2s.BanditLOLS().deployment(state).state()["baseline"]) == pickle.dumps(state["baseline"])
