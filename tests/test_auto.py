"""The default trainer, on tasks that each need something else of it. Work is counted, and never timed."""

import random
import time
from dataclasses import replace

import pytest
from toys import sentences, tag, tagging

import l2s
from l2s.training import forecast

UNPROMISED = replace(tag, markov_order=None)


def rollouts(model):
    return sum(record["rollouts"] for record in model.history)


def test_a_good_oracle_is_imitated_with_few_runs(capsys):
    runs, (X, y) = [], sentences(400)
    model = l2s.Model(replace(UNPROMISED, function=lambda *both: runs.append(0) or tagging(*both))).fit(X, y)
    assert model.predict(X) == y and 0 < rollouts(model) < len(runs) < 2 * 5 * len(X)
    assert capsys.readouterr().err.splitlines() == [
        "l2s: the oracle is good, so it is imitated; mistakes cost alike, which a few roll-outs keep checking"
    ]
    l2s.Model(UNPROMISED, progress=False).fit(X, y)
    assert not capsys.readouterr().err


def test_long_items_teach_as_much_as_short_ones():
    words = [f"w{random.Random(i).randrange(500)}" for i in range(8000)]
    tags = ["ABCD"[int(word[1:]) % 4] for word in words]
    task = l2s.task(tagging, prepare=l2s.features.Templates("word"))
    model = l2s.Model(task).fit([words[:4000], words[4000:]], [tags[:4000], tags[4000:]])
    assert model.predict([words]) == [tags] and rollouts(model) < 200


@pytest.mark.parametrize("actions, length, share", [(200, 1, 2), (4, 12, 5)])
def test_a_poor_oracle_is_beaten(actions, length, share, capsys):
    @l2s.task(history=0, actions=range(actions))
    def run(search, words):
        for word in words:
            search.loss(search.predict([str(word)], (word + (word % share == 0)) % actions) != word % actions)

    X = [random.Random(i).choices(range(50), k=length) for i in range(500)]
    assert l2s.Model(run).fit(X).evaluate(X)["loss"] == 0
    assert "can often be beaten" in capsys.readouterr().err


@pytest.mark.parametrize("length", [1, 20])
@pytest.mark.parametrize("miss, action", [(2000, "alarm"), (100, "ok")])
def test_a_dear_miss_in_one_step_of_500(length, miss, action):
    @l2s.task
    def run(search, fires):
        taken = []
        for fire in fires:
            taken.append(search.predict(["x"], "alarm" if fire else "ok"))
            search.loss(miss * (taken[-1] == "ok") if fire else taken[-1] == "alarm")
        return taken

    fires = [i % 503 == 502 for i in range(10_000)]
    X = [fires[i : i + length] for i in range(0, len(fires), length)]
    assert l2s.Model(run).fit(X).predict(X[:1]) == [[action] * length]


def test_an_action_that_is_never_right_but_is_the_best_bet():
    @l2s.task(actions=["a", "b", "hedge"])
    def run(search, gold):
        search.loss({gold: 0, "hedge": 0.3}.get(action := search.predict(["x"], gold), 1))
        return action

    assert l2s.Model(run).fit(["a", "b"] * 300).predict(["a"]) == ["hedge"]


def test_mistakes_that_the_reference_can_mend_are_still_learned():
    @l2s.task(history=0)
    def run(search, gold):
        draft = search.predict([gold], gold, learner="draft")
        search.loss((final := search.predict([draft], gold, learner="final")) != gold)
        return final

    X = list("abc") * 50
    assert l2s.Model(run).fit(X).predict(X) == X


def test_steps_with_no_oracle_are_rolled_out_if_they_matter():
    @l2s.task(history=0, actions=["a", "b"])
    def run(search, item):
        gold, counts = item
        search.loss(search.predict([gold], gold) != gold)
        search.loss((search.predict([gold], learner="blind") == gold) * counts)

    dear, idle = ([(gold, counts) for gold in "ab" * 200] for counts in (True, False))
    models = [l2s.Model(run).fit(X) for X in (dear, idle)]
    assert models[0].evaluate(dear)["loss"] == 0 and rollouts(models[0]) >= 2 * 5 * 390


def test_with_no_oracle_it_is_lols():
    @l2s.task(actions=["a", "b"])
    def run(search, golds):
        search.loss(sum(search.predict([gold]) != gold for gold in golds))

    X = [random.Random(i).choices("ab", k=4) for i in range(40)]
    model = l2s.Model(run).fit(X)
    assert model.evaluate(X)["loss"] == 0 and rollouts(model) == 5 * 40 * 4 * 2


def test_one_seed_gives_one_model_and_a_resumed_one_too(tmp_path):
    X, y = sentences(60)
    l2s.Model(UNPROMISED, epochs=2).fit(X, y, checkpoint=tmp_path / "checkpoint")
    models = [l2s.Model(UNPROMISED, epochs=4).fit(X, y, checkpoint=each) for each in (None, tmp_path / "checkpoint")]
    assert models[0].nbest(X[0], 3) == models[1].nbest(X[0], 3) and rollouts(models[0]) == rollouts(models[1])


def test_shards_add_up_what_they_measured():
    before = {"earned": 10, "spent": 2, "prices": {(None, "a"): {"b": (1, 1, 2.0)}}, "regrets": [], "found": ["oracle"]}
    before["losses"] = (1, 2)
    one = before | {"earned": 15, "prices": {(None, "a"): {"b": (3, 2, 5.0)}}, "regrets": [(1, 1)]}
    other = before | {"spent": 6, "prices": {(None, "a"): {"b": (2, 2, 3.0), "c": (1, 0, 0.0)}}, "found": ["poor"]}
    assert l2s.Auto().merge(before, [one, other]) == {
        "earned": 15,
        "spent": 6,
        "prices": {(None, "a"): {"b": (4, 3, 6.0), "c": (1, 0, 0.0)}},
        "losses": (1, 2),
        "regrets": [(1, 1)],
        "found": ["oracle", "poor"],
    }


def test_lols_by_name_rolls_out_every_action_of_every_step():
    @l2s.task(history=0, actions=range(70))
    def run(search, length):
        for _ in range(length):
            search.loss(search.predict(["x"], 0) != 0)

    assert rollouts(l2s.Model(run, "lols", 1).fit([110])) == 110 * 70


def test_a_long_epoch_is_foretold_during_its_first_item(monkeypatch, capsys):
    monkeypatch.setattr(forecast, "PERIOD", 0.001)
    monkeypatch.setattr(forecast, "LONG", 0)
    heard = []

    @l2s.task(history=0, actions=range(30))
    def run(search, _):
        search.loss(action := search.predict(["x"]))
        while action == 20 and not any(heard):
            time.sleep(0.001)
            heard.append(capsys.readouterr().err)

    l2s.Model(run, epochs=1).fit([0] * 5)
    assert "".join(heard).startswith("l2s: an epoch will take at least")
    assert "1,000 roll-outs" in forecast._warning(7200, 2, 1000) and "2.0 hours" in forecast._warning(7200, 2, 1000)


def test_check_recommends_and_estimates():
    report = l2s.check(UNPROMISED, *sentences(30))
    assert report.seconds > 0 and str(report).splitlines()[-1].startswith("Recommended: the default, Auto()")
    assert "the oracle is good" in report.recommendation and "markov_order=0" in report.recommendation


def test_an_oracle_that_can_be_beaten_is_imitated_while_the_learner_is_far_behind(capsys):
    @l2s.task(history=0, actions=range(4))
    def run(search, golds):
        for step, gold in enumerate(golds):
            search.loss(search.predict(["blind"], (gold + (step % 3 == 0)) % 4) != gold)

    l2s.Model(run).fit([random.Random(i).choices(range(4), k=12) for i in range(200)])
    assert "the oracle is good" in capsys.readouterr().err.splitlines()[-1]
