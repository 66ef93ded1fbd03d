"""From a stream of text to its sentences, in flat memory."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from l2s.errors import L2SError
from l2s.prose.document import Sentence

Cuts = list[tuple[Any, ...]]
Segmenter = Callable[[str], list[Cuts]]

LONGEST = 1_000_000
"""Characters in one sentence, at least."""

WINDOW = 1 << 16  # characters of a longer paragraph that are segmented together
MARGIN = 8  # tokens at each end of a window, whose decisions may read beyond it

# Each opens with a set of characters, which the regular-expression engine searches for quickly.
_EMPTY_LINE = re.compile(r"[\r\n\u2029](?:(?<=\u2029)|(?:(?<=\r)\n)?+[^\S\r\n]*+[\r\n])")
_ANY_LINE = re.compile(r"[\r\n\u2029]")


class EndlessSentence(L2SError):
    """A sentence is longer than `LONGEST`."""


def sentences(chunks: Iterable[str], segmenter: Segmenter, lines: bool = False) -> Iterator[Sentence]:
    """The sentences of the text that the chunks add up to. If `lines`, each line is one."""
    text, base, done, due = "", 0, 0, WINDOW  # the text from `base` on, of which `done` characters have been yielded

    def cut(part: str) -> list[Cuts]:
        found = segmenter(part)
        return [list(chain.from_iterable(found))] if lines and found else found

    for chunk in chain(chain.from_iterable(map(_bounded, chunks)), ["\n\n"]):
        text, start = text + chunk, 0
        for match in (_ANY_LINE if lines else _EMPTY_LINE).finditer(text):
            if (paragraph := text[start : match.start()]).strip():
                yield from _placed(paragraph, base + start, cut(paragraph), done, lines)
            start, done, due = match.end(), 0, WINDOW
        text, base = text[start:], base + start
        if len(text) > due:
            found = cut(text)
            settled = found[: _before_margin(found)]
            yield from _placed(text, base, settled, done, lines)
            if settled:
                kept = settled[_before_margin(settled)][0][0]
                text, base, done = text[kept:], base + kept, max(done, settled[-1][-1][1]) - kept
            if len(text) - done > LONGEST:
                raise EndlessSentence(
                    f"no sentence ends within {LONGEST:,} characters of character {base + done:,}; "
                    "check that this is prose, or put an empty line between its parts"
                )
            due = min(2 * len(text) + WINDOW, done + LONGEST)


def _bounded(chunk: str) -> Iterator[str]:
    return (chunk[start : start + WINDOW] for start in range(0, len(chunk), WINDOW))


def _before_margin(found: list[Cuts]) -> int:
    """How many of the first sentences have a margin of tokens after them."""
    count, tokens = len(found), 0
    while count and tokens < MARGIN:
        count -= 1
        tokens += len(found[count])
    return count


def _placed(text: str, base: int, found: list[Cuts], done: int, lines: bool) -> Iterator[Sentence]:
    for cuts in found:
        if cuts[0][0] < done:
            cuts = [each for each in cuts if each[0] >= done]
        if cuts:
            yield Sentence(text, base, cuts, opens_paragraph=not (done or lines) and cuts is found[0])
