"""Predicting and scoring on the texts of JSON records."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from l2s.cli.writers import findings
from l2s.confidence import Entities, Scored
from l2s.debugging.mistakes import Mistakes
from l2s.errors import FormatError, located
from l2s.formats import offsets, token_lists
from l2s.formats.accents import composed
from l2s.formats.records import Record
from l2s.metrics import Tally
from l2s.model import Model, annotation
from l2s.prose import Document, Sentence, segmenting


def annotated(model: Model, records: Sequence[Record], has_tokens: bool) -> list[list[Sentence]]:
    """Each record's sentences, with the model's predictions."""
    annotation.require_words(model)
    segmenter, found = annotation.segmenter_of(model), list[list[Sentence]]()
    for record in records:
        if record.value is None:
            found.append([])
        elif has_tokens:
            words, text = token_lists.words_of(record), record.fields.get("text")
            found.append([Sentence.from_words(words, text if isinstance(text, str) else None)] if words else [])
        else:
            text = offsets.text_of(record)
            with located(record.where):
                found.append(list(segmenting.sentences([text], segmenter)))
    annotation.fill(model, found)
    return found


def filled(model: Model, sentences: list[Sentence], record: Record, has_tokens: bool) -> str:
    """The record's text, with what was found in its sentences."""
    if record.value is not None:
        record.fields.update(findings(model, sentences))
        if has_tokens and model.task.description.output not in ("tree", "chains"):
            record.fields["prediction"] = [tag for each in sentences for tag in each.fields.get("tag", ())]
            record.fields.pop("sentences", None)
    return str(record)


def span_scores(model: Model, batches: Iterable[Sequence[Record]], name: str) -> tuple[dict[str, Any], Mistakes | None]:
    """By characters, on the model's own tokens. Those that training cuts at the gold entities would give them away."""
    tally, numbers = Tally(), count()
    mistakes = None if model.task.description.units is None else Mistakes(Entities())
    for batch in batches:
        pairs = [(each, gold) for each in batch if each.value and (gold := offsets.entities_of(each)) is not None]
        for (record, gold), sentences in zip(pairs, annotated(model, [each for each, _ in pairs], False), strict=True):
            document = Document(offsets.text_of(record), sentences)
            tally.add_sets(set(gold), {entity[1:] for entity in document.entities})
            if mistakes is not None:
                annotation.score(model, sentences, [composed(each.words) for each in sentences])
                found = [
                    Scored(*each[1:], score) for each, score in zip(document.entities, document.scores, strict=True)
                ]
                mistakes.add(next(numbers), document.text, gold, found)
    if not tally.gold:
        raise FormatError(f'{name}: no record has an entity; list them as "entities": [[start, end, label]]')
    return {**tally.overall(), "labels": tally.by_label()}, mistakes
