"""An annotated sentence of raw text, in each form that `l2s predict` writes."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

from l2s.errors import FormatError
from l2s.formats import corefud, mentions
from l2s.formats.accents import composed
from l2s.formats.scanning import first_unfit
from l2s.prose import Sentence


def as_conllu(sentence: Sentence, name: str, column: str, document: str) -> str:
    """`name` is its `sent_id`. A tagger's tags go in `column`, which is upos, xpos, or misc for entities.

    The names of chains begin with that of their `document`.
    """
    words, fields, source, cuts = _forms(sentence.words), dict(sentence.fields), sentence.source, sentence.cuts
    if "head" not in fields and column != "upos" and "tag" in fields:
        fields["fine_tag" if column == "xpos" else column] = fields.pop("tag")
    for field, values in fields.items():
        if field != "head" and (bad := first_unfit(values, "|" if field == "misc" else " ")) >= 0:
            raise FormatError(f"cannot write {values[bad]!r:.40} in CoNLL-U, for its space or bar; give --to jsonl")
    # What follows the last token is a part of the next sentence, or nothing.
    notes = ["_" if not source[cut[1] : cut[1] + 1].strip() else "SpaceAfter=No" for cut in cuts]
    misc, ranges = notes, {}
    if len(words) > len(cuts):
        misc = []
        for cut, note in zip(cuts, notes, strict=True):
            if cut[2:]:
                [form] = _forms([source[cut[0] : cut[1]]])
                ranges[len(misc)] = f"{len(misc) + 1}-{len(misc) + len(cut[2])}\t{form}" + "\t_" * 7 + f"\t{note}\n"
            misc += ["_"] * len(cut[2]) if cut[2:] else [note]
    if "misc" in fields:
        pairs = zip(fields["misc"], misc, strict=True)
        misc = [note if tag == "O" else f"NER={tag}|{note}".removesuffix("|_") for tag, note in pairs]
    for word, cell in _brackets(sentence, document).items():
        misc[word] = corefud.with_entities(misc[word], cell)
    columns = (fields.get(each, repeat("_")) for each in ("tag", "fine_tag", "head", "relation"))
    rows = [
        f"{number}\t{word}\t_\t{tag}\t{fine}\t_\t{head}\t{relation}\t_\t{note}\n"
        for number, (word, note, tag, fine, head, relation) in enumerate(zip(words, misc, *columns, strict=False), 1)
    ]
    for place, row in ranges.items():
        rows[place] = row + rows[place]
    [text] = _forms([sentence.text])
    return "# newpar\n" * sentence.opens_paragraph + f"# sent_id = {name}\n# text = {text}\n{''.join(rows)}\n"


def as_columns(sentence: Sentence) -> str:
    """A word a line, with what the model predicts of it."""
    columns = [map(str, values) for values in sentence.fields.values()]
    if sentence.chains is not None:
        found = _brackets(sentence, None)
        columns.append(map("|".join, [found.get(word, ["-"]) for word in range(len(sentence.words))]))
    cells = zip(_forms(sentence.words), *columns, strict=True)
    return "".join(["\t".join(row) + "\n" for row in cells]) + "\n"


def spans_of(sentence: Sentence, shift: int = 0) -> Iterator[dict[str, Any]]:
    """Its entities as JSON, with `shift` taken off their offsets."""
    for place, (_, start, end, label) in enumerate(sentence.entities):
        score = None if sentence.scores is None else round(sentence.scores[place], 4)
        more = {"score": score} if sentence.chains is None else {"chain": sentence.chains[place][0]}
        yield {"start": start - shift, "end": end - shift, "label": label} | more


def tokens_of(sentence: Sentence, shift: int = 0) -> Iterator[dict[str, Any]]:
    """Its tokens likewise."""
    for place, token in enumerate(sentence.tokens):
        fields = token._asdict() | {"start": token.start - shift, "end": token.end - shift}
        fields["score"] = sentence.word_scores and round(sentence.word_scores[place], 4)
        yield {name: value for name, value in fields.items() if value is not None}


def _brackets(sentence: Sentence, document: str | None) -> dict[int, list[str]]:
    """By word, those of the sentence's chains: as CorefUD has them or, with no `document`, as CoNLL-2012 does."""
    return mentions.brackets(
        (
            first,
            stop - 1,
            *((corefud.name(document, chain + 1), [corefud.escaped(kind)]) if document else (str(chain), [])),
        )
        for (first, stop, kind), (chain, _) in zip(sentence.spans, sentence.chains or (), strict=False)
    )


def _forms(words: list[str]) -> list[str]:
    """In NFC, and with one space for any white space within a word."""
    if not (text := "".join(words)).isprintable() or "  " in text:
        words = [" ".join(word.split()) or "_" for word in words]
    return composed(words)
