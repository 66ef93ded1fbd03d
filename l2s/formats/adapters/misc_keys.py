"""Under which key of its MISC column a CoNLL-U file has entity tags."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from l2s.errors import FormatError
from l2s.formats import conllu
from l2s.structures import entity_tags

_SURE = {"ner", "ne"}  # so a value that is no tag is a mistake, which must be reported
_LIKELY = {"name", "entity"}
_FREE_TEXT = ("gloss", "translit", "form", "lemma", "seg")  # ends of keys whose value may be E-mail or O


class Key(NamedTuple):
    name: str
    writes_outside: bool  # as `name=O`, where others leave the key out


def entity_key(sentences: Sequence[conllu.Sentence], remembered: str | None) -> Key | None:
    """The key that has entity tags in these sentences. Of several, only the one that a model remembers is sure."""
    values = defaultdict[str, Counter[str]](Counter)
    for misc, count in Counter(misc for each in sentences for misc in each.column("misc")).items():
        for key, _, value in (note.partition("=") for note in misc.split("|") if "=" in note):
            values[key][value.strip(" ")] += count
    keys = [key for key, counts in values.items() if _has_entities(key.lower(), counts)]
    keys = [key for key in keys if key == remembered] or [key for key in keys if not _has_chunks(values[key])] or keys
    if len(keys) > 1:
        note = f"|{keys[1]}="
        place = next(each.where(i) for each in sentences for i, m in enumerate(each.column("misc")) if note in f"|{m}")
        raise FormatError(
            f"{place}: MISC has entity tags under {' and '.join(f'{key}=' for key in keys)}; "
            "keep the key that you mean, and delete the others from the file"
        )
    return Key(keys[0], "O" in values[keys[0]]) if keys else None


def _has_entities(key: str, counts: Counter[str]) -> bool:
    if key in _SURE or (key in _LIKELY and all(map(str.isupper, counts))):
        return True
    # A letter alone, as in Gender=M, shows nothing.
    plain = [value for value in counts if value in ("O", "B") or (value[1:] and entity_tags.is_tag(value))]
    is_varied = counts.keys() != {"O"}
    return is_varied and not key.endswith(_FREE_TEXT) and 2 * sum(map(counts.__getitem__, plain)) > counts.total()


def _has_chunks(counts: Counter[str]) -> bool:
    return any(entity_tags.parts(tag)[1] in entity_tags.CHUNKS for tag in filter(entity_tags.is_tag, counts))
