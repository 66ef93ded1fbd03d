"""The row that names a table's columns, as spreadsheets and data frames write it."""

import re

from l2s.structures import spans

ADDED = "prediction"
"""The name of a column that l2s appends."""

_WORDS = {"word", "words", "token", "tokens", "form", "wordform", "text", "orth", "surface"}
_TAGS = {"tag", "tags", "label", "labels", "gold", "target", "class", "annotation", "entity", "entities", "chunk"}
_TAGS |= {"pos", "postag", "upos", "xpos", "ner", "ne", "bio", "iob"}
_SENTENCES = {"sentence", "sent"}
_OTHERS = {"id", "index", "idx", "position", "offset", "start", "end", "lemma", "pred", "predicted", ADDED}
_OTHERS |= {"note", "notes", "remark", "remarks", "comment", "comments"}


def is_header(row: list[str], following: list[list[str]]) -> bool:
    """Whether a file's first row names the words and another column, or numbers the columns from 0."""
    below = {cell for each in following for cell in each[1:]}
    cells = [cell for cell in row if cell]
    if len(row) < 2 or any(len(each) - len(row) not in (0, 1) for each in following[:1]):
        return False
    if cells == list(map(str, range(len(cells)))):
        return len(cells) > 1 and bool(following) and not any(each[-1].isdecimal() for each in following)
    if any(cell.isdecimal() or spans.is_tag(cell) for cell in cells):
        return False
    others = [cell for cell in cells if _parts(cell) & (_TAGS | _SENTENCES | _OTHERS)]
    return any(map(names_words, cells)) and bool(others) and below.isdisjoint(others)


def names_words(name: str) -> bool:
    return name.strip('"').lower() in _WORDS


def names_tags(name: str) -> bool:
    return bool(_parts(name) & _TAGS) and not names_other(name) and not spans.is_tag(name)


def names_sentences(name: str) -> bool:
    return bool(_parts(name) & _SENTENCES)


def names_other(name: str) -> bool:
    """Whether the column plainly holds no tags to learn."""
    return names_words(name) or bool(_parts(name) & (_OTHERS | _SENTENCES))


def _parts(name: str) -> set[str]:
    return set(re.findall("[a-z]+", name.lower()))
