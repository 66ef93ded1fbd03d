"""Cutting paragraphs into tokens and sentences, by deciding what ends after each piece of text."""

import re

from common import treebank

import l2s
from tasks import Problem

EVERY = 20  # one training paragraph in so many
PIECE = re.compile(r"\d+|[^\W\d_]+?(?=n['’]t)|[^\W\d_]+|\S", re.IGNORECASE)
ENDINGS = ("nothing", "token", "sentence")
# Column 1 says whether a space follows the piece.
FEATURES = l2s.features.Templates(
    *("lower[-1]", "lower", "lower[1]", "lower[2]", "suffix2", "lower+lower[1]+lower[2]", "shape[-2]+shape[-1]+lower"),
    *("column1+shape", "column1[1]+shape[1]", "column1+case+case[1]+case[2]"),
    *("column1+lower+lower[1]", "column1+lower+shape[1]"),
    *("column1[-1]+column1+lower[-1]+lower", "column1[-1]+column1+shape[-1]+lower+shape[1]"),
)


def prepare(text, sentences):
    """Each piece's span, features and possible endings."""
    spans = [match.span() for match in PIECE.finditer(text)]
    spaced = [not text[end : end + 1].strip() for _, end in spans]
    allowed = [ENDINGS[1:] if space else ENDINGS for space in spaced[:-1]] + [ENDINGS[2:]]
    ends = {end: "token" for tokens in sentences or [] for _, end in tokens}
    ends |= {tokens[-1][1]: "sentence" for tokens in sentences or []}
    pieces = [(text[start:end], str(space)) for (start, end), space in zip(spans, spaced, strict=True)]
    examples = FEATURES(pieces, sentences and [ends.get(end, "nothing") for _, end in spans])
    return list(zip(spans, examples, allowed, strict=True))


@l2s.task(prepare=prepare, history=1)
def cut(search, pieces):
    sentences, ending = [], "sentence"
    for (start, end), example, allowed in pieces:
        if ending == "sentence":
            sentences.append([])
        tokens = sentences[-1]
        if ending == "nothing":
            start, _ = tokens.pop()
        oracle = example.label if example.label in allowed else None
        ending = search.predict([example, f"length={len(tokens).bit_length()}"], oracle, allowed)
        search.loss(ending != example.label)
        tokens.append((start, end))
    return sentences


def read(split):
    """Each paragraph's text, and the spans of each of its sentences' tokens."""
    X, y = [], []
    for sentence in treebank("ud-ewt", split):
        if re.search(r"^# new(par|doc)", str(sentence), re.MULTILINE):
            X.append("")
            y.append([])
        end, spans = len(X[-1]), []
        X[-1] += re.search(r"^# text = (.*)", str(sentence), re.MULTILINE)[1] + " "
        for word in sentence.words:
            start = max(end, X[-1].find(word, end))
            end = start + len(word)
            spans.append((start, end))
        y[-1].append(spans)
    return X, y


def token_f1(*sides):
    gold, found = ({(i, span) for i, each in enumerate(side) for tokens in each for span in tokens} for side in sides)
    return 2 * len(gold & found) / (len(gold) + len(found))


def problem():
    train, (X, y) = tuple(side[::EVERY] for side in read("train")), read("test")
    return Problem(
        "Segmenting text: token F1", cut, train, lambda model: token_f1(y, model.predict(X)), skip="lols", digits=4
    )
