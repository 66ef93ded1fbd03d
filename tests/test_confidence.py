"""Calibrated scores, thresholds, mistakes and weights, and the quick search along a chain."""

import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from seqeval import metrics as seqeval
from seqeval import scheme as schemes
from toys import tag

import l2s
from l2s.confidence import Entities, Scored
from l2s.debugging.mistakes import Mistakes
from l2s.structures.spans import spans, tags_of
from l2s.task import Description

CHANCES = {"sure": 0.97, "likely": 0.8, "maybe": 0.6, "seldom": 0.25}


def noisy(count, seed=0):
    """Each word is an entity with a known chance."""
    rng = random.Random(seed)
    X = [["the", rng.choice(list(CHANCES)), "and"] for _ in range(count)]
    return X, [["O", "B-X" if rng.random() < CHANCES[x[1]] else "O", "O"] for x in X]


# A perceptron's decisions on noise differ by luck from its pilot's, so it needs dev data.
@pytest.mark.parametrize("task", [l2s.tasks.ner, l2s.tasks.pos])
@pytest.mark.parametrize(
    "algorithm, has_dev",
    [*product([None, "dagger", "lols", "maxviolation"], [False, True]), ("structuredperceptron", True)],
)
def test_scores_are_as_often_right_as_they_say(task, algorithm, has_dev):
    model = l2s.Model(task, algorithm).fit(*noisy(3000), noisy(1500, 1) if has_dev else None)
    X = [["the", word, "and"] for word in CHANCES]
    errors = []
    for (_, word, _), units in zip(X, model.confidences(X), strict=True):
        for unit in (each for each in units if each.start == 1):
            errors.append(unit.score - (1 - CHANCES[word] if unit.label == "O" else CHANCES[word]))
    assert len(errors) >= 2 and abs(np.mean(errors)) < 0.07


def test_calibrating_mends_the_marginals_of_any_task():
    def error(model):
        found = [model.marginals(["the", word, "and"])[1]["B-X"] for word in CHANCES]
        return abs(np.subtract(found, list(CHANCES.values()))).mean()

    model = l2s.Model(tag, "structuredsvm").fit(*noisy(2000))
    assert error(model) > 1.3 * error(model.calibrate(*noisy(2000, 1)))


def test_an_entitys_raw_chance_is_that_of_all_the_outputs_that_hold_it():
    rng = random.Random(0)
    X = [rng.choices("abc", k=4) for _ in range(60)]
    y = [rng.choices(["O", "B-X", "I-X", "B-Y", "I-Y"], k=4) for _ in X]
    model = l2s.Model(l2s.tasks.ner, l2s.CRF(), calibrated=False).fit(X, y)
    for x in X[:8]:
        outputs, chances = model.nbest(x, 1000), Counter()
        total = sum(np.exp(score) for _, score in outputs)
        for output, score in outputs:
            chances.update(dict.fromkeys(spans(output), np.exp(score) / total))
        model.threshold = 0
        [found] = model.confidences([x])
        assert [each.score for each in found] == pytest.approx([chances[each[:3]] for each in found], abs=0.01)
        assert max(each.score for each in found) == pytest.approx(max(chances.values()), abs=0.01)


def test_a_threshold_trades_precision_for_recall(tmp_path):
    model, X = l2s.Model(l2s.tasks.ner).fit(*noisy(3000)), [["the", word, "and"] for word in CHANCES]
    for model.threshold, count in (0.1, 4), (0.45, 3), (0.7, 2), (0.9, 1), (1, 0):
        model.save(tmp_path / "model")
        assert [tags[1] for tags in l2s.load(tmp_path / "model").predict(X)] == ["B-X"] * count + ["O"] * (4 - count)
        assert sum(map(len, model.confidences(X))) == count
        assert model.evaluate(X, [["O", "B-X", "O"]] * 4)["recall"] == count / 4
    (tagger := l2s.Model(l2s.tasks.pos).fit(*noisy(9))).threshold = 0.5
    with pytest.raises(l2s.L2SError, match="among entities"):
        tagger.predict(X)


def test_arcs_are_scored():
    def trees(count, seed):
        X, y = noisy(count, seed)
        return X, [[(0, "root"), (1 if tags[1] == "O" else 3, "a"), (1, "b")] for tags in y]

    model, X = (
        l2s.Model(l2s.tasks.parse).fit(*trees(3000, 0), trees(1500, 1)),
        [["the", "sure", "and"], ["the", "maybe", "and"]],
    )
    (root, sure, _), (_, maybe, _) = model.confidences(X)
    assert sure.label == (3, "a") and root.score > 0.95 and sure.score > 0.85 and 0.35 < maybe.score < 0.75
    assert set(model.mistakes(*trees(50, 2)).kinds) == {"head"}


def test_mistakes():
    found, words = Mistakes(Entities(), most=2), list("abcdefghijkl")
    gold = [(0, 2, "A"), (3, 4, "A"), (5, 7, "A"), (8, 9, "B"), (11, 12, "B")]
    predicted = [(0, 2, "B", 0.9), (3, 5, "A", 0.2), (6, 7, "B", 0.3), (9, 10, "A", 0.95), (11, 12, "B", 0.99)]
    found.add(7, words, gold, [Scored(*each) for each in predicted])
    assert found.kinds == dict.fromkeys(["type", "boundary", "type and boundary", "spurious", "missed"], 1)
    assert found.confusions == {("A", "B"): 2, (None, "A"): 1, ("B", None): 1}
    assert found.confident == [
        (0.95, 7, "spurious", "A", None, "f g h i [j] k l"),
        (0.9, 7, "type", "B", "A", "[a b] c d e f"),
    ]


@pytest.mark.parametrize("name, prefixes", [("IOB2", "BI"), ("BILOU", "BILU"), ("BIOES", "BIES"), ("IOE2", "IE")])
def test_strict_scores_are_seqevals(name, prefixes):
    rng, tags = random.Random(0), ["O", *map("-".join, product(prefixes, "XY"))]
    gold = [tags_of(spans(rng.choices(tags, k=9)), 9, name) for _ in range(200)]
    predicted = [[rng.choice(tags) if rng.random() < 0.2 else each for each in row] for row in gold]
    judged = seqeval.f1_score(gold, predicted, mode="strict", scheme=getattr(schemes, name.replace("BIOES", "IOBES")))
    assert l2s.metrics.strict_span_scores(gold, predicted)["f1"] == pytest.approx(judged)
    assert judged != l2s.metrics.span_scores(gold, predicted)["f1"]


def test_weights_by_name():
    X, y = noisy(300)
    weights = l2s.Model(l2s.tasks.ner).fit(X, y).weights(X, top=3)
    assert all("sure" in name or "=s" in name or "re" in name or "=e" in name for name, _ in weights.features["B-X"])
    assert ("O", "B-X") in weights.transitions and ("O", "I-X") not in weights.transitions
    with pytest.raises(l2s.L2SError, match="no learner 'x'"):
        l2s.Model(l2s.tasks.ner).fit(X, y).weights(X, learner="x")


@pytest.mark.parametrize("types", [1, 2, 9])
def test_the_search_along_a_chain_is_the_lattices(types):
    rng = random.Random(types)
    tags = ["O", *(f"{prefix}-{kind}" for prefix in "BI" for kind in range(types))]
    X = [rng.choices("abcde", k=rng.randrange(70)) for _ in range(80)]
    model = l2s.Model(l2s.tasks.ner, calibrated=False).fit(X[:30], [rng.choices(tags, k=len(x)) for x in X[:30]])
    assert model.predict(X) == model.predict(X, beam=2) == [model.nbest(x, 1)[0][0] for x in X]
    assert [step.action for step in model.trace(X[0])] == tags_of(spans(model.predict(X)[0]), len(X[0]), "IOB2")


def test_a_false_promise_of_a_chain_is_found():
    def backwards(search, examples):
        return tag.function(search, examples[::-1])[::-1]

    follows = Description(follows=lambda setup: dict.fromkeys([None, "O", "B-X"], ("O", "B-X")))
    task = replace(tag, function=follows(backwards), history=1)
    with pytest.raises(l2s.TaskError, match="promise of `follows`"):
        l2s.Model(task, "crf").fit(*noisy(9)).predict([["the", "sure"]])


def test_the_command_line(tmp_path):
    def command(line):
        return subprocess.check_output([sys.executable, "-m", "l2s", *line.split()], cwd=tmp_path, text=True)

    X, y = noisy(2000)
    records = [
        {"text": " ".join(x), "label": [[4, 4 + len(x[1]), "X"]] * (t[1] != "O")} for x, t in zip(X, y, strict=True)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "a.conll").write_text("".join(f"the O\n{x[1]} {t[1]}\nand O\n\n" for x, t in zip(X, y, strict=True)))
    command("train ner a.jsonl -o m")
    for name in "a.jsonl", "a.conll":
        scores = json.loads(command(f"evaluate m {name} --json"))
        assert scores["mistakes"]["confident"][0]["context"] == "the [sure] and"
        assert (
            json.loads(command(f"evaluate m {name} --json --threshold 0.9"))["precision"] > 0.95 > scores["precision"]
        )
        assert "sure" in command(f"weights m {name} --top 5")
    assert all(each in command("evaluate m a.conll") for each in ("strict_f1", "spurious", "[sure]"))
    found = {each["text"]: each["spans"] for each in map(json.loads, command("predict m a.jsonl").splitlines())}
    assert found["the likely and"][0]["score"] == pytest.approx(0.8, abs=0.1)


def test_the_default_trainer_of_entities_suits_the_data():
    X, y = [[f"w{i}" for i in range(60)] * 5] * 2, [[f"B-T{i}" for i in range(60)] * 5] * 2
    model = l2s.Model(l2s.tasks.ner, epochs=2, calibrated=False)
    assert type(model.fit(X, y).algorithm) is l2s.AggreVaTe and model.epochs == 2 and model.predict(X) == y
    assert type(model.fit(*noisy(9)).algorithm) is l2s.CRF and model.learner == l2s.Model(l2s.tasks.ner).learner
    model.algorithm = l2s.DAgger()
    assert type(model.fit(X, y).algorithm) is l2s.DAgger
    words, tags = ([each for item in side for each in item] for side in noisy(200_000))
    assert l2s.Model(l2s.tasks.ner).fit(*noisy(500)).evaluate([words], [tags])["f1"] > 0.7  # too long for a lattice


def test_empty_items_and_those_too_long_for_a_lattice(tmp_path):
    X, y = [[f"w{i}" for i in range(60)]] * 3, [[f"B-T{i}" for i in range(60)]] * 3
    model = l2s.Model(l2s.tasks.ner, "aggrevate").fit(X, y, dev=([X[0] * 60, []], [y[0] * 60, []]))
    assert model.confidences([[]]) == l2s.Model(l2s.tasks.ner).fit(*noisy(9)).confidences([[]]) == [[]]
    model.save(tmp_path / "m")
    (tmp_path / "a.conll").write_text("".join(f"w{i} B-T{i}\n" for i in range(60)) * 60)
    done = subprocess.run(
        [sys.executable, "-m", "l2s", "evaluate", "m", "a.conll", "--json"], cwd=tmp_path, capture_output=True
    )
    assert json.loads(done.stdout)["f1"] > 0.9 and b"too large" in done.stderr
