import copy
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from toys import LEXICON, sentences

import l2s

pytest.importorskip("torch")
import torch
from torch import nn

from l2s.integrations.torch import Neural
from l2s.integrations.torch.losses import flow
from l2s.integrations.torch.optimising import Optimiser

torch.set_num_threads(1)
WORDS, TAGS = sorted({word for words in LEXICON.values() for word in words}), list(LEXICON)
X, y = sentences(48)
ADAM = partial(torch.optim.Adam, lr=0.03)


class Net(nn.Module):
    def __init__(self, dropout=0.0):
        super().__init__()
        self.words, self.tags, self.dropout = nn.Embedding(len(WORDS), 8), nn.Embedding(4, 8), nn.Dropout(dropout)
        self.lstm, self.cell = nn.LSTM(8, 4, bidirectional=True), nn.GRUCell(16, 8)

    def encode(self, words):
        return self.lstm(self.dropout(self.words(torch.tensor([WORDS.index(word) for word in words]))))[0]

    def step(self, vector, state, tag):
        return self.cell(torch.cat([vector, self.tags.weight[[*TAGS, None].index(tag)]]), state)


@l2s.task(prepare=lambda words, tags: (words, tags or [None] * len(words)), actions=TAGS, history=0)
def recurrent(search, item):
    tags, state = [None], None
    for vector, gold in zip(search.once(partial(search.module.encode, item[0])), item[1], strict=True):
        state = search.once(partial(search.module.step, vector, state, tags[-1]))
        tags.append(search.predict(state, oracle=gold))
        search.loss(tags[-1] != gold)
    return tags[1:]


@l2s.task(prepare=recurrent.prepare, markov=True)
def flat(search, item):
    tags = []
    for vector, gold in zip(search.once(partial(search.module.encode, item[0])), item[1], strict=True):
        tags.append(search.predict(search.module.dropout(vector), oracle=gold))
        search.loss(tags[-1] != gold)
    return tags


def content(model, tmp_path):
    model.save(tmp_path / "model", resumable=True)
    return (tmp_path / "model").read_bytes()


def test_imitation_has_the_gradients_of_teacher_forcing():
    found, expected, start = [], [], Net()

    class Recording(torch.optim.SGD):
        def __init__(self, parameters, log):
            super().__init__(parameters, lr=0.5)
            self.log = log

        def step(self):
            self.log.append([each.grad.clone() for each in self.param_groups[0]["params"]])
            super().step()

    learner = Neural(start, partial(Recording, log=found), batch_size=4)
    l2s.Model(recurrent, "exactimitation", learner=learner).partial_fit(X[:12], y[:12])

    net, head = copy.deepcopy(start), nn.Linear(8, 3)
    nn.init.zeros_(head.weight), nn.init.zeros_(head.bias)
    optimiser = Recording([*net.parameters(), *head.parameters()], expected)
    for batch in range(0, 12, 4):
        optimiser.zero_grad()
        for words, tags in zip(X[batch : batch + 4], y[batch : batch + 4], strict=True):
            state, states = None, []
            for vector, before in zip(net.encode(words), [None, *tags], strict=False):
                states.append(state := net.step(vector, state, before))
            wanted = torch.tensor([TAGS.index(tag) for tag in tags])
            (nn.functional.cross_entropy(head(torch.stack(states)), wanted, reduction="sum") / 4).backward()
        optimiser.step()

    assert len(found) == len(expected) == 3 and expected[2][0].abs().max() > 1e-3
    for ours, theirs in zip(found, expected, strict=True):
        torch.testing.assert_close([*ours[:-1], ours[-1][1]], theirs, atol=1e-5, rtol=1e-4)


def test_the_loss_is_the_flow_between_all_pairs():
    generator = torch.Generator().manual_seed(0)
    scores, costs = torch.randn(50, 6, generator=generator), torch.randint(4, (50, 6), generator=generator).float()
    allowed = (torch.rand(50, 6, generator=generator) < 0.7).index_fill(1, torch.tensor(0), True)
    chances, expected = scores.masked_fill(~allowed, -torch.inf).softmax(1), torch.zeros(50, 6)
    for row, dear, cheap in product(range(50), range(6), range(6)):
        if allowed[row, cheap] and costs[row, dear] > costs[row, cheap]:
            amount = chances[row, dear] * (costs[row, dear] - costs[row, cheap])
            expected[row, dear] += amount
            expected[row, cheap] -= amount
    torch.testing.assert_close(flow(scores, costs * allowed, allowed), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("costs, best", [([[20, 0], [0, 1], [0, 1], [0, 1], [0, 1]], 1), ([[0, 4, 10], [10, 4, 0]], 1)])
def test_it_seeks_the_least_expected_cost(costs, best):
    task = l2s.task(
        lambda search, row: search.predict(torch.ones(1), costs=dict(enumerate(row))), actions=range(len(costs[0]))
    )
    model = l2s.Model(task, "aggrevate", 20, learner=Neural(optimizer=ADAM, batch_size=10)).fit(costs * 10)
    assert model.predict(costs[:1]) == [best]


@pytest.mark.parametrize(
    "task, algorithm",
    [
        *product([recurrent], ["dagger", "aggrevate", "lols", "searn", "maxviolation", "reinforce", "mixer"]),
        *product([flat], ["lols", "crf", "actorcritic"]),
    ],
)
def test_every_algorithm_and_decoder(task, algorithm):
    epochs, rate = (12, 0.015) if algorithm in ("reinforce", "actorcritic") else (5, 0.03)
    learner = Neural(partial(Net, 0.1), partial(ADAM, lr=rate), batch_size=4)
    model = l2s.Model(task, algorithm, epochs, learner=learner).fit(X, y)
    least = 0.75 if algorithm == "actorcritic" else 1  # on some seeds it never finds the rarest tag
    for beam in (None, 4):
        assert l2s.metrics.tag_scores(y, model.predict(X, beam))["accuracy"] >= least and torch.is_grad_enabled()
    assert model.trace(X[0], y[0])[0].costs == {"DET": 0, "NOUN": 1, "VERB": 1}


def test_a_wide_beam_finds_the_best_of_all_outputs():
    model = l2s.Model(recurrent, "dagger", 1, learner=Neural(Net)).fit(X, y)
    words, state = X[0][:3], model.state(False)["trainer"]
    net, head, scores = Net(), state["heads"][0][2]["head"], {}
    net.load_state_dict({name: torch.tensor(each) for name, each in state["backbone"]["module"].items()})
    for tags in product(TAGS, repeat=3):
        hidden, scores[tags] = None, 0.0
        for vector, before, tag in zip(net.encode(words), [None, *tags], tags, strict=False):
            hidden = net.step(vector, hidden, before)
            logits = torch.tensor(head["weight"]) @ hidden + torch.tensor(head["biases"][1])
            scores[tags] += logits.log_softmax(0)[TAGS.index(tag)].item()
    assert {tuple(tags): score for tags, score in model.nbest(words, 27)} == pytest.approx(scores, abs=1e-5)


def test_the_encoder_runs_once_an_item_and_roll_outs_have_no_gradients(monkeypatch):
    calls = []

    class Counting(Net):
        def encode(self, words):
            calls.append(("encode", torch.is_grad_enabled(), self.training))
            return super().encode(words)

        def step(self, *arguments):
            calls.append(("step", torch.is_grad_enabled(), self.training))
            return super().step(*arguments)

    monkeypatch.setattr(l2s.graph.audit, "is_due", lambda *_: False)
    model = l2s.Model(recurrent, "lols", 1, learner=Neural(Counting)).fit(X[:10], y[:10])
    lengths = np.array([len(words) for words in X[:10]])
    # One more run of each item is the reference pass. Two actions at each step deviate, and run to the end.
    assert calls.count(("encode", True, True)) == calls.count(("encode", False, False)) == 10
    assert calls.count(("step", True, True)) == lengths.sum()
    assert calls.count(("step", False, False)) <= (lengths + 3 * lengths * (lengths - 1) // 2).sum()
    assert len(set(calls)) == 4
    calls.clear()
    model.predict(X[:1], beam=8)
    assert [call[0] for call in calls].count("encode") == 1


def test_choose_allowed_and_actions_that_come_late():
    @l2s.task(history=0)
    def run(search, item):
        values, label = item
        best = search.choose([torch.tensor([each]) for each in values], oracle=int(np.argmax(values)))
        allowed = [label, "other"]
        return best, search.predict(np.eye(4)[int(label)], oracle=label, allowed=allowed, learner="label")

    rng = np.random.default_rng(0)
    items = [(rng.random(rng.integers(1, 6)).tolist(), str(i // 20)) for i in range(80)]
    model = l2s.Model(run, "dagger", learner=Neural(optimizer=ADAM, batch_size=2)).partial_fit(items)
    assert model.predict(items) == [(np.argmax(values), label) for values, label in items]


@pytest.mark.parametrize("optimizer", [ADAM, torch.optim.Adagrad, partial(torch.optim.SGD, lr=0.1, momentum=0.9)])
def test_saving_and_resuming(optimizer, tmp_path):
    learner = Neural(partial(Net, 0.2), optimizer)
    new = partial(l2s.Model, flat, "dagger", learner=learner)
    state = torch.random.get_rng_state()
    expected = content(new(3).fit(X, y, (X[:9], y[:9])), tmp_path)
    assert torch.equal(state, torch.random.get_rng_state())
    new(2).fit(X, y, (X[:9], y[:9]), checkpoint=tmp_path / "checkpoint")
    model = new(3).fit(X, y, (X[:9], y[:9]), checkpoint=tmp_path / "checkpoint")
    assert content(model, tmp_path) == expected
    loaded = l2s.load(tmp_path / "model", flat, learner=learner)
    assert loaded.nbest(X[0], 2) == pickle.loads(pickle.dumps(model)).nbest(X[0], 2) == model.nbest(X[0], 2)
    assert content(loaded.partial_fit(X, y), tmp_path) == content(model.partial_fit(X, y), tmp_path)
    assert l2s.load(tmp_path / "model", replace(flat, defaults={"learner": learner})).predict(X) == model.predict(X)
    with pytest.raises(l2s.ModelFileError, match="give its `learner=`"):
        l2s.load(tmp_path / "model", flat)
    with pytest.raises(l2s.ModelFileError, match="another module"):
        l2s.load(tmp_path / "model", flat, learner=Neural(nn.Linear(1, 1)))


class Keeping(nn.Linear):
    def forward(self, vector):
        self.kept = {"outputs": [super().forward(vector)]}
        return self.kept["outputs"][0]


class Counted(nn.Linear):
    """Its extra state is of every kind, and sways its output."""

    def __init__(self):
        super().__init__(3, 3)
        self.extra = {"calls": 0, "pair": ("tuple", torch.ones(1)), "array": np.arange(2), "raw": [b"ab", None]}

    def forward(self, vector):
        self.extra["calls"] += self.training
        assert self.extra["pair"][0] == "tuple" and self.extra["raw"] == [b"ab", None]
        return super().forward(vector) * self.extra["pair"][1] + self.extra["calls"] % 7 + self.extra["array"].max()

    def get_extra_state(self):
        return self.extra

    def set_extra_state(self, state):
        self.extra = state


class Buffered(nn.Linear):
    def __init__(self, convert):
        super().__init__(3, 4)
        self.register_buffer("mixer", convert(torch.eye(4) * torch.rand(4)))

    def forward(self, vector):
        return self.mixer.to_dense().abs() @ super().forward(vector)


class Looked(nn.Embedding):
    """Its gradients are sparse, and so is their momentum."""

    def forward(self, vector):
        return super().forward(vector.argmax())


MODULES = {
    "weight norm": lambda: nn.utils.weight_norm(nn.Linear(3, 3)),
    "spectral norm": lambda: nn.utils.spectral_norm(nn.Linear(3, 3)),
    "kept activation": partial(Keeping, 3, 3),
    "extra state": Counted,
    "coordinates": partial(Buffered, torch.Tensor.to_sparse),
    "rows": partial(Buffered, torch.Tensor.to_sparse_csr),
    "blocks": partial(Buffered, lambda dense: dense.to_sparse_bsc((2, 2))),
    "complex": partial(Buffered, lambda dense: dense * 1j),
    "sparse gradient": partial(Looked, 3, 3, sparse=True),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("given", ["maker", "module"])
@pytest.mark.parametrize("kind", MODULES)
def test_any_module_is_trained_copied_and_saved(kind, given, tmp_path):
    @l2s.task(prepare=lambda place, label: (torch.eye(3)[place], label), history=0)
    def run(search, item):
        search.loss((guess := search.predict(search.module(item[0]), oracle=item[1])) != item[1])
        return guess

    torch.manual_seed(0)
    module, data = MODULES[kind] if given == "maker" else MODULES[kind](), ([0, 1, 2] * 4, list("abc") * 4)
    learner = copy.deepcopy(Neural(module, partial(torch.optim.SGD, lr=0.01, momentum=0.5), batch_size=2))
    model = l2s.Model(run, "dagger", 3, seed=1, learner=learner).fit(*data, dev=data)
    content(model, tmp_path)
    loaded = l2s.load(tmp_path / "model", run, learner=learner)
    assert loaded.nbest(0, 3) == model.nbest(0, 3)
    assert content(loaded.partial_fit(*data), tmp_path) == content(model.partial_fit(*data), tmp_path)


@pytest.mark.parametrize("capturable, device", [(False, "cpu"), (True, "meta")])
def test_the_count_of_steps_is_restored_where_the_optimiser_keeps_it(capturable, device):
    optimiser = Optimiser(partial(torch.optim.Adam, capturable=capturable))
    optimiser.restore(parameter := nn.Parameter(torch.ones(1, device="meta")), {"step": np.array(2.0)})
    assert optimiser._states[parameter]["step"].device.type == device


def test_only_the_learners_own_device_is_seeded(monkeypatch):
    states, generator = {0: "first", 1: "second"}, torch.Generator
    monkeypatch.setattr(torch, "Generator", lambda device: generator())
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: states[device.index])
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: states.update({device.index: state}))
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: states.update(dict.fromkeys(states, seed)))
    seen = []
    Neural(lambda: seen.append(dict(states)) or nn.Module(), device="cuda:1").start(None, 0)
    assert seen[0][0] == "first" and isinstance(seen[0][1], torch.Tensor) and states == {0: "first", 1: "second"}


OUTSIDE = nn.Linear(2, 2)


@pytest.mark.parametrize(
    "features, message",
    [
        (lambda: OUTSIDE(torch.ones(2)), "never be trained"),
        (lambda: torch.ones(1, 2), r"shape \(1, 2\)"),
        (lambda: ["word"], "1-D tensor"),
        (lambda: torch.full([2], torch.nan), "NaN"),
        (lambda: torch.rand(2), "random"),
    ],
)
def test_mistakes_are_named(features, message):
    task = l2s.task(lambda search, label: search.predict(features, oracle=label))
    with pytest.raises(l2s.TaskError, match=message):
        l2s.Model(task, "dagger", learner=Neural()).fit([0, 1, 0])
    assert torch.is_grad_enabled()


def test_a_recurrent_state_breaks_the_markov_promise():
    task = replace(recurrent, markov=True, history=1)
    with pytest.raises(l2s.TaskError, match="breaks the promise"):
        l2s.Model(task, learner=Neural(Net)).fit(X, y)
    assert not l2s.check(task, X, y, learner=Neural(Net)).ok and l2s.check(flat, X, y, learner=Neural(Net)).ok


@pytest.mark.parametrize("arguments, low, high", [(["bilstm.py"], 0.8, 1), (["transducer.py", "dagger", "60"], 0, 7)])
def test_the_examples(arguments, low, high):
    shown = subprocess.check_output([sys.executable, *arguments], cwd=Path(__file__).parent.parent / "examples")
    assert low < float(shown.split()[-1]) <= high


def test_a_released_neural_model_opens():
    folder = Path(__file__).parent / "models"
    [(output, score)] = l2s.load(folder / "v2-neural.l2s", flat, learner=Neural(Net)).nbest(["a", "can", "can"], 1)
    assert [output, pytest.approx(score, rel=1e-3)] == json.loads((folder / "expected.json").read_text())["v2-neural"]


def test_a_bandit_refuses_a_neural_learner():
    l2s.BanditLOLS().require_learner(l2s.Linear())
    with pytest.raises(l2s.L2SError, match="needs the linear learner"):
        l2s.BanditLOLS().require_learner(Neural())
