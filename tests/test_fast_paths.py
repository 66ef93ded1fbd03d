"""Batches, frozen tables and a second process save time, and change no score."""

import os
import pickle
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from toys import tag

import l2s
from l2s.cli import predictions, turns
from l2s.features import Example, Templates
from l2s.formats import conllu
from l2s.learners.linear import weights


def corpus(n_tags, count, seed=0, vocabulary=3000):
    rng = random.Random(seed)
    X = [[f"w{rng.randrange(vocabulary)}" for _ in range(rng.choice([1, 5, 33, 90]))] for _ in range(count)]
    return X, [[f"T{(int(word[1:]) + (rng.random() < 0.2)) % n_tags}" for word in words] for words in X]


def scores(model, X):
    return [node.scores() for x in X for node in model.graph(x).run(l2s.graph.learned).nodes]


def from_rows(model, examples):
    """Some examples' scores with no history, summed in numpy from the model's stored rows."""
    [state] = [each for each in _dicts(model.state(resumable=False)) if "keys" in each]
    dense = np.zeros((len(state["keys"]), len(model.actions())))
    dense[np.repeat(np.arange(len(dense)), state["counts"]), state["actions"]] = state["entries"][0]
    rows = dict(zip(state["keys"].tolist(), dense, strict=True))
    return np.array([sum(rows.get(key, 0) * value for key, value in each.hashed()) for each in examples])


def _dicts(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _dicts(each)


@pytest.fixture(params=weights.variants())
def variant(request):
    weights.use_variant(request.param)
    yield
    weights.use_variant(weights.variants()[-1])


@pytest.mark.parametrize("n_tags", [2, 3, 4, 17, 64, 70, 300])
def test_a_batch_scores_and_trains_as_single_examples_do(n_tags, variant):
    (X, y), (X_new, _) = corpus(n_tags, 60), corpus(n_tags, 20, 1)
    singly = replace(tag, prepare=lambda x, y: tuple(l2s.features.words(x, y)))  # only a list makes a batch
    one, other = (l2s.Model(task, "dagger", 2, progress=False).fit(X, y) for task in (tag, singly))
    assert scores(one, X_new) == scores(other, X_new)
    assert one.predict(X_new) == other.predict(X_new)


@pytest.mark.parametrize("n_tags", [2, 3, 4])
def test_a_frozen_table_scores_as_its_rows_do_and_thaws_whole(n_tags, variant, tmp_path):
    task = replace(tag, history=0)
    (X, y), (X_new, y_new) = corpus(n_tags, 150), corpus(n_tags, 20, 1)
    model = l2s.Model(task, "dagger", 2, progress=False).fit(X, y)
    model.save(first := tmp_path / "first")
    loaded = l2s.load(first, task)
    found = np.array([list(each.values()) for each in scores(loaded, X_new)])
    expected = from_rows(loaded, [each for x in X_new for each in l2s.features.words(x)])
    assert np.ptp(found - expected, axis=0) == pytest.approx(0, abs=1e-4)  # they differ by the bias
    assert loaded.predict(X_new) == model.predict(X_new) == pickle.loads(pickle.dumps(loaded)).predict(X_new)

    loaded.save(second := tmp_path / "second")
    assert second.read_bytes() == first.read_bytes()
    known = [words for words in X if len(words) > 30]
    before = loaded.predict(known)
    loaded.partial_fit([["new"]] * 3, [["NEW"]] * 3)
    assert loaded.predict([["new"]]) == [["NEW"]]
    assert l2s.metrics.tag_scores(before, loaded.predict(known))["accuracy"] > 0.9
    assert (
        l2s.load(first, task).partial_fit(X_new, y_new).evaluate(X_new, y_new)["loss"]
        < model.evaluate(X_new, y_new)["loss"]
    )


def test_examples_outlive_the_lexicon_that_they_came_from():
    templates = Templates("word", "suffix2", "lower[-1]+lower")
    kept = templates(["An", "old", "sentence"])
    expected = [each.hashed() for each in kept]
    for start in range(0, 200_000, 50_000):
        templates([f"w{number}" for number in range(start, start + 50_000)])
    assert [each.hashed() for each in templates(["An", "old", "sentence"])] == expected
    del templates
    assert [each.hashed() for each in kept] == expected


@pytest.mark.parametrize("names", [[], [""], ["a", ""], ["a\nb", "c"], ["é", "😀"]])
def test_an_example_remembers_its_names(names):
    assert Example(names).origin()[0] == names


def test_two_processes_take_turns_in_order():
    found = list(turns.in_turns(lambda: range(200), lambda number: f"{number} {os.getpid()} {'x' * 50_000}"))
    assert [int(each.split()[0]) for each in found] == list(range(200))
    assert len({each.split()[1] for each in found[::2]} ^ {each.split()[1] for each in found[1::2]}) == 2


def test_an_error_of_the_second_process_is_raised_in_its_place():
    texts = turns.in_turns(lambda: range(9), lambda number: str(1 // (5 - number)))
    assert [next(texts) for _ in range(5)] == list("00001")
    with pytest.raises(ZeroDivisionError):
        next(texts)


def test_a_large_file_is_predicted_as_by_one_process(tmp_path):
    X, y = corpus(5, 2500)
    l2s.Model(l2s.tasks.pos, epochs=1).fit(X[:50], y[:50]).save(tmp_path / "model")
    conllu.write(path := tmp_path / "in.conllu", map(conllu.Sentence.from_words, X))
    assert path.stat().st_size > predictions.LARGE_FILE
    command = [sys.executable, "-m", "l2s", "predict", tmp_path / "model", path]
    assert subprocess.check_output(command) == subprocess.check_output([*command, "--jobs", "1"])
