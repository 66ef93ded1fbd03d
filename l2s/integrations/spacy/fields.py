"""Which annotations a model reads and sets."""

from collections.abc import Collection, Sequence
from typing import Any

from l2s._util.extras import needing
from l2s._util.validation import require_choice
from l2s.errors import L2SError
from l2s.model import Model
from l2s.structures.spans import spans
from l2s.structures.trees import BLANK

with needing("spacy"):
    from spacy.parts_of_speech import IDS as UNIVERSAL  # type: ignore[import-not-found]

UPOS = frozenset(UNIVERSAL)
"""What Token.pos_ takes."""

WIDTHS = {"pos": 1, "tag": 1, "ents": 1, "tree": 2, None: 1}
"""How many values of a word's output each field takes. None passes one over."""

UNTYPED = "ENT"  # spaCy has no entity without a label

Fields = Sequence[str | None]


def named(option: str, value: str | Fields | None, choices: Collection[Any]) -> Fields | None:
    """An option that is one name or a list of them, as a list."""
    if value is None:
        return None
    names = [value] if isinstance(value, str) else list(value)
    for name in names:
        if name is not None or None not in choices:
            require_choice(option, name, list(filter(None, choices)))
    return names


def set_by(model: Model) -> Fields:
    """The fields in the task's kind of output."""
    description = model.task.description
    if description.output == "tags":
        return ["tag"] if model.notes.get("column") == "xpos" else _tag_fields(model)
    if description.output == "spans":
        return ["ents"]
    if description.output == "tree":
        tagger = description.submodels(model.setup).get("tagger") if description.submodels else None
        return ["tree", *(_tag_fields(tagger) if tagger else ())]
    raise L2SError(
        f"it is not known what the task {model.task.name!r} predicts; if it gives one output for each word, "
        'add "sets" to the config, as "pos", "tag", "ents" or "tree"'
    )


def read_by(model: Model) -> Fields:
    """The tags that follow the word in each token of a model's input."""
    reads_tags = model.task.description.reads_tags
    if not (reads_tags and reads_tags(model.setup)):
        return []
    return ["tag" if model.notes.get("column") == "xpos" else "pos", "tag"]


def labels_of(model: Model, sets: Fields) -> tuple[str, ...]:
    """Those of the first field that it sets."""
    if sets[0] == "ents":
        names = {kind or UNTYPED for action in model.actions() for _, _, kind in spans([action])}
    elif sets[0] == "tree":
        names = {"ROOT", *map(str, model.actions("label"))} - {"root"}
    else:
        names = {str(action[0] if isinstance(action, tuple) else action) for action in model.actions()}
    return tuple(sorted(name for name in names if not is_blank(name)))


def is_blank(tag: Any) -> bool:
    return tag in (BLANK, "", None)


def _tag_fields(tagger: Model) -> Fields:
    """A tagger's actions are tags, or pairs of a tag and a fine tag. If both need `tag`, the fine one has it."""
    pairs = [(*action, BLANK) if isinstance(action, tuple) else (action, BLANK) for action in tagger.actions()]
    universal = all(pair[0] in UPOS or is_blank(pair[0]) for pair in pairs)
    if all(is_blank(pair[1]) for pair in pairs):
        return ["pos" if universal else "tag"]
    return ["pos" if universal else None, "tag"]
