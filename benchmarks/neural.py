"""Neural policies, on one core: python benchmarks/neural.py"""

import copy
import tempfile
from dataclasses import replace
from functools import partial
from random import Random
from statistics import mean

import torch
from common import describe_machine, example, race, table, tagged, timed

import l2s

bilstm, transducer = example("bilstm"), example("transducer")
SEEDS, WORDS, EPOCHS, REFINING = range(3), 1000, 10, 3


def by_hand(items, module, step):
    """One epoch of teacher forcing, with the same mini-batches and optimiser."""
    head = torch.nn.LazyLinear(17)
    head(step(module, items[0])[0])
    optimiser = torch.optim.Adam([*module.parameters(), *head.parameters()], lr=0.005)

    def epoch():
        for start in range(0, len(items), 8):
            vectors, wanted = zip(*(step(module, item) for item in items[start : start + 8]), strict=True)
            (
                torch.nn.functional.cross_entropy(head(torch.cat(vectors)), torch.cat(wanted), reduction="sum") / 8
            ).backward()
            optimiser.step()
            optimiser.zero_grad()

    return timed(epoch)


def through_l2s(task, X, y):
    """A later epoch's time: the first also has the reference pass."""
    first, second = l2s.Model(task, "exactimitation", 2, progress=False).fit(X, y).history
    return second["seconds"] - first["seconds"], first["seconds"]


def tagger_step(module, item):
    return module.lstm(module.dropout(module.embedding(item[0]).flatten(1)))[0], item[1]


def decoder_step(module, item):
    memory, state, states = module.encode(item[0]), None, []
    for letter in transducer.STOP + item[1]:
        states.append(state := module(memory, state, letter))
    return torch.stack(states), item[2]


def overhead():
    X, y = (each[::12] for each in tagged("ud-ewt", "train"))
    known, tags = bilstm.vocabulary(X, y), sorted({tag for each in y for tag in each})
    sentences = [
        bilstm.prepare(x, torch.tensor(list(map(tags.index, each))), known) for x, each in zip(X, y, strict=True)
    ]
    texts, golds = transducer.corpus(500, 0)
    wanted = [torch.tensor([transducer.NUMBERS[letter] for letter in gold + transducer.STOP]) for gold in golds]
    for title, hand, ours in [
        ("BiLSTM tagger", (sentences, bilstm.Encoder(known), tagger_step), (bilstm.tag, X, y)),
        (
            "Recurrent decoder",
            (list(zip(texts, golds, wanted, strict=True)), transducer.Decoder(), decoder_step),
            (transducer.restore, texts, golds),
        ),
    ]:
        (theirs, _), (later, first) = race(lambda hand=hand: by_hand(*hand), lambda ours=ours: through_l2s(*ours))
        yield [
            title,
            f"{theirs:.2f} s",
            f"{later:.2f} s, {later / theirs:.2f}x",
            f"{first:.2f} s, {first / theirs:.2f}x",
        ]


def refined(start, algorithm, train, dev):
    """The best on dev of some more epochs, at a tenth of the learning rate. The starting policy is no candidate."""
    learner, candidates = replace(start.learner, optimizer=partial(torch.optim.Adam, lr=0.0005)), []
    with tempfile.TemporaryDirectory() as folder:
        start.save(f"{folder}/model")
        model = l2s.load(f"{folder}/model", start.task, learner=learner)
    model.algorithm = algorithm
    for epoch in range(REFINING):
        model.partial_fit(*zip(*Random(epoch).sample(list(zip(*train, strict=True)), WORDS), strict=True))
        candidates.append((model.evaluate(*dev)["loss"], copy.deepcopy(model)))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def decoders():
    train, dev, test = transducer.corpus(WORDS, 0), transducer.corpus(500, 1), transducer.corpus(1000, 2)
    losses = {}
    for seed in SEEDS:
        forced = l2s.Model(transducer.restore, "exactimitation", EPOCHS, seed).fit(*train, dev=dev)
        rolled = l2s.Model(transducer.restore, l2s.LOLS(beta=0.8), EPOCHS, seed).fit(*train, dev=dev)
        kept = min(forced.history, key=lambda record: record["dev"]["loss"])["epoch"]
        models = {
            "Teacher forcing": forced,
            "LOLS": rolled,
            "Teacher forcing, then more of it": refined(forced, l2s.ExactImitation(), train, dev),
            "Teacher forcing, then MIXER": refined(forced, l2s.Mixer(warmup=kept, pace=4), train, dev),
            "Teacher forcing, then actor-critic": refined(forced, l2s.ActorCritic(), train, dev),
            "LOLS, then more of it": refined(rolled, rolled.algorithm, train, dev),
        }
        for title, model in models.items():
            losses.setdefault(title, []).append(model.evaluate(*test)["loss"])
    return [[title, *(f"{loss:.3f}" for loss in [*each, mean(each)])] for title, each in losses.items()]


if __name__ == "__main__":
    describe_machine()
    torch.set_num_threads(1)
    table("One epoch of imitation", ["Model", "By hand", "l2s", "l2s, first epoch"], overhead())
    table("Mean edit distance on test", ["Training", *(f"Seed {seed}" for seed in SEEDS), "Mean"], decoders())
