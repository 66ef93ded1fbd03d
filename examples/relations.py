"""Entity types and relations on conll04 files of either form: python examples/relations.py TRAIN TEST"""

import sys

import l2s
from l2s.formats import conll04


def read(path):
    sentences = list(conll04.read(path))
    return [(each.words, each.mentions) for each in sentences], [(each.types, each.relations) for each in sentences]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model = l2s.Model(l2s.tasks.relations).fit(*read(sys.argv[1]))
    X, y = read(sys.argv[2])
    for (words, mentions), (types, relations) in zip(X[:3], model.predict(X[:3]), strict=True):
        names = [f"{' '.join(words[start:end])} ({kind})" for (start, end), kind in zip(mentions, types, strict=True)]
        for head, tail, kind in relations:
            print(names[head], kind, names[tail])
    scores = model.evaluate(X, y)
    print(f"entity F1 {scores['entity_f1']:.4f}, relation F1 {scores['relation_f1']:.4f}")
