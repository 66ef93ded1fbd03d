"""What the values of a column look like."""

import re
from collections import Counter
from collections.abc import Set
from itertools import chain, pairwise

from l2s.structures import entity_tags

_NUMERAL = re.compile(r"\d+([-.:,_/]\d+)*")
_DIGITS = re.compile(r"\d{1,18}")
_NAMES = {"PER", "ORG", "LOC"}


def are_numerals(values: list[str]) -> bool:
    return all(map(_NUMERAL.fullmatch, values))


def are_words(values: list[str], tags: Set[str]) -> bool:
    """Tags, numbers and placeholders seldom have letters that are not capitals."""
    lettered = [value for value in values if value not in tags and not entity_tags.is_tag(value) and value != "_"]
    return 2 * sum(any(map(str.isalpha, value)) and not value.isupper() for value in lettered) >= len(values)


def are_tags(words: list[str], others: list[list[str]]) -> bool:
    """Whether these are entity tags, or a few codes in capitals beside a column of more varied words."""
    kinds = set(words)
    if all(map(entity_tags.is_tag, kinds)):
        return any(word[2:] for word in kinds)
    are_codes = all(word.isascii() and word == word.upper() for word in kinds) and any(
        word[1:].isalpha() for word in kinds
    )
    return are_codes and any(len(set(values)) > len(kinds) and are_words(values, set()) for values in others)


def ascend(sentences: list[list[str]]) -> bool:
    """Whether nearly every value is the one before it in its sentence, with the same numbers in it or higher ones."""
    pairs = [pair for row in sentences for pair in pairwise(row)] or list(pairwise(chain.from_iterable(sentences)))
    allowance = len(pairs) // 5  # for numbers that start again with no blank line
    for pair in pairs:
        before, after = ([*map(int, _DIGITS.findall(value))] for value in pair)
        allowance -= len({_DIGITS.sub("", value).strip("-.") for value in pair}) > 1 or before > after
        if allowance < 0:
            return False
    return True


def count_rows(sentences: list[list[str]]) -> bool:
    """Whether each of several sentences counts its rows from 0 or 1."""
    counting = (any(row == list(map(str, range(start, start + len(row)))) for start in (0, 1)) for row in sentences)
    return len(sentences) > 1 and max(map(len, sentences)) > 1 and all(counting)


def are_entities(tags: list[str]) -> bool:
    return entity_tags.fault(Counter(tags)) is None


def _types(tags: list[str]) -> set[str]:
    return {entity_tags.parts(tag)[1] for tag in set(tags) - {"O", "-"}}


def are_alike(values: list[str], tags: list[str], known: Set[str]) -> bool:
    """Whether a column has tags of the same kind. Chunks and word boundaries are written as entities, but are none."""
    if are_entities(values) and are_entities(tags):
        ours, theirs = _types(tags), _types(values)
        if ours & theirs or not theirs:
            return True
        return (
            not (ours | theirs) & entity_tags.CHUNKS and "O" in values and (not ours or ("" in ours) == ("" in theirs))
        )
    familiar = {*known, *tags}
    return 2 * sum(value in familiar for value in values) > len(values)


def encloses(outer: list[str], inner: list[str]) -> bool:
    """Whether one layer of entities is the same as another, or a sparse layer within it."""
    covered = [around != "O" for around, tag in zip(outer, inner, strict=True) if tag not in ("O", "-")]
    if outer == inner or not covered:
        return True
    is_sparse = 2 * len(covered) <= len(outer) - outer.count("O") and 10 * sum(covered) >= 9 * len(covered)
    return is_sparse and bool(_types(outer) & (_types(inner) | _NAMES))
