# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""What the parser sees of its state.

Places are s0, s1 and s2 from the top of the stack, b for the buffer, h and d for a new arc's head and
dependent, and suffixes for dependents: s0l is the leftmost of s0, and s0l2 the one after it.
"""

import re
from typing import Any

from l2s.features import Example, Templates, Tokens
from l2s.tasks.parse.transitions import Arc, State, Tree

TERMS = {"w": "lower", "t": "column1", "x": "column2", "e": "suffix2", "f": "suffix3", "c": "case"}


def templates(text: str, places: str, values: str, vectors: str) -> Templates:
    """Templates from a shorthand in which "s0.w" is the word at s0, "b+1.t" the tag after b, and & conjoins."""
    spelled = re.sub(r"([\w+-]+)\.(\w)", lambda match: f"{TERMS[match[2]]}[{match[1]}]", text)
    texts = spelled.replace("&", "+").split()
    return Templates(*texts, places=places.split(), values=values.split(), vectors=vectors.split())


MOVES = templates(
    """
    s0.w s0.x s0.f&s0.t   s1.w s1.x s1.f&s1.t   b.w b.x b.f&b.t   b+1.w b+1.x s2.w

    s0.w&b.w s0.w&b.t s0.t&b.w s0.t&b.t s0.x&b.x s0.e&s0.t&b.e&b.t s0.c&s0.t&b.c&b.t
    s1.w&s0.w s1.w&s0.t s1.t&s0.w s1.x&s0.x s1.e&s1.t&s0.e&s0.t s1.x&b.x b.w&b+1.t b.t&b+1.w

    s1.t&s0.t&b.t s1.x&s0.x&b.x s1.t&s0.t&b.w s2.t&s1.t&s0.t s0.t&b.t&b+1.t s0.x&b.x&b+1.x s0.t&b.w&b+1.t
    s1.t&s0.t&b.t&b+1.t s0.t&b.t&b+1.t&b+2.t b.t&b+1.t&b+2.t&b+3.t
    s0.t&s0+1.t&b-1.t&b.t s1.t&s1+1.t&s0-1.t&s0.t s1-1.t&s1.t&s0.t

    s0.t&s0r.t&b.t s0.t&b.t&bl.t s1.t&s1r.t&s0.t s1.x&s0l2.w&s0.t s2.t&s1.t&s0l.w
    s1.w&s0l.w s1.t&s0l.w&s0.t s1.t&s0l.w&s0.w s0.t&s0l.w&b.t s0.t&bl.w&b.t s0.w&bl.w s1.t&s1l.w&s0.t&s0l.w
    s0.t&s0ll&s0l2l s1.t&s1ll&s0.t&s0ll s1.t&s1rl&s0.t&s0ll s0.t&s0ll&b.t&bll s0.t&s0rl&b.t s1.t&s0.t&s0ll&b.t
    s0.x&s0ls s0.x&s0rs s0.w&s0rs s1.x&s1ls s1.x&s1rs s1.w&s1rs b.x&bls s0.t&b.t&bls s0.t&s0ls&b.t s1.t&s0.t&s0ls

    s0l.w s0r.w s1l.w s1r.w bl.w b+2.w b+2.x s2.x s1.t&s0.t s0.t&s0l.t&b.t s1.t&s0.t&s0r.t s1.t&s1r.w&s0.t
    s0.w&s0.t s1.w&s1.t b.w&b.t b+1.w&b+1.t
    s0.t&b.t&ahead s1.t&s0.t&behind s0.w&behind depth&s0.t&b.t depth&s1.t&s0.t&b.w
    """,
    places="s0 s1 s2 b s0l s0l2 s0r s1l s1r bl",
    values="s0ll s0l2l s0rl s1ll s1rl bll s0ls s0rs s1ls s1rs bls ahead behind depth",
    vectors="s0 s1 b",
)

LABELS = templates(
    """
    d.w&side d.x&side d.f&d.t h.w&side h.f&h.t d.c&d.t&h.c&h.t
    h.t&d.t&side h.w&d.w h.x&d.x&side h.w&d.t&side h.t&d.w&side h.t&d.t&gap d.e&d.t&h.t&side
    h.t&d.t&dl.w h.w&dl.w d.w&dl.w d.t&dl2.w d.t&dr.w h.t&d.t&dls&side d.t&drs
    h.t&d.t&hls&side h.t&d.t&hrs&side h.t&hl.w&d.t
    d-1.w&d.t d-1.t&d.t&d+1.t&side h-1.t&h.t&d.t&side d.t&b.w&side h.t&d.t&b.t&b+1.t
    """,
    places="h d b dl dl2 dr hl",
    values="side gap dls drs hls hrs",
    vectors="h d",
)


def move_features(state: State, tokens: Tokens) -> Example:
    s0, s1, b, bl = state.stack, state.stack.below, state.next, state.next_left
    return tokens.at(
        s0.word, s1.word, s1.below.word, b,
        s0.left.word, s0.left.inner, s0.right.word, s1.left.word, s1.right.word, bl.word,
        s0.left.number, s0.left.inner_number, s0.right.number, s1.left.number, s1.right.number, bl.number,
        s0.left.bits, s0.right.bits, s1.left.bits, s1.right.bits, bl.bits,
        distance(s0.word, b), distance(s1.word, s0.word), min(s0.depth, 4),
    )  # fmt: skip


def label_features(state: State, tokens: Tokens, head: int) -> Example:
    top, hl, hr = state.stack, state.outermost(head, True), state.outermost(head, False)
    return arc_features(tokens, head, top.word, state.next, top.left, top.right, hl, hr)


def host_features(tree: Tree, tokens: Tokens, word: int, host: int) -> list[Any]:
    """A word of the finished tree under its own head, or under a sibling."""
    head, label = tree.arcs[word].head, tree.arcs[word].label
    kind = f"{label} {'stays' if host == head else tree.arcs[host].label}"
    order = f"{kind} {word < head} {word < host} {head < host}"
    dl, dr = tree.outermost(word, True), tree.outermost(word, False)
    arc = arc_features(tokens, host, word, head, dl, dr, tree.outermost(host, True), tree.outermost(host, False))
    taken = label in [each.label for each in tree.dependents.get(host, ()) if each.word != word]
    sides = f"{host == head} {word < head} {word < host}"
    return [arc, kind, order, f"{order} {gap(word, host)}", f"{kind} {taken}", sides]


def arc_features(tokens: Tokens, h: int, d: int, b: int, dl: Arc, dr: Arc, hl: Arc, hr: Arc) -> Example:
    return tokens.at(h, d, b, dl.word, dl.inner, dr.word, hl.word, d < h, gap(d, h), dl.bits, dr.bits, hl.bits, hr.bits)


def gap(word: int, head: int) -> int:
    return distance(word, head) if word < head else -distance(head, word)


def distance(left: int, right: int) -> int:
    steps = right - left
    return 0 if left < 0 else steps if steps < 5 else 5 if steps < 8 else 6 if steps < 13 else 7
