"""A part-of-speech tagger in six lines: python examples/tagger.py [TRAIN.conllu TEST.conllu]"""

import sys

import l2s
from l2s.formats import conllu


@l2s.task(prepare=l2s.features.words, history=2, markov_order=0, metrics=l2s.metrics.tag_scores)
def tag(search, examples):
    tags = []
    for ex in examples:
        tags.append(search.predict(ex, oracle=ex.label))
        search.loss(tags[-1] != ex.label)
    return tags


def read(path):
    sentences = list(conllu.read(path))
    return [each.words for each in sentences], [each.labels("upos") for each in sentences]


if __name__ == "__main__":
    train, test = sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"])
    model = l2s.Model(tag, algorithm="dagger").fit(*read(train))
    print(f"accuracy {model.evaluate(*read(test))['accuracy']:.4f}")
