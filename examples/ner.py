"""The bundled entity tagger on column files: python examples/ner.py [TRAIN TEST]; by default it downloads wnut17."""

import sys

import l2s
from l2s.formats import columns


def read(path):
    sentences = list(columns.read(path))
    return [each.words for each in sentences], [each.labels() for each in sentences]


if __name__ == "__main__":
    train, test = sys.argv[1:] or [l2s.datasets.fetch("wnut17", split) for split in ("train", "test")]
    model = l2s.Model(l2s.tasks.ner).fit(*read(train))
    print(model.predict([["Maria", "flew", "to", "New", "York"]])[0])
    print(f"F1 {model.evaluate(*read(test))['f1']:.4f}")
