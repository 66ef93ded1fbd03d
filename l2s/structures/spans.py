"""Entities as tags, in each of the schemes that corpora use."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from l2s.structures.entity_tags import UNKNOWN, USUAL, is_tag, parts, written

__all__ = [
    "SCHEMES",
    "Span",
    "comparable",
    "elected",
    "is_tag",
    "reach",
    "respelled",
    "spans",
    "tags_of",
    "votes_for_schemes",
    "well_formed",
]

Span = tuple[int, int, str]
"""An entity's first token, the token after its last, and its type, which is "" for untyped tags."""

SCHEMES = {"IOB1": "IIII", "IOB2": "BIIB", "BILOU": "BILU", "BIOES": "BIES", "IOE1": "IIII", "IOE2": "IIEE"}
"""The prefixes of an entity's first, inner and last token, and of an entity of one token."""
SCHEMES |= {"BMES": "BMES", "BMEWO": "BMEW", "BIEO": "BIEB", "BMEO": "BMEB"}

_CONTINUING, _CLOSING = "IMLE", "LEUSW"
_written = lru_cache(maxsize=4096)(written)


def spans(tags: Iterable[str | None]) -> list[Span]:
    """The entities in tags of any scheme. As for conlleval, a tag that cannot continue an entity opens one."""
    found, start, open_type = [], 0, None
    for position, tag in enumerate([*tags, "O"]):
        if open_type is None and tag == "O":
            continue
        prefix, kind = parts(tag)
        if open_type is not None and (prefix not in _CONTINUING or kind != open_type):
            found.append((start, position, open_type))
            open_type = None
        if open_type is None and prefix != "O":
            start, open_type = position, kind
        if prefix in _CLOSING:
            found.append((start, position + 1, kind))
            open_type = None
    return found


def tags_of(entities: Iterable[Span], length: int, scheme: str, notation: str = USUAL) -> list[str]:
    """The tags of a sentence with these entities, given from left to right."""
    tags, before = ["O"] * length, (-1, "")
    for start, end, kind in entities:
        follows = before == (start, kind)
        if follows and scheme == "IOE1":
            tags[start - 1] = _written("E", kind, notation)
        tags[start:end] = [_written(prefix, kind, notation) for prefix in _prefixes(scheme, end - start, follows)]
        before = end, kind
    return tags


def _prefixes(scheme: str, length: int, follows: bool, precedes: bool = False) -> str:
    """Those of one entity, which may follow or precede another of its type."""
    first, inner, last, only = list(SCHEMES[scheme])
    prefixes = only if length == 1 else first + inner * (length - 2) + last
    if follows and scheme == "IOB1":
        return "B" + prefixes[1:]
    return prefixes[:-1] + "E" if precedes and scheme == "IOE1" else prefixes


def reach(tags: Sequence[str | None], entity: Span) -> tuple[bool, bool]:
    """Whether an entity may begin earlier than its tags show, and may end later, since the tag there is unknown."""
    start, end, _ = entity
    return (
        start > 0 and tags[start - 1] in UNKNOWN and parts(tags[start])[0] in _CONTINUING,
        end < len(tags) and tags[end] in UNKNOWN and parts(tags[end - 1])[0] not in _CLOSING,
    )


def comparable(gold: Sequence[str | None], predicted: Sequence[str]) -> tuple[set[Span], set[Span]]:
    """The entities of each, less the predicted ones that hold an unknown tag, and the gold ones that those may be."""
    wanted, found = set(spans(gold)), set(spans(predicted))
    if None not in gold and "-" not in gold:
        return wanted, found
    unjudged = {entity for entity in found if any(tag in UNKNOWN for tag in gold[entity[0] : entity[1]])}
    for start, end, kind in unjudged:
        inside = gold[start:end]
        pieces = [(start + first, start + after, name) for first, after, name in spans(inside)]
        if "O" not in inside and all(
            piece in wanted and piece[2] == kind and reach(inside, shown) == (piece[0] > start, piece[1] < end)
            for piece, shown in zip(pieces, spans(inside), strict=True)
        ):
            wanted.difference_update(pieces)
    return wanted, found - unjudged


def votes_for_schemes(tags: Sequence[str | None]) -> dict[str, int]:
    """For each scheme, how many of these entities it writes as they are written: real corpora have a few slips."""
    entities, votes = spans(tags), dict[str, int]()
    starts, ends = {(start, kind) for start, _, kind in entities}, {(end, kind) for _, end, kind in entities}
    is_partial = None in tags or "-" in tags
    for start, end, kind in entities:
        if not (is_partial and any(reach(tags, (start, end, kind)))):
            for scheme in _writers(tuple(tags[start:end]), (start, kind) in ends, (end, kind) in starts):
                votes[scheme] = votes.get(scheme, 0) + 1
    return votes


@lru_cache(maxsize=4096)
def _writers(tags: tuple[str, ...], follows: bool, precedes: bool) -> list[str]:
    prefixes = "".join(parts(tag)[0] for tag in tags)
    return [scheme for scheme in SCHEMES if _prefixes(scheme, len(tags), follows, precedes) == prefixes]


def well_formed(tags: Sequence[str | None], scheme: str) -> set[Span]:
    """The entities that are written just as the scheme writes them."""
    entities = spans(tags)
    starts, ends = {(start, kind) for start, _, kind in entities}, {(end, kind) for _, end, kind in entities}
    return {
        (start, end, kind)
        for start, end, kind in entities
        if scheme in _writers(tuple(tags[start:end]), (start, kind) in ends, (end, kind) in starts)
    }


def elected(votes: Mapping[str, int]) -> str:
    """The scheme with the most votes. IOB2 wins a tie."""
    return max(["IOB2", *SCHEMES], key=lambda scheme: votes.get(scheme, 0))


def respelled(scheme: str, tag: str, neighbour: str | None, notation: str = USUAL) -> str:
    """An IOB2 tag in another scheme. For IOB1 that depends on the tag before it, and for the others on the next."""
    opening = "B" + tag[1:] if tag[0] == "I" else "O"
    tags = [neighbour or "O", tag, "O"] if scheme == "IOB1" else [opening, tag, neighbour or "O"]
    return tags_of(spans(tags), 3, scheme, notation)[1]
