"""Rewriting a word into its lemma by edits, under edit distance. The oracle is exact only on its own path."""

import operator
import random
from functools import cache
from string import ascii_lowercase

from common import treebank

import l2s
from tasks import Problem, mean_of

READING = ("copy", "lower", "drop")
WRITING = ("stop", *ascii_lowercase)


@cache
def distance(source, target):
    row = range(len(target) + 1)
    for i, letter in enumerate(source, 1):
        above, row = row, [i]
        for j, wanted in enumerate(target):
            row.append(min(above[j] + (letter != wanted), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def features(word, tag, i, written):
    lower = word.lower()
    read, rest = lower[:i], lower[i:]
    plain = [
        f"rest={rest}",
        f"next={rest[:2]}",
        *(f"around{n}={read[-n:]}|{rest}" for n in (1, 2, 3)),
        f"whole={read}|{rest}|{written}",
        f"remaining={min(len(rest), 5)}",
        f"capital={word[i : i + 1].isupper()}|{i == 0}",
        f"endings={written[-2:]}|{lower[-3:]}|{len(rest)}",
        f"lag={written[-3:]}|{i - len(written)}|{len(rest)}",
    ]
    return plain + [f"{tag}|{each}" for each in plain]


def reference(letter, due):
    if not letter:
        return due or "stop"
    return "copy" if due == letter else "lower" if due == letter.lower() else "drop"


@l2s.task(prepare=lambda pair, lemma: (*pair, lemma), history=2, max_steps=40, stop="stop")
def rewrite(search, item):
    word, tag, lemma = item
    i, written, edit = 0, "", None
    while edit != "stop":
        letter = word[i : i + 1]
        oracle = lemma and reference(letter, lemma[len(written) :][:1])
        edit = search.predict(
            lambda i=i, written=written: features(word, tag, i, written), oracle, READING if letter else WRITING
        )
        written += {"copy": letter, "lower": letter.lower(), "drop": "", "stop": ""}.get(edit, edit)
        i += len(letter)
    search.loss(lambda: distance(written, lemma))
    return written


def is_plain(word, lemma):
    """Short and in ASCII letters, with no capital in the lemma but an initial that the word has too."""
    letters, rest = word + lemma, lemma.removeprefix(word[0])
    return len(word) < 20 and letters.isascii() and letters.isalpha() and rest == rest.lower()


def read(split):
    entries = set()
    for sentence in treebank("ud-ewt", split):
        entries.update(zip(sentence.words, sentence.column("xpos"), sentence.column("lemma"), strict=True))
    return [((word, tag), lemma) for word, tag, lemma in sorted(entries) if is_plain(word, lemma)]


def problem():
    entries = read("train")
    random.Random(0).shuffle(entries)
    X, y = zip(*entries[:8000], strict=True)
    known = set(X)
    unseen = zip(*[(pair, lemma) for pair, lemma in read("test") if pair not in known], strict=True)
    return Problem("Lemmas of unseen words: exact match", rewrite, (X, y), mean_of(operator.eq, *unseen))
