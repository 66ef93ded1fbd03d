"""A BiLSTM tagger: python examples/bilstm.py [TRAIN.conllu TEST.conllu]"""

import sys
from collections import Counter
from functools import partial

import torch
from tagger import read
from torch import nn

import l2s
from l2s.integrations.torch import Neural


def views(word):
    return f"word {word.lower()}", f"ending {word[-3:].lower()}", f"shape {word[:1].isupper()} {word.isalpha()}"


def vocabulary(X, y):
    """A number for each view that occurs twice. The others share 0, which so gets trained for unseen words."""
    counts = Counter(view for words in X for word in words for view in views(word))
    return {view: number for number, view in enumerate((view for view in counts if counts[view] > 1), 1)}


def prepare(words, tags, vocabulary):
    return torch.tensor([[vocabulary.get(view, 0) for view in views(word)] for word in words]), tags


class Encoder(nn.Module):
    def __init__(self, vocabulary):
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(len(vocabulary) + 1, 48), nn.Dropout(0.2)
        self.lstm = nn.LSTM(3 * 48, 96, bidirectional=True)

    def forward(self, numbers):
        """A vector for each word."""
        return self.lstm(self.dropout(self.embedding(numbers).flatten(1)))[0].unbind() if len(numbers) else ()


@l2s.task(
    prepare=prepare,
    setup=vocabulary,
    markov_order=0,
    metrics=l2s.metrics.tag_scores,
    defaults={"algorithm": "dagger", "learner": Neural(Encoder, partial(torch.optim.Adam, lr=0.005))},
)
def tag(search, item):
    (numbers, gold), tags = item, []
    for i, vector in enumerate(search.once(lambda: search.module(numbers))):
        tags.append(search.predict(vector, oracle=gold and gold[i]))
        search.loss(gold is not None and tags[i] != gold[i])
    return tags


if __name__ == "__main__":
    train, test = sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"])
    torch.set_num_threads(1)  # one sentence is too little work to share
    print(f"accuracy {l2s.Model(tag).fit(*read(train)).evaluate(*read(test))['accuracy']:.4f}")
