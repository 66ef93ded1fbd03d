"""A recurrent decoder with attention, trained on edit distance: python examples/transducer.py [ALGORITHM [WORDS]]

It restores words of a made-up language after a channel has dropped, doubled and changed their letters.
"""

import sys
from functools import partial
from random import Random

import torch
from torch import nn

import l2s
from l2s.integrations.torch import Neural

LETTERS, STOP, SIZE = "aiuktn", "$", 48
NUMBERS = {letter: number for number, letter in enumerate(LETTERS + STOP)}
SYLLABLES = ["ka", "kun", "ti", "tta", "ni", "nau", "ik", "u"]


def corpus(count, seed):
    """Garbled words, and the words that they were."""
    random = Random(seed)
    words = ["".join(random.choices(SYLLABLES, k=random.randint(3, 6))) for _ in range(count)]
    garbled = partial(random.choices, weights=[80, 7, 7, 6])
    return ["".join(garbled([c, "", c + c, random.choice(LETTERS)])[0] for c in word) for word in words], words


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(len(NUMBERS), SIZE)
        self.encoder, self.cell = nn.LSTM(SIZE, SIZE // 2, bidirectional=True), nn.GRUCell(2 * SIZE, SIZE)

    def encode(self, text):
        return self.encoder(self.embedding(torch.tensor([NUMBERS[letter] for letter in text + STOP])))[0]

    def forward(self, memory, state, letter):
        """The state after a letter: the recurrent vector, and what it attends to."""
        hidden, context = (torch.zeros(SIZE), memory[0]) if state is None else state.chunk(2)
        hidden = self.cell(torch.cat([self.embedding.weight[NUMBERS[letter]], context]), hidden)
        return torch.cat([hidden, (memory @ hidden).softmax(0) @ memory])


def extended(distances, gold, letter):
    """The edit distances from an output to each prefix of `gold`, once a letter is added to the output."""
    row = [distances[0] + 1]
    for i, wanted in enumerate(gold):
        row.append(min(row[i] + 1, distances[i + 1] + 1, distances[i] + (letter != wanted)))
    return row


def costs(distances, gold):
    """The least edit distance that is still in reach after each action."""
    least = min(distances)
    good = {gold[i] for i in range(len(gold)) if distances[i] == least}
    return {letter: least + (letter not in good) for letter in LETTERS} | {STOP: distances[-1]}


@l2s.task(
    prepare=lambda text, gold: (text, gold),
    actions=list(NUMBERS),
    history=0,
    max_steps=24,
    stop=STOP,
    defaults={
        "algorithm": l2s.LOLS(beta=0.8),
        "epochs": 10,
        "learner": Neural(Decoder, partial(torch.optim.Adam, lr=0.005), clip=5),
    },
)
def restore(search, item):
    (text, gold), decoder = item, search.module
    memory = search.once(partial(decoder.encode, text))
    output, state, letter, distances = "", None, STOP, range(len(gold or "") + 1)
    while True:
        state = search.once(partial(decoder, memory, state, letter))
        letter = search.predict(state, costs=gold and partial(costs, distances, gold))
        if letter == STOP:
            search.loss(distances[-1])
            return output
        output, distances = output + letter, search.once(partial(extended, distances, gold or "", letter))


if __name__ == "__main__":
    algorithm, count = [*sys.argv[1:], *[None, "1000"][len(sys.argv) - 1 :]]
    torch.set_num_threads(1)  # one step is too little work to share
    model = l2s.Model(restore, algorithm).fit(*corpus(int(count), 0), dev=corpus(int(count) // 4, 1))
    print(f"mean edit distance {model.evaluate(*corpus(int(count), 2))['loss']:.3f}")
