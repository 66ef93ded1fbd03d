"""Entities as tags, in each of the schemes that corpora use."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from l2s.errors import L2SError

__all__ = ["SCHEMES", "Span", "elected", "is_tag", "respelled", "spans", "tags_of", "votes_for_schemes"]

Span = tuple[int, int, str]
"""An entity's first token, the token after its last, and its type, which is "" for untyped tags."""

SCHEMES = {"IOB1": "IIII", "IOB2": "BIIB", "BILOU": "BILU", "BIOES": "BIES", "IOE1": "IIII", "IOE2": "IIEE"}
"""The prefixes of an entity's first, inner and last token, and of an entity of one token."""


def is_tag(tag: object) -> bool:
    """Whether this is O, or a prefix such as B with or without a type."""
    return isinstance(tag, str) and (tag in ("O", *"BILUES") or (len(tag) > 2 and tag[0] in "BILUES" and tag[1] == "-"))


@lru_cache(maxsize=4096)
def parts(tag: str) -> tuple[str, str]:
    """A tag's prefix and type."""
    if not is_tag(tag):
        raise L2SError(f"{tag!r:.60} is not an entity tag such as O, B-PER, I-PER, or B and I with no type")
    return tag[0], tag[2:]


def spans(tags: Iterable[str]) -> list[Span]:
    """The entities in tags of any scheme. As for conlleval, a tag that cannot continue an entity opens one."""
    found, start, open_type = [], 0, None
    for position, tag in enumerate([*tags, "O"]):
        if open_type is None and tag == "O":
            continue
        prefix, kind = parts(tag)
        if open_type is not None and (prefix not in "ILE" or kind != open_type):
            found.append((start, position, open_type))
            open_type = None
        if open_type is None and prefix != "O":
            start, open_type = position, kind
        if prefix in "LUES":
            found.append((start, position + 1, kind))
            open_type = None
    return found


def tags_of(entities: Iterable[Span], length: int, scheme: str) -> list[str]:
    """The tags of a sentence with these entities, given from left to right."""
    first, inner, last, only = list(SCHEMES[scheme])
    tags, before = ["O"] * length, (-1, "")
    for start, end, kind in entities:
        prefixes = only if end - start == 1 else first + inner * (end - start - 2) + last
        if scheme == "IOB1" and before == (start, kind):
            prefixes = "B" + prefixes[1:]
        if scheme == "IOE1" and before == (start, kind):
            tags[start - 1] = "E" + tags[start - 1][1:]
        tags[start:end] = [f"{prefix}-{kind}" if kind else prefix for prefix in prefixes]
        before = end, kind
    return tags


def votes_for_schemes(tags: Sequence[str]) -> dict[str, int]:
    """For each scheme, how many of these entities it writes as they are written: real corpora have a few slips."""
    entities, votes = spans(tags), {}
    for scheme in SCHEMES if entities else ():
        written = tags_of(entities, len(tags), scheme)
        votes[scheme] = sum(written[start:end] == list(tags[start:end]) for start, end, _ in entities)
    return votes


def elected(votes: Mapping[str, int]) -> str:
    """The scheme with the most votes. IOB2 wins a tie."""
    return max(["IOB2", *SCHEMES], key=lambda scheme: votes.get(scheme, 0))


def respelled(scheme: str, tag: str, neighbour: str | None) -> str:
    """An IOB2 tag in another scheme. For IOB1 that depends on the tag before it, and for the others on the next."""
    opening = "B" + tag[1:] if tag[0] == "I" else "O"
    tags = [neighbour or "O", tag, "O"] if scheme == "IOB1" else [opening, tag, neighbour or "O"]
    return tags_of(spans(tags), 3, scheme)[1]
