# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Part-of-speech tagging. An item is a list of tokens, and its labels and output are lists of tags."""

from typing import Any

from l2s.confidence import Tags
from l2s.features import Example, examples_of, words
from l2s.metrics import tag_scores
from l2s.search import Search
from l2s.task import Description, task
from l2s.tasks.extra_columns import WithColumns, count_columns, is_count, keep_columns
from l2s.tasks.sequence import FOR_SEARCH, sequence

TEMPLATES = words.extend(
    *("suffix5", "prefix4", "case", "case[-1]", "case[1]"),
    *("case[-1]+case+case[1]", "lower[-1]+lower[1]", "lower[1]+lower[2]"),
)
prepare = WithColumns(TEMPLATES, is_recorded=True)


@task(
    prepare=prepare,
    setup=count_columns,
    update=keep_columns,
    history=2,
    markov_order=0,
    metrics=tag_scores,
    defaults={"algorithm": "dagger", "epochs": 8, "beam": FOR_SEARCH},
)
@Description("tags", is_sound=is_count, for_features=sequence, units=Tags())
def pos(search: Search, examples: list[Example]) -> list[Any]:
    """Tag each word, from left to right."""
    tags, predict = [], search.predict
    for example in examples:
        gold = example.label
        tags.append(tag := predict(example, gold))
        if gold is not None:
            search.loss(tag != gold)
    return tags


@task(
    prepare=examples_of,
    markov_order=0,
    metrics=tag_scores,
    defaults={"algorithm": "dagger"},
)
@Description(units=Tags())
def tagger(search: Search, examples: list[Example]) -> list[Any]:
    """The same for tokens that are their own features, which is what `SequenceTagger` takes."""
    tags: list[Any] = pos.function(search, examples)
    return tags
