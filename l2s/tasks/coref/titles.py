"""The part that links each mention to one of its candidate titles, or to none."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from l2s.learners import Linear
from l2s.search import Search
from l2s.task import task
from l2s.tasks.coref.pairs import agreement
from l2s.tasks.coref.text import Text

MOST_OF_CHAIN = 4  # titles that a mention takes over from the others of its chain
_WORD = re.compile(r"[^\W_]+")


class Item(NamedTuple):
    text: Text
    entities: Sequence[int]
    types: Sequence[str | None]
    own: list[Sequence[str]]
    gold: Sequence[str | None] | None


def prepare(x: tuple[Text, Any, Any], gold: Sequence[str | None] | None) -> Item:
    text, entities, types = x
    table, words, count = text.discourse.candidates or {}, text.words.text, len(text.phrases)
    own = [table.get(" ".join(words[each.start : each.end]), ()) for each in text.phrases]
    return Item(text, entities or range(count), types or [None] * count, own, gold)


@task(prepare=prepare, history=0, defaults={"algorithm": "dagger", "epochs": 5, "learner": Linear(dropout=0.2)})
def titles(search: Search, item: Item) -> list[str | None]:
    """A mention may also take a title that its chain has taken, which is how a pronoun gets one."""
    text, entities, types, own, gold = item
    found, by_entity, taken = list[str | None](), dict[int, list[str | None]](), set[str | None]()

    def candidates() -> list[list[str]]:
        if not options[1:]:
            return [[]]
        phrase = text.phrases[index]
        lower, kind = text.words.lower[phrase.start : phrase.end], phrase.kind
        words, head = set(_WORD.findall(" ".join(lower))), text.words.lower[phrase.head]
        rows = [
            [
                "none",
                f"none {kind}",
                f"none {head}",
                f"none {types[index]} {kind}",
                f"none {text.rows[index][5]} {kind}",
            ]
        ]
        for rank, title in enumerate(options[1:]):
            parts = set(_WORD.findall(str(title).partition("(")[0].casefold()))
            fit = f"{min(len(parts - words), 2)} {min(len(words - parts), 3)} {head in parts}"
            rows.append([f"fit {fit}", f"fit {fit} {kind}", f"fit {fit} {types[index]}", f"pair {title} {head}"])
            rows[-1] += [f"rank {min(rank, 5)} {rank < len(own[index])}", f"taken {title in taken} {kind}"]
        for row, title in zip(rows, options, strict=True):
            row += [agreement(title, chain[-1]), f"{agreement(title, chain[-1])} {kind}"] if chain else []
        return rows

    for index in range(len(text.phrases)):
        chain = by_entity.setdefault(entities[index], [])
        options = list(dict.fromkeys([None, *own[index], *chain[-MOST_OF_CHAIN:]]))
        oracle = None if gold is None else options.index(gold[index]) if gold[index] in options else 0
        found.append(title := options[search.choose(candidates, oracle)])
        chain.append(title)
        taken.add(title)
        if gold is not None:
            search.loss(title != gold[index])
    return found
