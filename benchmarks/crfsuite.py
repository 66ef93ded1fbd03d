"""CRFsuite as a peer. Its times include making the features, as ours do."""

import pycrfsuite
from common import timed, window


def train(path, X, y, iterations=100):
    def run():
        trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.05, "max_iterations": iterations}, verbose=False)
        for words, tags in zip(X, y, strict=True):
            trainer.append(window(words), tags)
        trainer.train(path)

    return timed(run)


def predict(path, X):
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    return timed(lambda: [tagger.tag(window(words)) for words in X])
