# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""The words of a multiword token, such as "del" or "Ann's": by its ending, its beginning, or a list of exceptions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

Words = tuple[str, ...]

LEAST_STEMS = 3  # different ones, that make an ending or a beginning a rule
LONGEST_AFFIX = 12


def straight(text: str) -> str:
    """The text with a typewriter's quotation marks, so that a model of either kind reads both."""
    return text.replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')


def learn_rules(tokens: Iterable[tuple[str, Words]]) -> dict[str, Any]:
    """Plain data for `words_of`. An affix has its words and how many stems it was seen with."""
    counts = Counter(
        [(straight(form).lower(), tuple([straight(word).lower() for word in words])) for form, words in tokens]
    )
    usual = {form: words for (form, words), _ in reversed(counts.most_common())}
    endings, beginnings = defaultdict[Words, int](int), defaultdict[Words, int](int)
    for form, words in usual.items():
        endings[words[1:]] += form.endswith("".join(words[1:]))
        beginnings[words[:-1]] += form.startswith("".join(words[:-1]))
    rules = {"endings": _common(endings), "beginnings": _common(beginnings), "exceptions": {}}
    return rules | {"exceptions": {form: words for form, words in usual.items() if words_of(form, rules) != words}}


def _common(affixes: Mapping[Words, int]) -> dict[str, tuple[int, Words]]:
    ranked = sorted([(count, words) for words, count in affixes.items() if count >= LEAST_STEMS])
    return {"".join(words): (count, words) for count, words in ranked}


def words_of(form: str, rules: dict[str, Any]) -> Words:
    """A token's words, in its own case. It is its only word if no rule fits."""
    lower = straight(form).lower()
    if (words := rules["exceptions"].get(lower)) is None:
        ending, beginning = (0, ()), (0, ())
        for size in range(1, min(len(lower), LONGEST_AFFIX + 1)):  # the longest of each
            ending = rules["endings"].get(lower[-size:], ending)
            beginning = rules["beginnings"].get(lower[:size], beginning)
        if ending[0] >= beginning[0]:
            words = (lower[: len(lower) - len("".join(ending[1]))], *ending[1])
        else:
            words = (*beginning[1], lower[len("".join(beginning[1])) :])
    if "".join(words) == lower and len(lower) == len(form):
        parts, start = [], 0
        for word in words:
            parts.append(form[start : start + len(word)])
            start += len(word)
        return tuple(parts)
    if form.isupper() and form[1:]:
        return tuple([word.upper() for word in words])
    return (words[0].capitalize() if form[0].isupper() else words[0], *words[1:])


def are_sound(rules: Any) -> bool:
    affixes = [*rules["endings"].values(), *rules["beginnings"].values()]
    lists = [words for _, words in affixes] + list(rules["exceptions"].values())
    return all(type(count) is int for count, _ in affixes) and all(
        type(words) is tuple and words and all(type(word) is str and word for word in words) for words in lists
    )
