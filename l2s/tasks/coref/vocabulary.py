"""What coreference learns of a language from its training documents, in place of word lists."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from l2s.structures.chains import Discourse, Mention
from l2s.tasks.coref.words import Words

WIDESPREAD, EVERYWHERE = 0.04, 0.15  # shares of the documents
ANAPHORIC = 0.7  # the share of a pronoun's mentions that have an antecedent
COMMON = 0.0007  # the share of the text that a function word takes up
ENDING = 0.15  # the most of those at which it ends a mention


def vocabulary(documents: Iterable[tuple[Discourse, list[Mention]]]) -> dict[str, frozenset[str]]:
    """The "pronouns", and the "function words", which say little of what a mention refers to.

    A pronoun is a mention in itself in many documents, and mostly has an antecedent. So does a much repeated name, but
    not where a document first has it. Nor does "I", which is told from a name by being everywhere.
    """
    words, endings, alone, anaphors, spread, first_anaphors = (Counter[str]() for _ in range(6))
    count = 0
    for discourse, mentions in documents:
        lower, seen, firsts = Words(discourse.tokens, discourse.starts).lower, set[Any](), dict[str, bool]()
        words.update(lower)
        endings.update([lower[end - 1] for end in {each.end for each in mentions if each.start < each.end}])
        for start, end, entity, *_ in sorted(mentions, key=lambda each: each.start):
            if end - start == 1:
                alone[word := lower[start]] += 1
                anaphors[word] += entity in seen
                firsts.setdefault(word, entity in seen)
            seen.add(entity)
        spread.update(firsts.keys())
        first_anaphors.update(firsts)
        count += 1

    def is_pronoun(word: str) -> bool:
        is_no_name = 2 * first_anaphors[word] > spread[word] or spread[word] >= EVERYWHERE * count
        return spread[word] >= max(3, WIDESPREAD * count) and anaphors[word] > ANAPHORIC * alone[word] and is_no_name

    least = max(3, COMMON * words.total())
    common = [word for word, times in words.items() if times >= least]
    return {
        "pronouns": frozenset(filter(is_pronoun, spread)),
        "function words": frozenset(word for word in common if endings[word] < ENDING * words[word]),
    }
