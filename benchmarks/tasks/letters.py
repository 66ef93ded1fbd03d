"""Handwritten words from raw pixels, as in search.py."""

from dataclasses import replace

from common import example
from search import handwriting, pixels

from tasks import Problem, accuracy


def problem():
    train, test = handwriting()
    spell = replace(example("ocr").spell, prepare=pixels, history=1)
    return Problem("Handwritten letters: accuracy", spell, train, accuracy(*test))
