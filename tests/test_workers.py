import os
import signal
import subprocess
import sys
from dataclasses import replace

import joblib
import numpy as np
import pytest
from toys import classify, sentences, tag, tagging

import l2s
from l2s.features import Example, words
from l2s.learners.mixing import mixed
from l2s.search.actions import Actions
from l2s.search.heads import Heads
from l2s.search.lessons import teach

X, y = sentences(200)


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


def test_a_killed_worker_changes_nothing(tmp_path):
    flag, calls = tmp_path / "armed", []

    def run(search, examples):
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
    assert saved(model.fit(X, y), tmp_path) == expected and not flag.exists()


def test_workers_that_keep_dying_end_the_run():
    with pytest.raises(l2s.L2SError, match="died 3 times"):
        l2s.Model(l2s.task(lambda search, x: os._exit(1)), n_jobs=2).fit(X)


def test_workers_prepare_their_shards_and_predict(tmp_path):
    parent = os.getpid()

    def prepare(x, labels):
        assert os.getpid() != parent
        return words(x, labels)

    model = l2s.Model(replace(tag, prepare=prepare), "dagger", n_jobs=2).fit(X, y)
    assert model.predict(X) == model.predict(iter(X), beam=3) == y
    with pytest.raises(l2s.L2SError, match="item 150: the word 7"):
        model.predict([*X[:150], [7]])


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
        teach(Heads([(None, Actions([0, 1]), learner)]), None, [0, 1], [Example(features)], [], costs, 1.0)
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
        assert squares == pytest.approx(start[1] + moves[:, 1].sum())
        shares = (moves[:, 1] / (moves[:, 1].sum() or 1)) ** 0.75
        assert weight == pytest.approx(start[0] + moves[:, 0] @ shares, abs=1e-6)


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
