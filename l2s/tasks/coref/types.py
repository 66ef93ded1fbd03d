"""The part that gives each mention a type."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from l2s.features import Example, Templates
from l2s.learners import Linear
from l2s.search import Search
from l2s.task import task
from l2s.tasks.coref.text import Text, named

MENTION = Templates(
    *named("""
    word lower shape prefix3 prefix5 suffix2 suffix3 suffix4 Form First Before After Before+Kind After+Kind Relation
    Relation+Governor Relation+Form Modifier Inner Last Words Length+Kind lower+Modifier lower+Before lower+Governor
    First+Form
    """)
)
MATE = Templates("lower", "suffix3", *named("Form Modifier Relation+Governor Before"), places=["mate"], vectors=[])
MOST_MATES = 6


class Item(NamedTuple):
    text: Text
    examples: list[Example]
    entities: Sequence[int] | None
    titles: Sequence[str | None] | None


def prepare(x: tuple[Text, Any, Any], gold: Sequence[str | None] | None) -> Item:
    text, entities, titles = x
    examples, lower = MENTION(text.encoded, gold), text.words.lower
    mates, tokens = dict[int, dict[int, int]](), MATE.read(text.rows)
    for index, entity in enumerate(entities or ()):
        if len(found := mates.setdefault(entity, {})) < MOST_MATES:
            found.setdefault(text.phrases[index].stem, index)
    for index, phrase in enumerate(text.phrases):
        features: list[Any] = [examples[index], *lower[phrase.start : min(phrase.end, phrase.start + 6)]]
        if entities is not None:
            features += [tokens.at(each) for each in mates[entities[index]].values() if each != index]
        if titles is not None and (title := titles[index]):
            features += [f"title {word}" for word in title.casefold().replace("_", " ").split()]
        examples[index] = Example(features, examples[index].label)
    return Item(text, examples, entities, titles)


@task(prepare=prepare, history=0, defaults={"algorithm": "dagger", "epochs": 5, "learner": Linear(dropout=0.2)})
def types(search: Search, item: Item) -> list[str]:
    """A mention sees the type that was last given in its chain, if the chains are known, and to its head word."""
    found, by_entity, by_stem = list[str](), dict[int, str](), dict[int, str]()
    for index, (phrase, example) in enumerate(zip(item.text.phrases, item.examples, strict=True)):
        entity = index if item.entities is None else item.entities[index]
        context = [f"chain {by_entity.get(entity)} {phrase.kind}", f"stem {by_stem.get(phrase.stem)} {phrase.kind}"]
        context.append(f"previous {found[-1] if found else None} {phrase.relation}")
        found.append(kind := search.predict([example, *context], example.label))
        by_entity[entity] = by_stem[phrase.stem] = kind
        if example.label is not None:
            search.loss(kind != example.label)
    return found
