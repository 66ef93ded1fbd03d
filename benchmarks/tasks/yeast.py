"""The 14 functions of yeast genes, with the task of examples/multilabel.py."""

from common import corpus, example

from tasks import Problem, mean_of

LABELS = 14


def problem():
    multilabel = example("multilabel")
    train, test = (multilabel.read(corpus("yeast", split, "arff"), LABELS) for split in ("train", "test"))
    return Problem("Yeast: example F1", multilabel.chain(LABELS), train, mean_of(multilabel.f1, *test))
