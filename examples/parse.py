"""The bundled parser, from words alone: python examples/parse.py [TRAIN.conllu TEST.conllu]"""

import sys

import l2s
from l2s.formats import conllu


def read(path):
    """Words, and each one's (head, relation, tag). Given tags in y, the parser learns a tagger of its own."""
    sentences = list(conllu.read(path))
    columns = [(map(int, each.labels("head")), each.labels("deprel"), each.labels("upos")) for each in sentences]
    return [each.words for each in sentences], [list(zip(*each, strict=True)) for each in columns]


if __name__ == "__main__":
    train, test = sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"])
    model = l2s.Model(l2s.tasks.parse).fit(*read(train))
    print(model.predict([["Maria", "opened", "the", "door", "."]])[0])
    print(f"LAS {model.evaluate(*read(test))['las']:.4f}")
