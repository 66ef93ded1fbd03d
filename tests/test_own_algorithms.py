"""A user's algorithm has all that a bundled one has: files, pickles, workers, state, phases, batches and a decoder."""

import pickle

import pytest
from toys import sentences, tag

import l2s
from l2s.decoding import Decoder, ExactSearch
from l2s.graph import learned, reference
from l2s.training.parallel import sharding

X, Y = sentences(40)


def cloning():
    """A class that no other process can import."""

    class LOLS(l2s.Algorithm):  # the name of a bundled one
        def __init__(self, helper=len):
            self.helper = helper

        def train(self, graph, epoch):
            for node in graph.run(reference).nodes:
                node.learn({action: action not in node.oracle for action in node.actions})

    return LOLS


class Counting(cloning()):
    def train(self, graph, epoch):
        epoch.state["items"] = epoch.state.get("items", 0) + 1
        super().train(graph, epoch)


class Merging(Counting):
    def merge(self, before, shards):
        start = before.get("items", 0)
        return {"items": start + sum(shard.get("items", 0) - start for shard in shards)}


def counted(model):
    return model.state(resumable=True)["trainer"]["tallies"]["items"]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_it_learns_the_weights_of_the_bundled_one(n_jobs, monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", 1)
    own, bundled = (l2s.Model(tag, each, 2, n_jobs=n_jobs).fit(X, Y) for each in (cloning()(), "exactimitation"))
    assert own.nbest(X[0], 3) == bundled.nbest(X[0], 3)
    assert ("bytes" in own.history[0]) == (n_jobs > 1)


def test_it_loads_without_its_class_and_trains_again_with_it(tmp_path):
    model = l2s.Model(tag, cloning()(), 1).fit(X, Y)
    model.save(tmp_path / "model", resumable=True)
    l2s.load(tmp_path / "model", tag).save(tmp_path / "again", resumable=True)
    loaded = l2s.load(tmp_path / "again", tag)
    assert loaded.nbest(X[0], 3, beam=4) == model.nbest(X[0], 3, beam=4)
    with pytest.raises(l2s.L2SError, match=r"model\.algorithm = LOLS"):
        loaded.partial_fit(X, Y)
    loaded.algorithm, unpickled = cloning()(), pickle.loads(pickle.dumps(model))
    assert len({repr(each.partial_fit(X, Y).nbest(X[0], 3)) for each in (loaded, unpickled, model)}) == 1


def test_state_lasts_through_a_checkpoint(tmp_path):
    l2s.Model(tag, Counting(), 1).fit(X, Y, checkpoint=tmp_path / "checkpoint")
    model = l2s.Model(tag, Counting(), 3).fit(X, Y, checkpoint=tmp_path / "checkpoint")
    assert counted(model) == 3 * len(X)


def test_state_is_merged_across_workers_or_refused(monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", 1)
    model = l2s.Model(tag, Merging(), 2, n_jobs=2).fit(X, Y)
    assert counted(model) == model.state(resumable=True)["trainer"]["items_seen"] >= 2 * len(X)
    with pytest.raises(l2s.L2SError, match="needs a `merge"):
        l2s.Model(tag, Counting(), 2, n_jobs=2).fit(X, Y)


def test_reinforce_keeps_its_unit_on_workers(monkeypatch):
    shards = [{"excess": (1, 8.0)}, {}, {"excess": (3, 4.0)}]
    assert l2s.Reinforce().merge({}, shards) == {"excess": (3, 5.0)}
    monkeypatch.setattr(sharding, "DECISIONS", 1)
    models = [l2s.Model(tag, "reinforce", epochs, n_jobs=2).fit(X, Y) for epochs in (1, 4)]
    early, late = (model.state(True)["trainer"]["tallies"]["excess"][0] for model in models)
    assert 0 < early < late


def test_an_algorithm_that_does_not_mix_trains_in_one_process(monkeypatch):
    monkeypatch.setattr(sharding, "DECISIONS", 1)
    alone, shared = (l2s.Model(tag, "actorcritic", 2, n_jobs=n).fit(X, Y) for n in (1, 2))
    assert alone.nbest(X[0], 3) == shared.nbest(X[0], 3)


def test_phases_and_batches():
    sizes = []

    class Batched(cloning()):
        batch_size = 16

        def phase(self, number):
            return l2s.DAgger() if number == 0 else self

        def train_batch(self, graphs, epoch):
            sizes.append((epoch.number, len(graphs)))
            for graph in graphs:
                self.train(graph, epoch)

    assert l2s.Model(tag, Batched(), 2).fit(X, Y).predict(X) == Y
    assert sizes == [(1, 16), (1, 16), (1, 8)]


def test_a_bundled_decoder_is_saved(tmp_path):
    class Exact(cloning()):
        is_global = True

        def decoder(self, beam):
            return ExactSearch()

    (model := l2s.Model(tag, Exact(), 1).fit(X, Y)).save(tmp_path / "model")
    loaded = l2s.load(tmp_path / "model", tag)
    assert loaded.nbest(X[0], 5) == model.nbest(X[0], 5) and loaded.marginals(X[0]) == model.marginals(X[0])


def test_an_own_decoder_is_used_and_never_replaced_in_silence(tmp_path):
    class Contrary(Decoder):
        def paths(self, graph, count=1):
            yield 0.0, graph.run(learned, {0: "VERB"}).options

    class Own(cloning()):
        def decoder(self, beam):
            return Contrary()

    (model := l2s.Model(tag, Own(), 1).fit(X, Y)).save(tmp_path / "model")
    outputs = model.predict(X)
    assert {tags[0] for tags in outputs} == {"VERB"}
    wrong = sum(a != b for tags, gold in zip(outputs, Y, strict=True) for a, b in zip(tags, gold, strict=True))
    assert model.evaluate(X, Y)["loss"] == pytest.approx(wrong / len(X))
    with pytest.raises(l2s.L2SError, match="use its decoder"):
        l2s.load(tmp_path / "model", tag).predict(X)


def test_a_subclass_of_the_bandit_keeps_its_open_decisions(tmp_path):
    class Mine(l2s.BanditLOLS):
        pass

    model = l2s.Model(tag, Mine()).fit(X, Y)
    decision = model.act(X[0])
    model.save(tmp_path / "model")
    loaded = l2s.load(tmp_path / "model", tag)
    with pytest.raises(l2s.L2SError, match="algorithm = Mine"):
        loaded.feedback(decision, 1)
    loaded.algorithm = Mine()
    for each in (loaded, pickle.loads(pickle.dumps(model))):
        each.feedback(decision, 1)
        with pytest.raises(l2s.L2SError, match="feedback already"):
            each.feedback(decision, 1)


def test_one_that_learns_nothing_is_refused():
    class Idle(l2s.Algorithm):
        def train(self, graph, epoch):
            pass

    with pytest.raises(l2s.TaskError, match="nothing to learn"):
        l2s.Model(tag, Idle()).fit(X, Y)
