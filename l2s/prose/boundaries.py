"""Unicode's word and sentence boundaries (UAX #29), for a model that has no segmenter."""

import re
from itertools import accumulate, pairwise
from typing import Any

from unicode_segmentation_rs import split_word_bounds, unicode_sentences

_SPACE = re.compile(r"[^\S ]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def unicode_segments(paragraph: str) -> list[list[tuple[Any, ...]]]:
    """What `l2s.tasks.segment` would return. A line break is white space like any other."""
    text = paragraph if paragraph.isprintable() else _SURROGATE.sub("\ufffd", _SPACE.sub(" ", paragraph))
    starts, end = [], 0
    for sentence in unicode_sentences(text):  # it leaves out those of no letter or digit, which then join the last
        starts.append(text.index(sentence, end))
        end = starts[-1] + len(sentence)
    sentences = (_tokens(text, start, end) for start, end in pairwise([0, *starts[1:], len(text)]))
    return [each for each in sentences if each]


def _tokens(text: str, start: int, end: int) -> list[tuple[Any, ...]]:
    parts = split_word_bounds(text[start:end])
    ends = accumulate(map(len, parts), initial=start)
    next(ends)
    # A space keeps a combining mark that follows it.
    return [(end - len(word), end) for part, end in zip(parts, ends, strict=True) if (word := part.lstrip(" "))]
