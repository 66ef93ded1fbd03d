"""The little language of feature templates, such as "suffix3[-1]+lower"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from l2s.errors import L2SError

_ATOM = re.compile(
    r"(?P<kind>word|lower|case|shape|(?:prefix|suffix|column)(?=[1-9]))(?P<size>(?<=[xn])\d{1,3})?"
    r"(?:\[(?P<place>[A-Za-z_]\w*)?(?P<offset>[-+]?\d{1,4})?\])?"
)
_PLUS = re.compile(r"\+(?![^\[]*\])")  # one outside square brackets


class Atom(NamedTuple):
    """One term of a template: an attribute of a token, or a value that the caller gives."""

    kind: str  # "word", "lower", "case", "shape", "prefix", "suffix", "column" or "value"
    size: int  # an affix's length, or a column's number
    argument: int  # which argument of `Tokens.at` is the token's place, or the value
    offset: int  # from that place


def parse(template: str, places: Sequence[str], values: Sequence[str]) -> tuple[Atom, ...]:
    """The atoms that a template conjoins. An atom that names no place is at the first."""
    atoms = []
    for term in _PLUS.split(template.replace(" ", "")):
        if term in values:
            atoms.append(Atom("value", 0, len(places) + values.index(term), 0))
        elif (match := _ATOM.fullmatch(term)) and (place := match["place"] or places[0]) in places:
            size, offset = int(match["size"] or 0), int(match["offset"] or 0)
            atoms.append(Atom(match["kind"], size, places.index(place), offset))
        else:
            raise L2SError(
                f"cannot read {term!r} in the template {template!r}: write word, lower, case, shape, "
                "prefixN, suffixN or columnN, with an offset such as [-1] or a name from `places`; "
                "or write a name from `values`"
            )
    return tuple(atoms)


def placed(template: str, place: str) -> str:
    """A template of one place, with this name for it."""
    atoms = parse(template, ["i"], ())
    terms = [(each.kind, each.size or "", f"{each.offset:+d}" * bool(each.offset)) for each in atoms]
    return "+".join(f"{kind}{size}[{place}{offset}]" for kind, size, offset in terms)


def for_column(number: int) -> list[str]:
    """The templates that an extra column gets."""
    return "# #[-2] #[-1] #[1] #[2] #[-1]+# #+#[1] #+lower #+case".replace("#", f"column{number}").split()
