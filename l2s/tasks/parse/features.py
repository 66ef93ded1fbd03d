# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""What the parser sees of its state.

Places are s0, s1 and s2 from the top of the stack, b for the buffer, h and d for a new arc's head and
dependent, and suffixes for dependents: s0l is the leftmost of s0, and s0l2 the one after it.
"""

import re
from typing import Any

from l2s.features import Example, Templates, Tokens
from l2s.tasks.parse.transitions import NOWHERE, State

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
    stack, b = state.stack, state.next
    depth = len(stack)
    s0 = stack[-1] if depth > 0 else NOWHERE
    s1 = stack[-2] if depth > 1 else NOWHERE
    s2 = stack[-3] if depth > 2 else NOWHERE
    s0l, s0l2, s0ll, s0l2l, s0ls = state.lefts[s0]
    s0r, _, s0rl, _, s0rs = state.rights[s0]
    s1l, _, s1ll, _, s1ls = state.lefts[s1]
    s1r, _, s1rl, _, s1rs = state.rights[s1]
    bl, _, bll, _, bls = state.lefts[b]
    return tokens.at(
        s0, s1, s2, b, s0l, s0l2, s0r, s1l, s1r, bl,
        s0ll, s0l2l, s0rl, s1ll, s1rl, bll, s0ls, s0rs, s1ls, s1rs, bls,
        distance(s0, b), distance(s1, s0), min(depth, 4),
    )  # fmt: skip


def label_features(state: State, tokens: Tokens, head: int) -> Example:
    word = state.stack[-1]
    dl, dl2, _, _, dls = state.lefts[word]
    dr, _, _, _, drs = state.rights[word]
    hl, _, _, _, hls = state.lefts[head]
    gap = distance(word, head) if word < head else -distance(head, word)
    return tokens.at(head, word, state.next, dl, dl2, dr, hl, word < head, gap, dls, drs, hls, state.rights[head][4])


def host_features(state: State, tokens: Tokens, word: int, host: int) -> list[Any]:
    """A word of the finished tree under its own head, or under a sibling."""
    head = state.heads[word]
    kind = f"{state.labels[word]} {'stays' if host == head else state.labels[host]}"
    order = f"{kind} {word < head} {word < host} {head < host}"
    gap = distance(word, host) if word < host else -distance(host, word)
    dl, dl2, _, _, dls = state.lefts[word]
    dr, _, _, _, drs = state.rights[word]
    hl, _, _, _, hls = state.lefts[host]
    arc = tokens.at(host, word, head, dl, dl2, dr, hl, word < host, gap, dls, drs, hls, state.rights[host][4])
    taken = state.labels[word] in [state.labels[each] for each in state.dependents[host] if each != word]
    return [arc, kind, order, f"{order} {gap}", f"{kind} {taken}", f"{host == head} {word < head} {word < host}"]


def distance(left: int, right: int) -> int:
    gap = right - left
    return 0 if left < 0 else gap if gap < 5 else 5 if gap < 8 else 6 if gap < 13 else 7
