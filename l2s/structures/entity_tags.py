"""How one entity tag is written, and whether a corpus's tags are entity tags at all."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from l2s.errors import L2SError

__all__ = [
    "CHUNKS",
    "NOTATIONS",
    "UNKNOWN",
    "USUAL",
    "fault",
    "form_fault",
    "is_tag",
    "notation_of",
    "parts",
    "written",
]

UNKNOWN = (None, "-")
"""What stands for a tag that nobody has given."""

USUAL, BARE = "B-PER", "PER"
CHUNKS = {"NP", "NC", "NX", "VP", "VC"}
PREFIXES = "BIMLEUSW"

NOTATIONS = {USUAL: "{0}-{1}", "B_PER": "{0}_{1}", "PER-B": "{1}-{0}", "PER_B": "{1}_{0}", BARE: "{1}"}
"""The ways to join a prefix and a type, each named by an example. Bare types have no prefix."""

_PATTERNS = {
    name: re.compile(form.format(f"(?P<prefix>[{PREFIXES}])", "(?P<type>.+)"), re.DOTALL)
    for name, form in NOTATIONS.items()
    if name != BARE
}
_BARE_TYPE = re.compile(rf"(?![{PREFIXES}][\W_]|.*[\W_][{PREFIXES}]$)[^\W\d_].*", re.IGNORECASE)
_PARTS_OF_SPEECH = re.compile("NOUN|PROPN|VERB|AUX|ADJ|ADP|ADV|PRON|[CS]CONJ|PUNCT|NNP?S?|VB[DGNPZ]?|JJ|DT|PRP")
_LEAST_OUTSIDE = 0.2  # the share of O among bare types. A tag set that has a part of speech O gives it far less.


def is_tag(tag: object) -> bool:
    """Whether this is O, or a prefix such as B with or without a type."""
    return isinstance(tag, str) and (tag == "O" or notation_of([tag]) not in (BARE, None))


@lru_cache(maxsize=4096)
def parts(tag: str | None) -> tuple[str, str]:
    """A tag's prefix and type. A bare type has the prefix I, and an unknown tag counts as O."""
    if (found := _read(tag)) is None:
        raise L2SError(_not_a_tag(tag))
    return found[:2]


def written(prefix: str, kind: str, notation: str) -> str:
    return NOTATIONS[notation].format(prefix, kind) if kind else prefix


def notation_of(tags: Iterable[Any]) -> str | None:
    """That of the first tag which shows one."""
    return next((found[2] for found in map(_read, tags) if found and found[2]), None)


def form_fault(counts: Counter[Any]) -> tuple[Any, str] | None:
    """A tag that is none, or is not written as most are, and what is wrong with it."""
    votes = Counter[str | None]()
    for tag, count in counts.items():
        if (found := _read(tag)) is None:
            return tag, _not_a_tag(tag)
        if found[2]:
            votes[found[2]] += count
    # A slip such as IPER reads as a bare type, so those lose a tie.
    usual = max(votes, key=lambda notation: (votes[notation], notation != BARE), default=None)
    for tag in counts if len(votes) > 1 else ():
        if notation_of([tag]) not in (usual, None):
            return tag, f"{tag!r:.60} is not an entity tag like the others, which are written as {usual} is"
    for tag in counts if usual == BARE else ():
        if tag and tag[0] in "Bb" and not counts.keys().isdisjoint(["I" + tag[1:], "i" + tag[1:]]):
            return tag, _not_a_tag(tag)
    return None


def fault(counts: Counter[Any]) -> tuple[Any, str] | None:
    """The same, or a tag which shows that a whole corpus has tags of another kind."""
    if found := form_fault(counts):
        return found
    unknown = [tag for tag in UNKNOWN if counts[tag]]
    known = counts.total() - sum(counts[tag] for tag in unknown)
    if notation_of(counts) == BARE and counts["O"] < _LEAST_OUTSIDE * known:
        tag = next(tag for tag in counts if notation_of([tag]))
        return tag, f"{_not_a_tag(tag)}, and too few tags are O for it to be a type with no prefix"
    if unknown and not counts["O"]:
        return unknown[0], f"{unknown[0]!r} marks an unknown tag, and no tag is O, which marks a word outside entities"
    return None


@lru_cache(maxsize=4096)
def _read(tag: Any) -> tuple[str, str, str | None] | None:
    """A tag's prefix, type and notation."""
    if not isinstance(tag, str | None):
        return None
    if tag is None or tag in ("O", *UNKNOWN):
        return "O", "", None
    if tag in set(PREFIXES):
        return str(tag), "", USUAL
    for notation, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(tag):
            return match["prefix"], match["type"], notation
    return ("I", str(tag), BARE) if _BARE_TYPE.fullmatch(tag) and not _PARTS_OF_SPEECH.fullmatch(tag) else None


def _not_a_tag(tag: Any) -> str:
    return f"{tag!r:.60} is not an entity tag such as O, B-PER or I-PER"
