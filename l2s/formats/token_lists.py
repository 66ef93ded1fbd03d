"""Records that hold a list of tokens and lists of their tags, as Hugging Face's data sets do."""

import json
from collections.abc import Sequence
from typing import Any

from l2s.errors import FormatError
from l2s.formats.accents import composed
from l2s.formats.records import Record

WORDS = ("tokens", "words")
GENERIC = ("tags", "labels", "label")
ENTITY_KEYS = ("ner_tags", "ner", "bio_tags", *GENERIC)
TAG_KEYS = ("upos", "pos_tags", "pos", *GENERIC, "ner_tags", "ner")


def has_tokens(record: Record) -> bool:
    """Whether the tokens are what the record is about. Some tools list them beside a text and its offsets."""
    fields = record.fields or {}
    lists = {key for key, value in fields.items() if isinstance(value, list) and set(map(type, value)) <= {str, int}}
    is_tagged = any(fields[key] for key in lists.intersection(ENTITY_KEYS + TAG_KEYS))
    return not lists.isdisjoint(WORDS) and (is_tagged or not isinstance(fields.get("text"), str))


def words_of(record: Record) -> list[str]:
    words = next((record.fields[key] for key in WORDS if key in record.fields), None)
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise FormatError(f'{record.where}: the record needs a list of strings as its "tokens", as the first one has')
    return words


def tags_of(record: Record, keys: Sequence[str], names: Sequence[str]) -> list[Any]:
    """The list under the first of `keys`. A number is a place in `names`, if there are any; None has no opinion."""
    if (key := next((key for key in keys if key in record.fields), None)) is None:
        raise FormatError(
            f'{record.where}: the record has no "{keys[0]}", and its keys are {", ".join(record.fields):.80}; '
            "name the one that holds the tags with --column"
        )
    tags, count = record.fields[key], len(words_of(record))
    if not isinstance(tags, list) or len(tags) != count or not set(map(type, tags)) <= {str, int, type(None)}:
        raise FormatError(f'{record.where}: "{key}" is {json.dumps(tags):.60}; give a tag for each of {count} tokens')
    if names and (beyond := [tag for tag in tags if type(tag) is int and tag >= len(names)]):
        raise FormatError(f"{record.where}: the tag {beyond[0]} has no name, since --labels gives {len(names)}")
    tags = [tag if type(tag) is not int else None if tag < 0 else names[tag] if names else tag for tag in tags]
    return [composed([tag])[0] if isinstance(tag, str) else tag for tag in tags]
