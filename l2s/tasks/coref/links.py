# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""The part that gives each mention an antecedent, or none."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from l2s.composing import pruned
from l2s.learners import Linear
from l2s.search import Search
from l2s.task import task
from l2s.tasks.coref.pairs import Candidates, Entity, Pairs
from l2s.tasks.coref.text import Text

RECENT, ALIKE = 24, 4  # mentions that the pruner sees: the last of all, and the last with each word
KEEP = 8
ANAPHOR = 2.0  # the weight of a mention that has an antecedent, which trades precision for recall


class Item(NamedTuple):
    pairs: Pairs
    antecedents: list[Any]
    gold: Sequence[Any] | None
    weight: float
    nearest: int | None = None  # how many right antecedents the oracle names


def prepare(x: tuple[Text, Any, Any], gold: Sequence[Any] | None) -> Item:
    return Item(Pairs(*x), proposed(x[0]), gold, ANAPHOR)


def prepare_all(x: tuple[Text, Any, Any], gold: Sequence[Any] | None) -> Item:
    """Among all antecedents a mention has so many right ones that it learns best from a few, at no more weight."""
    return Item(Pairs(*x), [range(index - 1, -1, -1) for index in range(len(x[0].phrases))], gold, 1.0, 4)


def proposed(text: Text) -> list[list[int]]:
    """For each mention, the recent ones, and from however far back the last few that share a word with it."""
    found, latest = [], dict[int, list[int]]()
    for index, phrase in enumerate(text.phrases):
        horizon, far = max(0, index - RECENT), set[int]()
        keys = {phrase.text, phrase.stem, phrase.initials, phrase.letters, *phrase.content} - {-1}
        for key in keys:
            earlier = latest.setdefault(key, [])
            far.update(earlier[-ALIKE:])
            earlier.append(index)
        found.append(
            [*range(index - 1, horizon - 1, -1), *sorted([each for each in far if each < horizon], reverse=True)]
        )
    return found


@task(prepare=prepare, history=0, defaults={"algorithm": "dagger", "epochs": 3, "learner": Linear(dropout=0.2)})
def links(search: Search, item: Item) -> list[int]:
    """Each mention's entity, which is named by its first mention."""
    pairs, proposals, gold, anaphor, nearest = item
    found, entities, met = list[int](), list[Entity](), set[Any]()

    def oracle() -> list[int] | None:
        if gold is None:
            return None
        return [option for option, each in enumerate(antecedents, 1) if gold[each] == gold[index]][:nearest] or [0]

    for index, phrase in enumerate(pairs.phrases):
        antecedents = list(proposals[index])
        if crossed := pairs.text.crossed.get(index):  # brackets cannot show two such mentions of one entity
            antecedents = [each for each in antecedents if all(found[each] != found[other] for other in crossed)]
        candidates = Candidates(pairs, index, antecedents, entities)
        weight = anaphor if gold is not None and gold[index] in met else 1.0
        option = search.choose(candidates, oracle, weight=weight, sketches=candidates.sketches)
        antecedent = antecedents[option - 1] if option else index
        found.append(found[antecedent] if option else index)
        entities.append(entities[antecedent] if option else Entity(phrase))
        entities[-1].add(phrase)
        if gold is not None:
            search.loss(gold[antecedent] != gold[index] if option else gold[index] in met)
            met.add(gold[index])
    return found


pruned_links = pruned(links, KEEP)
