import importlib
import os
import select
import shutil
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest
from toys import classify, sentences, tag, tagging

import l2s
from l2s.features import words
from l2s.learners.classifiers import Classifiers
from l2s.learners.linear.mixing import mixed
from l2s.model import prediction
from l2s.training.parallel import rounds, sharding

X, y = sentences(200)
DECISIONS = sharding.DECISIONS


@pytest.fixture(autouse=True)
def any_data_are_shared(monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", 0.01)


def saved(model, tmp_path):
    model.save(tmp_path / "model", resumable=True)
    return (tmp_path / "model").read_bytes()


def in_threads():
    return joblib.parallel_config(backend="threading")


@pytest.mark.parametrize("algorithm", ["lols", "dagger", "searn", "crf", "maxviolation"])
def test_one_seed_and_worker_count_give_one_model_on_any_backend(algorithm, tmp_path):
    model = l2s.Model(tag, algorithm, 3, n_jobs=2)
    expected = saved(model.fit(X, y), tmp_path)
    assert model.predict(X) == y
    for backend in ("threading", "sequential"):
        with joblib.parallel_config(backend=backend):
            assert saved(model.fit(X, y), tmp_path) == expected


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_a_killed_worker_changes_nothing(backend, tmp_path):
    flag, calls, parent = tmp_path / "armed", [], os.getpid()

    def run(search, examples):
        if os.getpid() != parent:
            calls.append(0)
        if len(calls) == 350 and flag.exists():  # in a later epoch than the first
            try:
                flag.unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        return tagging(search, examples)

    model = l2s.Model(replace(tag, function=run), "dagger", 5, n_jobs=2)
    expected = saved(model.fit(X, y), tmp_path)
    flag.touch()
    with joblib.parallel_config(backend=backend):
        assert saved(model.fit(X, y), tmp_path) == expected and not flag.exists()


def test_workers_that_keep_dying_end_the_run():
    parent = os.getpid()
    with pytest.raises(l2s.L2SError, match="died 3 times"):
        l2s.Model(l2s.task(lambda search, x: os.getpid() == parent or os._exit(1)), n_jobs=2).fit(X)


def test_each_worker_prepares_its_own_shard_once_and_predicts(tmp_path):
    def prepare(x, labels):
        with open(tmp_path / str(os.getpid()), "a") as log:
            print(x[0], file=log)
        return words(x[1:], labels)

    def prepared():
        logs = {int(path.name): Counter(path.read_text().split()) for path in tmp_path.iterdir()}
        for path in tmp_path.iterdir():
            path.unlink()
        return logs.pop(os.getpid()), *logs.values()

    items = [[str(item), *x] for item, x in enumerate(X)]
    model = l2s.Model(replace(tag, prepare=prepare), "dagger", 20, n_jobs=2).fit(items, y)
    here, one, other = prepared()
    assert here.total() == sharding.SAMPLE and (one + other).total() == len(X) + 2 * sharding.SAMPLE + rounds.PILOT
    assert model.predict(items) == y
    here, one, other = prepared()
    assert here.total() == prediction.SAMPLE and one.total() == other.total() == len(X) / 2 + prediction.SAMPLE
    assert model.predict(iter(items), beam=3) == y
    with pytest.raises(l2s.L2SError, match="item 150: the word 7"):
        model.predict([*items[:150], ["150", 7]])


def test_an_exception_that_cannot_travel_is_still_reported():
    class Refusal(Exception):
        def __init__(self, what, why):
            super().__init__(f"{what} {why}")

    def prepare(x, labels):
        if x == ["odd"]:
            raise Refusal("too", "odd")
        return words(x, labels)

    model = l2s.Model(replace(tag, prepare=prepare), "dagger", 1, n_jobs=2).fit(X, y)
    with pytest.raises(l2s.TaskError, match="Refusal: too odd"):
        model.predict([*X, ["odd"]])


@pytest.mark.parametrize("n_jobs", [2, 32])
def test_a_small_corpus_gives_the_model_of_one_worker(n_jobs, tmp_path, monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", DECISIONS)
    expected = saved(l2s.Model(tag, "dagger").fit(X, y), tmp_path)
    assert saved(l2s.Model(tag, "dagger", n_jobs=n_jobs).fit(X, y), tmp_path) == expected


@pytest.mark.filterwarnings("error")
def test_a_prepare_may_change_its_item_and_an_item_may_have_no_decision():
    def prepare(x, labels):
        assert x.pop() == "end"
        return words(x, labels)

    def items():
        return [[*x, "end"] for x in [[], *X]]

    assert l2s.Model(replace(tag, prepare=prepare), "dagger", n_jobs=2).fit(items(), [[], *y]).predict(items())[1:] == y


def test_a_learner_may_be_taught_by_one_item_alone():
    @l2s.task(history=0)
    def run(search, item):
        if search.predict([str(item)], oracle=item % 2) != item % 2 or item == 999:
            return search.predict(["odd"], oracle="last" if item == 999 else None, learner="rare")

    assert l2s.Model(run, l2s.DAgger(0), 1, n_jobs=2).fit(range(1000)).actions("rare") == ["last"]


@pytest.mark.parametrize("count, n_jobs, shards", [(39, 8, 0), (40, 8, 2), (159, 8, 3), (160, 8, 4), (160, 2, 2)])
def test_the_shards_grow_with_the_root_of_the_decisions(count, n_jobs, shards, monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", 250)
    parts, whole = [0], l2s.task(lambda search, _: [search.predict([str(i)], oracle=i % 2) for i in range(25)])
    monkeypatch.setattr(rounds, "mixed", lambda changes: parts.append(len(changes)) or mixed(changes))
    with joblib.parallel_config(backend="sequential"):
        l2s.Model(whole, "dagger", 1, n_jobs=n_jobs).fit([None] * count)
    assert max(parts) == shards


def test_numeric_features_get_two_shards_at_most(monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", 1)
    parts = []
    monkeypatch.setattr(rounds, "mixed", lambda changes: parts.append(len(changes)) or mixed(changes))
    with joblib.parallel_config(backend="sequential"):
        l2s.Model(classify, "dagger", 1, n_jobs=8).fit([({"x": i - 50.5}, i > 50) for i in range(100)])
    assert max(parts) == 2


def test_shards_learn_correlated_dense_features_as_well_as_one_worker(monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", DECISIONS)
    rng, least = np.random.default_rng(1), 4 * DECISIONS  # that are shared
    labels = rng.integers(12, size=least + 30_000)
    rows = (0.4 * rng.normal(size=(12, 32))[labels] + rng.normal(size=(least + 30_000, 32))) @ rng.normal(size=(32, 32))
    items = list(zip(rows, labels.tolist(), strict=True))
    with joblib.parallel_config(backend="sequential"):
        models = [l2s.Model(classify, "dagger", n_jobs=n_jobs).fit(items[:least]) for n_jobs in (1, 2)]
    one, two = (model.evaluate(items[least:])["loss"] for model in models)
    assert "bytes" in models[1].history[0] and two < one + 0.005


@pytest.mark.parametrize("decisions", [0.01, DECISIONS])
def test_a_released_checkpoint_of_two_workers_resumes(decisions, tmp_path, monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", decisions)
    checkpoint = shutil.copy(Path(__file__).parent / "models/v2-two-workers.checkpoint", tmp_path)
    model = l2s.Model(tag, "dagger", 3, n_jobs=2).fit(X, y, checkpoint=checkpoint)
    assert model.predict(X) == y and ["bytes" in each for each in model.history] == [False, False, decisions < 1]


EDITED_TASK = """
import l2s, edited_helper

@l2s.task(prepare=lambda x, y: list(zip(x, y or [None] * len(x))))
def tag(search, item):
    return [search.predict(edited_helper.features(word), oracle=gold) for word, gold in item]
"""


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """A model whose workers have run its task, the helper module of that, and a function that edits the helper."""

    def edit(prefix):
        (tmp_path / "edited_helper.py").write_text(f"PREFIX = {prefix!r}\nfeatures = lambda word: [PREFIX + word]")

    edit("first")
    (tmp_path / "edited_task.py").write_text(EDITED_TASK)
    monkeypatch.syspath_prepend(tmp_path)
    model = l2s.Model(importlib.import_module("edited_task").tag, "dagger", n_jobs=2).fit(X, y)
    assert model.predict(X) == y
    yield model, sys.modules["edited_helper"], edit
    del sys.modules["edited_task"], sys.modules["edited_helper"]


@pytest.mark.filterwarnings("error")
def test_workers_run_a_reloaded_helper(edited):
    model, helper, edit = edited
    edit("the second")
    importlib.reload(helper)
    assert model.fit(X, y).predict(X) == y and "bytes" in model.history[0]
    model.n_jobs = 1
    assert model.predict(X) == y


@pytest.mark.parametrize("change", ["file", "global"])
def test_code_that_workers_cannot_import_runs_here(edited, change, tmp_path, monkeypatch):
    model, helper, edit = edited
    monkeypatch.chdir(tmp_path)  # so the workers are new
    edit("the second") if change == "file" else setattr(helper, "PREFIX", "another")
    with pytest.warns(UserWarning, match="acts otherwise on the workers") as warnings:
        assert model.fit(X, y).predict(X) == y
    assert len(warnings) == 2


ENDLESS = """
import os, l2s
parent = os.getpid()

def run(search, item):
    if os.getpid() != parent:
        os.write(1, b"+")
        while True:
            pass

l2s.Model(l2s.task(run), n_jobs=2).fit(range(100))
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, signal.SIGINT])
def test_busy_workers_end_with_their_parent(ending):
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, bufsize=0) as parent:
        assert parent.stdout.read(1) + parent.stdout.read(1) == b"++"
        parent.send_signal(ending)
        # The pipe closes once every process that holds it has ended.
        assert select.select([parent.stdout], [], [], 60)[0] and parent.stdout.read(1) == b""


def test_only_changed_rows_travel():
    rng = np.random.default_rng(0)
    items = [([f"{i} {j}" for j in range(20)], int(rng.integers(30))) for i in range(300)]
    with in_threads():
        first, *_, last = (each["bytes"] for each in l2s.Model(classify, "dagger", 40, n_jobs=2).fit(items).history)
    assert last < first / 3


@pytest.mark.parametrize("shards", [2, 8, 32])
def test_shards_may_meet_different_actions_learners_and_scales(shards):
    @l2s.task(history=0)
    def run(search, item):
        size, label = item
        first = search.predict({"size": size}, oracle=size > 100, learner="large")
        if not first and size > 100:  # only after a mistake, so the survey never gets here
            search.predict(["sorry"], oracle=f"late {size % 3}", allowed=[f"late {size % 3}", "no"], learner="late")
        return search.predict([f"kind {size % 7}"], oracle=label), first

    items = [(size, f"k{size % 7}") for size in [*range(0, 60), *range(140, 200)]]
    with joblib.parallel_config(backend="sequential"):
        model = l2s.Model(run, l2s.DAgger(0), 12, n_jobs=shards).fit(items)
        assert model.predict(items) == [(label, size > 100) for size, label in items]
    assert "no" in model.actions("late")


def test_a_mix_weighs_the_steps_by_their_evidence():
    def taught(learner, features, costs):
        Classifiers().add(None, [0, 1], learner).update([features], [costs])
        return learner

    def table(state):
        rows = state["weights"]["rows"]
        cells = zip(np.repeat(rows["keys"], rows["counts"]).tolist(), rows["actions"].tolist(), strict=True)
        return dict(zip(cells, rows["entries"].T, strict=True))

    base = taught(l2s.Linear().build(), ["old", "both"], [0, 1])
    copies = [taught(base.copy(), ["both", "left"], [1, 0]), taught(base.copy(), ["both", "right", "x"], [0, 3])]
    before, after = table(base.state(True)), [table(each.state(True)) for each in copies]
    base.absorb(mixed([each.changes(base) for each in copies]))
    found = table(base.state(True))
    assert found.keys() == after[0].keys() | after[1].keys()
    for cell, (weight, squares, _) in found.items():
        start = before.get(cell, np.zeros(3))
        moves = np.array([each.get(cell, start) - start for each in after])
        shares = moves[:, 1] / (moves[:, 1].sum() or 1)
        assert squares == pytest.approx(start[1] + moves[:, 1].sum())
        assert weight == pytest.approx(start[0] + moves[:, 0] @ shares**0.35, abs=1e-6)


SCRIPT = """
import pickle, subprocess, sys
import l2s
from toys import sentences

class Tags(list):
    pass

def step(search, ex):
    return search.predict(ex, oracle=ex.label)

@l2s.task(prepare=l2s.features.words)
def mine(search, examples):
    return Tags([step(search, examples[0]), *mine(search, examples[1:])] if examples else [])

l2s.training.parallel.sharding.DECISIONS = 1
X, y = sentences(100)
model = l2s.Model(mine, "dagger", n_jobs=2).fit(X, y)
assert model.predict(X) == y and type(model.predict(X)[0]) is Tags
other = "import pickle, sys; print(*pickle.load(sys.stdin.buffer).predict([['a', 'cat']])[0])"
subprocess.run([sys.executable, "-c", other], input=pickle.dumps(model), check=True)
"""


def test_a_task_in_main():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=os.path.dirname(__file__)) == b"DET NOUN\n"


def test_a_dask_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    model = l2s.Model(
        replace(tag, function=lambda search, examples: [os.getpid(), tagging(search, examples)]), n_jobs=2
    )
    with in_threads():
        expected = saved(model.fit(X, y), tmp_path)
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        client.run(sys.path.append, os.path.dirname(__file__))
        assert saved(model.fit(X, y), tmp_path) == expected
        pids, tags = zip(*model.predict(X), strict=True)
        assert list(tags) == y and set(pids) <= set(client.run(os.getpid).values())


@pytest.mark.parametrize("beam", [None, 4, "exact"])
def test_threads_share_one_model(beam, tmp_path):
    l2s.Model(tag, "dagger").fit(X, y).save(tmp_path / "model")
    rng = np.random.default_rng(0)
    texts = [[[f"é{rng.integers(10**6)}", *x] for x in sentences(25, seed)[0]] for seed in range(16)]
    expected = [l2s.load(tmp_path / "model", tag).predict(each, beam) for each in texts]
    model, interval = l2s.load(tmp_path / "model", replace(tag, prepare=words.extend())), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        found = joblib.Parallel(8, backend="threading")(joblib.delayed(model.predict)(each, beam) for each in texts)
    finally:
        sys.setswitchinterval(interval)
    assert found == expected


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True, 10**6])
def test_a_bad_worker_count(n_jobs):
    with pytest.raises(l2s.L2SError, match="n_jobs"):
        l2s.Model(tag, n_jobs=n_jobs)
