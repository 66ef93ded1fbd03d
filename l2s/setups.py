"""What the bundled tasks take for granted about their `setup`, which is checked when it comes from a file."""

from typing import Any

from l2s import tasks
from l2s.model import Model
from l2s.structures import spans
from l2s.tasks.extra_columns import MOST_COLUMNS


def is_sound(model: Model) -> bool:
    """Whether a bundled task can run on the model's setup. A missing key or a wrong type may raise instead."""
    checks = {
        tasks.pos.setup: _columns,
        tasks.ner.setup: _entities,
        tasks.parse.setup: _parser,
        tasks.relations.setup: _relations,
    }
    check = checks.get(model.task.setup)
    return check is None or check(model.setup)


def _columns(columns: Any) -> bool:
    return columns is None or (type(columns) is int and 0 <= columns <= MOST_COLUMNS)


def _entities(setup: Any) -> bool:
    follows = setup["follows"]
    return (
        setup["scheme"] in spans.SCHEMES
        and type(setup["false_alarm"]) is float
        and _columns(setup.get("columns"))
        and type(follows) is dict
        and "O" in follows
        and all(map(spans.is_tag, follows))
        and all(_strings(tags) and set(tags) <= follows.keys() for tags in follows.values())
    )


def _parser(setup: Any) -> bool:
    numbers = setup["numbers"]
    return (
        all(_strings(labels) and set(labels) <= numbers.keys() for labels in (setup["root"], setup["other"]))
        and all(type(number) is int and 0 <= number < 2**31 for number in numbers.values())
        and all(map(_strings, setup["hosts"].values()))
        and type(setup["reads_tags"]) is bool
        and (setup["reads_tags"] or setup["tagger"] is None or _tags_words(setup["tagger"]))
    )


def _tags_words(tagger: Any) -> bool:
    return isinstance(tagger, Model) and tagger.task.name == "pos" and {*map(type, tagger.actions())} <= {tuple}


def _relations(setup: Any) -> bool:
    return type(setup.get("reach", 0)) is int and all(
        type(links) is list and all(type(link) is tuple and len(link) == 2 for link in links)
        for types, links in setup.items()
        if types != "reach"
    )


def _strings(values: Any) -> bool:
    return type(values) in (tuple, list) and all(type(value) is str for value in values)
