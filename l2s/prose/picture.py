"""Annotated sentences as HTML: entities marked in their text, tags under their words, and trees as arcs."""

import html
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Protocol
from unicodedata import combining, east_asian_width

MOST_SHOWN = 200  # sentences, in a notebook
LETTER, PADDING, LEVEL = 8, 18, 22  # pixels: of a narrow character, between words, and between nested arcs

STYLE = """<style>
.l2s-text { font: 15px/2.1 system-ui, sans-serif; color: #1d2433; background: #fff; padding: 8px }
.l2s-text h2 { font-size: 13px; color: #667085; border-bottom: 1px solid #d0d5dd }
.l2s-text p { margin: 0; overflow-wrap: anywhere }
.l2s-text .opens { margin-top: 14px }
.l2s-text mark { background: hsl(var(--hue) 85% 86%); color: inherit; border-radius: 4px; padding: 3px 5px }
.l2s-text .mention { border: 1px solid hsl(var(--hue) 60% 45%); padding: 3px 2px }
.l2s-text .mention .mention { padding: 1px 2px }
.l2s-text .mention.lone { background: none; border-color: #d0d5dd }
.l2s-text small { font-size: 10px; font-weight: 600; color: #475467; unicode-bidi: isolate }
.l2s-text mark small { margin-inline-start: 5px }
.l2s-text .word { display: inline-flex; flex-direction: column; align-items: center; line-height: 1.3; margin: 4px }
.l2s-text figure { margin: 0 0 10px; overflow-x: auto; line-height: 0 }
.l2s-text path { fill: none; stroke: #667085 }
.l2s-text .arrow { fill: #667085 }
.l2s-text text { font: 13px ui-monospace, monospace; text-anchor: middle; fill: #1d2433; unicode-bidi: plaintext }
.l2s-text .label { font-size: 10px; fill: #175cd3; stroke: #fff; stroke-width: 4px; paint-order: stroke }
.l2s-text .tag { font-size: 10px; fill: #475467 }
</style>"""

OPENING = (
    '<!doctype html>\n<html><head><meta charset="utf-8"><title>l2s</title>'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    f'{STYLE}</head><body class="l2s-text">\n'
)
CLOSING = "</body></html>\n"


class Drawable(Protocol):
    """What a picture reads of a `Sentence`."""

    fields: dict[str, Sequence[Any]]
    opens_paragraph: bool
    chains: list[tuple[int, int]] | None

    @property
    def words(self) -> list[str]: ...
    @property
    def start(self) -> int: ...
    @property
    def text(self) -> str: ...
    @property
    def entities(self) -> Sequence[tuple[str, int, int, str]]: ...


def fragment(sentences: Sequence[Drawable]) -> str:
    more = len(sentences) - MOST_SHOWN
    rest = f"<p><small>and {more:,} more sentences</small></p>" if more > 0 else ""
    return f'{STYLE}<div class="l2s-text">{"".join(map(drawn, sentences[:MOST_SHOWN]))}{rest}</div>'


def heading(title: str) -> str:
    return f"<h2>{_text(title)}</h2>\n"


def drawn(sentence: Drawable) -> str:
    tags = sentence.fields.get("tag")
    if "head" in sentence.fields:
        return _tree(sentence.words, tags, sentence.fields["head"], sentence.fields["relation"])
    parts: Iterable[str]
    if sentence.chains is not None:
        parts = _nested(sentence, sentence.chains)
    elif tags is None or sentence.entities or set(tags) == {"O"}:
        parts = _marked(sentence)
    else:
        parts = map(_tagged, sentence.words, tags, strict=False)
    return f'<p dir="auto"{" class=opens" * sentence.opens_paragraph}>{"".join(parts)}</p>\n'


def _tagged(word: str, tag: str) -> str:
    return f'<span class="word">{_text(word)}<small>{_text(tag)}</small></span>'


def _marked(sentence: Drawable) -> Iterator[str]:
    text, done = sentence.text, 0
    for _, start, end, label in sentence.entities:
        start, end = max(done, start - sentence.start), end - sentence.start
        hue = zlib.crc32(ascii(label).encode(), 32) % 360  # the seed keeps PER, ORG, LOC and MISC far apart
        yield _text(text[done:start])
        yield f'<mark style="--hue: {hue}">{_text(text[start:end])}<small>{_text(label)}</small></mark>'
        done = end
    yield _text(text[done:])


def _nested(sentence: Drawable, chains: list[tuple[int, int]]) -> Iterator[str]:
    """Mentions in the colour of their chain. One that crosses the end of another is cut short there."""
    text, done, unclosed = sentence.text, 0, list[tuple[int, str]]()
    marks = sorted(zip(sentence.entities, chains, strict=True), key=lambda each: (each[0][1], -each[0][2]))
    for (_, start, end, label), (number, size) in [*marks, (("", sentence.start + len(text), 0, ""), (0, 0))]:
        start, end = start - sentence.start, end - sentence.start
        while unclosed and unclosed[-1][0] <= start:
            yield _text(text[done : (done := unclosed[-1][0])]) + unclosed.pop()[1]
        yield _text(text[done : (done := max(done, start))])
        if size:
            hue = number * 137 % 360  # so that neighbours differ most
            yield f'<mark class="mention{" lone" * (size == 1)}" style="--hue: {hue}" title="{_text(label)}">'
            closing = f"<small>{number + 1}</small></mark>" if size > 1 else "</mark>"
            unclosed.append((min(end, unclosed[-1][0]) if unclosed else end, closing))


def _tree(words: Sequence[str], tags: Sequence[str] | None, heads: Sequence[int], relations: Sequence[str]) -> str:
    tags = tags or [""] * len(words)
    widths = [
        max(_width(word), *(0.8 * _width(each) for each in rest)) + PADDING
        for word, *rest in zip(words, tags, relations, strict=True)
    ]
    middles = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    levels = _levels(heads)
    floor = LEVEL * (max(levels) + 1) + 8
    arcs, texts = [], []
    for word, tag, head, relation, level, x in zip(words, tags, heads, relations, levels, middles, strict=True):
        if head:
            top, origin = floor - LEVEL * level, middles[head - 1] + (6 if middles[head - 1] < x else -6)
            bend = 8 if origin < x else -8
            path = f"M{origin:.0f} {floor}V{top + 8}q0 -8 {bend} -8H{x - bend:.0f}q{bend} 0 {bend} 8V{floor}"
        else:
            top, origin, path = 8, x, f"M{x:.0f} 14V{floor}"
        arcs.append(f'<path d="{path}"/><path class="arrow" d="M{x:.0f} {floor}l-2.5 -5h5z"/>')
        texts.append(f'<text class="label" x="{(origin + x) / 2:.0f}" y="{top + 3}">{_text(relation)}</text>')
        texts.append(f'<text x="{x:.0f}" y="{floor + 16}">{_text(word)}</text>')
        texts.append(f'<text class="tag" x="{x:.0f}" y="{floor + 30}">{_text(tag)}</text>')
    return f'<figure><svg width="{sum(widths):.0f}" height="{floor + 38}">{"".join(arcs + texts)}</svg></figure>\n'


def _levels(heads: Sequence[int]) -> list[int]:
    """Each word's arc lies one above the highest of the shorter arcs that it overlaps."""
    levels, highest = [0] * len(heads), [0] * len(heads)  # the second is by gap between two words
    arcs = [(abs(head - 1 - word), min(word, head - 1), word) for word, head in enumerate(heads) if head]
    for length, left, word in sorted(arcs):
        levels[word] = 1 + max(highest[left : left + length], default=0)
        highest[left : left + length] = [levels[word]] * length
    return levels


def _width(text: Iterable[str]) -> int:
    return LETTER * sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text)


def _text(value: object) -> str:
    return html.escape(str(value).encode(errors="replace").decode())
