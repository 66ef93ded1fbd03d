"""Which columns of a column file hold its words and its tags, as its first rows show."""

import reprlib
from collections.abc import Collection, Set
from dataclasses import replace
from itertools import chain

from l2s.cli import likeness
from l2s.errors import FormatError
from l2s.formats import columns, headers
from l2s.formats.adapters.layout import Layout
from l2s.formats.streams import Source
from l2s.structures import entity_tags

INPUT_LINES, LABELLED_LINES = 200, 5000


class Sample:
    """The first sentences of a file, by column."""

    def __init__(self, source: Source, lines: int, word_column: int) -> None:
        self.sentences = [each for each in columns.read(source.sample(lines), None, word_column) if each.words]
        self.width = self.sentences[0].width if self.sentences else 0
        self.header = dict(enumerate(self.sentences[0].header, 1)) if self.sentences else {}

    def column(self, number: int) -> list[str]:
        return list(chain.from_iterable(each.column(number) for each in self.sentences))

    def others(self, *numbers: int) -> list[int]:
        return [number for number in range(1, self.width + 1) if number not in numbers]

    def error(self, message: str) -> FormatError:
        return FormatError(f"{self.sentences[0].where()}: {message}")


class Survey:
    """Completes a layout for one file. `typed` are the options that the user gave, and `known` the model's tags."""

    def __init__(self, source: Source, layout: Layout, typed: Collection[str], known: Set[str]) -> None:
        self._source, self._layout, self._typed, self._known = source, layout, typed, known

    def for_input(self) -> Layout:
        sample, layout = self._sampled(INPUT_LINES)
        if not sample.width:
            return layout
        last = sample.column(sample.width)
        if sample.width > layout.word_column and self._known >= set(last[1:]) and last[0] not in self._known:
            _require_no_header(sample, last)
        return self._with_words(sample, layout, self._known)

    def for_training(self) -> Layout:
        """Of two layers of entities, the outer is learned. The model remembers a column that had a rival."""
        sample, layout, rivals = self._labelled()
        if not rivals:
            return layout
        layers = {number: sample.column(number) for number in [sample.width, *rivals]}
        if not likeness.are_entities(layers[sample.width]):  # coarse and fine tags may share names
            return replace(layout, tag_column=sample.width)
        for number, tags in layers.items():
            if all(likeness.encloses(tags, other) for other in layers.values()):
                return replace(layout, tag_column=number)
        raise _doubt(sample, rivals)

    def for_scoring(self) -> Layout:
        """A last column beside another of its kind may be the one that `predict` wrote."""
        sample, layout, rivals = self._labelled()
        if any(sample.column(number) != sample.column(sample.width) for number in rivals):
            raise _doubt(sample, rivals)
        return replace(layout, tag_column=rivals[0]) if rivals else layout

    def _sampled(self, lines: int) -> tuple[Sample, Layout]:
        """The sample, and the layout with what a header says."""
        layout = self._layout
        sample = Sample(self._source, lines, layout.word_column)
        words = [number for number, name in sample.header.items() if headers.names_words(name)]
        if words and layout.word_column not in words and "word_column" not in self._typed:
            layout = replace(layout, word_column=min(words, key=lambda number: sample.header[number].lower() == "text"))
        tags = [number for number, name in sample.header.items() if headers.names_tags(name)]
        name = sample.header.get(layout.tag_column or sample.width, "")
        if tags and headers.names_other(name) and "tag_column" not in self._typed:
            layout = replace(layout, tag_column=tags[-1])
        for number, name in sample.header.items():
            values = sample.column(number)
            if headers.names_sentences(name) and len(sample.sentences) == 1 < len(set(values)) < len(values):
                raise sample.error(f"only column {number} says where a sentence ends; put a blank line after each")
        return sample, layout

    def _labelled(self) -> tuple[Sample, Layout, list[int]]:
        """The same, and the columns that could be meant as well as the last."""
        sample, layout = self._sampled(LABELLED_LINES)
        if not sample.width:
            return sample, layout, []
        number = layout.tag_column or sample.width
        tags = sample.column(number)
        layout = self._with_words(sample, layout, set(tags), number)
        if number == layout.word_column:
            return sample, layout, []
        _require_no_header(sample, tags)
        named = [other for other, name in sample.header.items() if headers.names_tags(name)]
        if layout.tag_column is None and number not in named and (named or sample.header.get(number) == headers.ADDED):
            cure = f"name the tags' column, as with --tag-column {named[-1]}" if named else "use a file with gold tags"
            raise sample.error(f"the header calls the last column {sample.header[number]!r:.40}; {cure}")
        others = [] if layout.tag_column else sample.others(layout.word_column, number)
        return (
            sample,
            layout,
            [other for other in others if likeness.are_alike(sample.column(other), tags, self._known)],
        )

    def _with_words(self, sample: Sample, layout: Layout, tags: Set[str], *taken: int) -> Layout:
        """Refuse a column that plainly holds no words, unless the user named it and no other could be meant."""
        number, words = layout.word_column, sample.column(layout.word_column)
        spare = {other: sample.column(other) for other in sample.others(number, *taken)}
        spare = {other: values for other, values in spare.items() if likeness.are_words(values, tags)}
        likeliest = max(spare, key=lambda other: len(set(spare[other])), default=None)
        cure = "name their own column with --word-column" + (f" {likeliest}" if spare else "")
        sentences = [each.column(number) for each in sample.sentences]
        numbered = likeness.are_numerals(words) and likeness.ascend(sentences)
        if numbered and spare:
            other_cure = ", or give --format conllu" if sample.width == 10 else ""
            raise sample.error(f"column {number} numbers the words; {cure}{other_cure}")
        untagged = (other for other in sample.others(number, *taken) if tags.isdisjoint(sample.column(other)))
        if numbered and sample.width > 1 and (sample.width > 2 or any(untagged) or likeness.count_rows(sentences)):
            problem = f"column {number} numbers the words; {cure}"
        elif spare and len(words) > 3 and likeness.ascend(sentences):
            problem = f"column {number} holds IDs, and not words; {cure}"
        elif likeness.are_tags(words, [*spare.values(), *map(sample.column, taken)]):
            other = likeliest or next(iter(taken), number) if sample.width > 2 else 3 - number
            problem = (
                f"column {number} holds tags, and not words; name both columns, "
                f"as with --word-column {other} --tag-column {number}"
            )
        elif len(words) > 3 and 2 * words.count("") > len(words):
            problem = f"column {number} is mostly empty; fill in the words, or {cure}"
        elif len(words) > 1 and all(len(word) > 2 and word[0] == word[-1] == '"' for word in words):
            problem = "every word is in quotation marks; export the file without them"
        elif 2 * sum(word.count(" ") > 1 for word in words) > len(words):
            problem = f"column {number} holds sentences, and not words; write a word a line, or {cure}"
        else:
            return layout
        if not (layout.odd_words or "word_column" in self._typed):
            raise sample.error(problem)
        return replace(layout, odd_words=True)


def _require_no_header(sample: Sample, tags: list[str]) -> None:
    """The reader skips a first row with the usual names. Any other header shows only by being unlike the rows."""
    for sentence in sample.sentences[1:3]:
        top, *rows = map(list, zip(*map(sentence.column, sample.others()), strict=True))
        if headers.is_header(top, rows) and tags.count(top[-1]) < 2:
            raise FormatError(f"{sentence.where()}: the row looks like a header; delete it, and any title above it")
    first, *rest = tags
    if sample.header or len(rest) < 2 or first in rest:
        return
    is_name = headers.names_tags(first) and (first.upper() not in ("POS", "NE") or len(rest) > 100)  # or else tags
    is_name |= headers.names_other(first) and first.istitle()
    is_unlike = first != first.upper() and all(tag == tag.upper() for tag in rest)
    if likeness.are_entities(rest):
        is_unlike = not entity_tags.is_tag(first) and first != "-" and (is_unlike or not likeness.are_entities(tags))
    if is_name or is_unlike:
        raise sample.error(
            f"the row looks like a header, since {reprlib.repr(first)} is unlike the tags below it; "
            "delete it, or mend its tag"
        )


def _doubt(sample: Sample, rivals: list[int]) -> FormatError:
    return sample.error(
        f"columns {', '.join(map(str, rivals))} and {sample.width} hold the same kind of tags, as two layers do, or "
        f"gold tags and predicted ones; name the one that you mean, as with --tag-column {rivals[0]}"
    )
