"""Entities as tags, in each of the schemes that corpora use."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from l2s.errors import L2SError

Span = tuple[int, int, str]
"""An entity's first token, the token after its last, and its type, which is "" for untyped tags."""

SCHEMES = {"IOB1": "IIII", "IOB2": "BIIB", "BILOU": "BILU", "BIOES": "BIES"}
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
        tags[start:end] = [f"{prefix}-{kind}" if kind else prefix for prefix in prefixes]
        before = end, kind
    return tags


def scheme_of(sentences: Sequence[Sequence[str]]) -> str:
    """The scheme that writes most of these entities as they are written: real corpora have a few slips."""
    votes = Counter(dict.fromkeys(["IOB2", *SCHEMES], 0))
    for tags in sentences:
        if entities := spans(tags):
            for scheme in SCHEMES:
                written = tags_of(entities, len(tags), scheme)
                votes[scheme] += sum(written[start:end] == list(tags[start:end]) for start, end, _ in entities)
    return votes.most_common(1)[0][0]
