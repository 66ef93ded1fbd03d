"""Records that hold a text and its entities as character offsets, as annotation tools export them."""

import json
import re
from itertools import accumulate, pairwise
from typing import Any

from l2s.errors import FormatError
from l2s.formats.accents import composed
from l2s.formats.records import Record
from l2s.structures.spans import Span

TEXTS = ("text", "content", "sentence", "data")
ENTITIES = ("entities", "ents", "label", "labels", "spans")  # `spans` comes last, since `predict` writes it


def text_of(record: Record) -> str:
    if isinstance(record.value, list):
        return str(record.value[0])
    fields = record.fields
    if isinstance(data := fields.get("data"), dict):  # Label Studio, whose users name the field
        strings = [each for each in data.values() if isinstance(each, str)]
        fields = {"text": strings[0]} if len(strings) == 1 else data
    for key in TEXTS:
        if isinstance(text := fields.get(key), str):
            return text
    raise FormatError(
        f'{record.where}: the record has no "text" that is a string, and its keys are '
        f'{", ".join(fields) or "none":.80}; give every record a "text", or every record a list of "tokens"'
    )


def entities_of(record: Record) -> list[Span] | None:
    """In order, and without the white space at their ends. None if the record was rejected, or awaits annotation."""
    if (given := _listed(record)) is None:
        return None
    text, found = text_of(record), set[Span]()
    for each in given:
        start, end, label = _placed(text, *_fields(each, record), record)
        part = text[start:end]
        if not part.strip():
            raise FormatError(f"{record.where}: the entity at {start} to {end} is only white space; mend its offsets")
        found.add((end - len(part.lstrip()), start + len(part.rstrip()), label))
    entities = sorted(found)
    for one, other in pairwise(entities):
        if other[0] < one[1]:
            named = [f"{text[start:end]!r:.40} ({label}, {start} to {end})" for start, end, label in (one, other)]
            raise FormatError(f"{record.where}: the entities {' and '.join(named)} overlap; keep one of them")
    return entities


def _listed(record: Record) -> list[Any] | None:
    fields = record.fields
    if fields.get("answer", "accept") != "accept":  # Prodigy
        return None
    if isinstance(fields.get("data"), dict):
        return _agreed(fields.get("annotations") or [], record)
    lists = [each for key in ENTITIES if isinstance(each := fields.get(key), list)]
    # A list of names under `label` gives the classes of the whole text.
    given = next((each for each in lists if not (each and all(isinstance(name, str) for name in each))), [])
    return [each for each in given if not isinstance(each, dict) or each.get("answer", "accept") == "accept"]


def _agreed(annotations: Any, record: Record) -> list[Any] | None:
    """The entities of Label Studio's annotations, one for each person who worked on the text."""
    try:
        done = [each for each in annotations if not each.get("was_cancelled")]
        done = [each for each in done if each.get("ground_truth")] or done
        results = [[part["value"] for part in each["result"] if "start" in part.get("value", ())] for each in done]
    except AttributeError, KeyError, TypeError:
        raise FormatError(f'{record.where}: "annotations" is not as Label Studio exports it, with "result"') from None
    if len({frozenset(_fields(each, record)[:3] for each in result) for result in results}) > 1:
        raise FormatError(f"{record.where}: its annotations disagree; keep one, or mark one as the ground truth")
    return results[0] if results else None


def _fields(entity: Any, record: Record) -> tuple[int, int, str, Any]:
    """An entity's start, end, label, and any copy of its text."""
    start = end = label = quoted = None
    if isinstance(entity, list) and len(entity) == 3:
        start, end, label = entity
    elif isinstance(entity, dict):
        start, end = (
            entity.get(key, entity.get(f"{key}_offset", entity.get(f"{key}_char"))) for key in ("start", "end")
        )
        label, quoted = entity.get("label", entity.get("labels", entity.get("type"))), entity.get("text")
        label = label[0] if isinstance(label, list) and len(label) == 1 else label
    start, end = _whole(start), _whole(end)
    name = str(label).strip() if type(label) in (str, int) else ""
    if start is not None and end is not None and name and name.isprintable():
        return start, end, composed([name])[0], quoted
    raise FormatError(
        f"{record.where}: {json.dumps(entity, ensure_ascii=False):.80} is not an entity; "
        'write [start, end, label], or an object with a "start", an "end" and one "label"'
    )


def _whole(number: Any) -> int | None:
    """Data frames write 2 as 2.0, and forms as "2"."""
    return int(match[1]) if (match := re.fullmatch(r"(-?[0-9]{1,12})(\.0)?", str(number))) else None


def _placed(text: str, start: int, end: int, label: str, quoted: Any, record: Record) -> Span:
    """Tools in a browser count an emoji as two, which shows where they quote the entity's text."""
    if isinstance(quoted, str) and not _reads(text[start:end], quoted):
        places = {units: i for i, units in enumerate(accumulate((1 + (each > "\uffff") for each in text), initial=0))}
        if not (start in places and end in places and _reads(text[places[start] : places[end]], quoted)):
            raise FormatError(
                f"{record.where}: characters {start} to {end} are {text[start:end]!r:.40}, and not {quoted!r:.40}; "
                "export the text unchanged, with offsets that count characters from 0 and leave out the end"
            )
        return places[start], places[end], label
    if not 0 <= start < end <= len(text):
        raise FormatError(
            f"{record.where}: {start} to {end} is no part of a text of {len(text)} characters; "
            "offsets count characters from 0, and leave out the end"
        )
    return start, end, label


def _reads(part: str, quoted: str) -> bool:
    return part.split() in (quoted.split(), quoted.replace("\\n", "\n").split())
