"""The parser of examples/own_parser.py on ud-ewt, under the bad reference of examples/lols_table.py."""

from dataclasses import replace
from functools import partial

from common import corpus, example

from tasks import Problem, accuracy

LONGEST = 20


def problem():
    own = example("own_parser")
    task = replace(own.parse, function=partial(own.run, reference=example("lols_table").bad))
    train, test = (own.read(corpus("ud-ewt", split)) for split in ("train", "test"))
    short = [(words, heads) for words, heads in zip(*train, strict=True) if len(words) <= LONGEST]
    return Problem("Parsing, bad oracle: UAS", task, tuple(zip(*short, strict=True)), accuracy(*test), epochs=3)
