import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from toys import classify, sentences, tag, tagging

import l2s

X, Y = sentences(30)


def traces(model):
    return [model.trace(words, tags) for words, tags in zip(*sentences(5, seed=9), strict=True)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a model.l2s"


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_loaded_or_unpickled_model_scores_exactly_alike(path, method):
    model = getattr(l2s.Model(tag, l2s.LOLS(horizon=2), seed=3), method)(X, Y)
    model.notes["mine"] = {1: (True, None)}
    model.save(path)
    for copy in (l2s.load(path, task=tag), pickle.loads(pickle.dumps(model))):
        assert traces(copy) == traces(model)
        assert (copy.algorithm, copy.seed, copy.notes, copy.history) == (
            model.algorithm,
            3,
            model.notes,
            [{"epoch": each["epoch"], "loss": each["loss"]} for each in model.history],
        )
    assert "json" in safetensors.numpy.load_file(path)


def test_tasks_and_untrained_models_pickle():
    assert pickle.loads(pickle.dumps(l2s.Model(tag))).task is tag
    assert pickle.loads(pickle.dumps(l2s.tasks.pos)) is l2s.tasks.pos
    task = l2s.task(tagging, prepare=l2s.features.words, history=3)
    assert pickle.loads(pickle.dumps(task)).signature() == task.signature()


@pytest.mark.parametrize("algorithm", ["lols", "dagger", "searn"])
def test_a_resumable_model_goes_on_as_if_never_stopped(path, algorithm):
    model = l2s.Model(tag, algorithm, epochs=2).fit(X, Y)
    model.save(path, resumable=True)
    more = [*X, ["wow", "a"]], [*Y, ["INTJ", "DET"]]
    assert traces(l2s.load(path, tag).partial_fit(*more)) == traces(model.partial_fit(*more))


def test_dense_models_resume_too(path):
    rng = np.random.default_rng(0)
    items = [(row * 50 + 900, int(row[0] > row[1])) for row in rng.normal(size=(80, 3))]
    model = l2s.Model(classify).fit(items[:40])
    model.save(path, resumable=True)
    assert l2s.load(path, classify).partial_fit(items).trace(items[0]) == model.partial_fit(items).trace(items[0])


def test_a_plain_model_goes_on_from_its_average(path):
    l2s.Model(tag).fit(X, Y).save(path)
    model = l2s.load(path, tag).partial_fit([["wow"]] * 10, [["INTJ"]] * 10)
    assert model.predict([*X, ["wow"]]) == [*Y, ["INTJ"]]


def with_inner_model(X, y):
    return {"inner": l2s.Model(tag).fit(X, y), (1, 2): [{"a", "b"}, frozenset([3]), np.arange(3), 0.5, None]}


def test_setup_is_saved_with_its_models(path):
    task = l2s.task(tagging, prepare=l2s.features.words, setup=with_inner_model)
    l2s.Model(task).fit(X, Y).save(path)
    setup = l2s.load(path, task).setup
    assert setup["inner"].predict(X) == Y
    np.testing.assert_equal(setup[1, 2], [{"a", "b"}, frozenset([3]), np.arange(3), 0.5, None])


def test_a_failed_save_leaves_the_earlier_file(path):
    path.write_text("earlier")
    with pytest.raises(l2s.L2SError, match="cannot save the object"):
        l2s.Model(replace(tag, setup=lambda X, y: object())).fit(X, Y).save(path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("earlier", [path])


def test_any_damage_is_refused(path):
    l2s.Model(classify).fit([(["a"], 0), (["b"], 1)]).save(path)
    whole = path.read_bytes()
    cuts = [whole[:end] for end in range(0, len(whole), 7)]
    flips = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in [*cuts, *flips, whole + b"\0", pickle.dumps(1)]:
        path.write_bytes(damaged)
        with pytest.raises(l2s.ModelFileError, match=r"a model\.l2s"):
            l2s.load(path, classify)


def test_a_newer_format_is_refused(path):
    l2s.Model(tag).fit(X, Y).save(path)
    path.write_bytes(path.read_bytes().replace(b'"l2s":"3 ', b'"l2s":"9 '))
    with pytest.raises(l2s.ModelFileError, match="format version 9; upgrade"):
        l2s.load(path, tag)


@pytest.mark.parametrize(
    "other",
    [
        None,
        classify,
        l2s.tasks.pos,
        replace(tag, history=1),
        replace(tag, prepare=tag.prepare.extend("word[3]")),
    ],
)
def test_another_task_is_refused(path, other):
    l2s.Model(tag).fit(X, Y).save(path)
    with pytest.raises(l2s.ModelFileError, match="task"):
        l2s.load(path, other)


SCRIPT = """
import sys, l2s, toys

@l2s.task(prepare=l2s.features.words)
def run(search, examples):
    for ex in examples:
        tag = search.predict([ex, {"p", "q", "r"}], {ex.label, "ANY"}, {*toys.LEXICON, "ANY"})
        search.loss(tag != ex.label)

l2s.Model(run, seed=int(sys.argv[2])).fit(*toys.sentences(30)).save(sys.argv[1], resumable=True)
"""


def test_one_seed_gives_one_file_in_any_process(path):
    files = []
    for hash_seed, seed in [("1", "0"), ("2", "0"), ("2", "1")]:
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        subprocess.run(
            [sys.executable, "-c", SCRIPT, path, seed], env=environment, cwd=Path(__file__).parent, check=True
        )
        files.append(path.read_bytes())
    assert files[0] == files[1] != files[2]
