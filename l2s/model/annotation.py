"""A model's predictions for the sentences of raw text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise, zip_longest
from typing import Any, Protocol

from l2s.errors import L2SError, located
from l2s.formats.accents import composed
from l2s.formats.adapters import as_tags
from l2s.prose import Document, Sentence, segmenting
from l2s.structures import spans
from l2s.structures.chains import Discourse, Mention
from l2s.structures.trees import BLANK
from l2s.task import Description, Output, Task


class Annotator(Protocol):
    """What is needed of a `Model`."""

    task: Task
    segmenter: Any
    notes: dict[str, Any]

    @property
    def setup(self) -> Any: ...
    def predict(self, X: Iterable[Any]) -> list[Any]: ...
    def confidences(self, X: Iterable[Any]) -> list[list[Any]]: ...


def documents(model: Annotator, texts: Iterable[str], lines: bool, scores: bool) -> list[Document]:
    if isinstance(texts, str | bytes):
        raise L2SError(
            "`annotate` takes a list of texts; for a single one, write `[document] = model.annotate([text])`"
        )
    require_words(model)
    segmenter, found = segmenter_of(model), []
    for item, text in enumerate(texts):
        if not isinstance(text, str):
            raise L2SError(f"item {item} is {text!r:.60}, and not a string; `predict` takes lists of words")
        with located(f"item {item}"):
            found.append(Document(text, list(segmenting.sentences([text], segmenter, lines))))
    fill(model, [document.sentences for document in found])
    if scores:
        sentences = [each for document in found for each in document.sentences]
        score(model, sentences, [composed(each.words) for each in sentences])
    return found


def score(model: Annotator, sentences: Sequence[Sentence], items: Sequence[Any]) -> None:
    """Give sentences that have the model's predictions for these items their scores."""
    for sentence, units in zip(sentences, model.confidences(items), strict=True):
        scores = [each.score for each in units]
        if model.task.description.output == "spans":
            sentence.scores = scores
        else:  # a tagger's tags may be entities too
            sentence.word_scores, sentence.scores = scores, [min(scores[a:b]) for a, b, _ in sentence.spans]


def require_words(model: Annotator) -> None:
    """Refuse a model that needs more than the words of raw text."""
    description, name = model.task.description, model.task.name
    if description.output not in (None, "tags", "spans", "tree", "segments", "chains"):
        raise L2SError(f"{name} cannot read raw text, since its items are not lists of words; use `predict`")
    if description.reads_tags and description.reads_tags(model.setup):
        raise L2SError("this parser reads tags, which raw text lacks; train one on words alone, without --gold-tags")


def segmenter_of(model: Annotator) -> segmenting.Segmenter:
    segmenter = model if model.task.description.output == "segments" else model.segmenter
    if segmenter is None:
        from l2s.prose.boundaries import unicode_segments  # not at the top, since most commands do without it

        return partial(_rejoined, model, unicode_segments) if model.notes.get("crosses_sentences") else unicode_segments
    if getattr(getattr(segmenter, "task", None), "description", Description()).output != "segments":
        raise L2SError(f"the segmenter is {segmenter!r:.60}; it must be a trained model of l2s.tasks.segment, or None")
    return lambda text: segmenter.predict([text])[0]


def _rejoined(model: Annotator, segmenter: segmenting.Segmenter, text: str) -> list[segmenting.Cuts]:
    """The sentences, less each break that the model puts within an entity, as it may the one in "J. Smith"."""
    sentences = segmenter(text)
    sides = [(before[-segmenting.MARGIN :], after[: segmenting.MARGIN]) for before, after in pairwise(sentences)]
    outputs = model.predict([composed([text[start:end] for start, end in left + right]) for left, right in sides])
    joined = sentences[:1]
    for sentence, (left, _), tags in zip(sentences[1:], sides, outputs, strict=True):
        if any(first < len(left) < stop for first, stop, _ in spans.spans(tags)):
            joined[-1] += sentence
        else:
            joined.append(sentence)
    return joined


def fill(model: Annotator, documents: Sequence[Sequence[Sentence]]) -> None:
    """Give each sentence of each document the model's predictions."""
    if (kind := model.task.description.output) == "chains":
        items = [Discourse.of(composed(each.words) for each in sentences) for sentences in documents]
        for sentences, mentions in zip(documents, model.predict(items), strict=True):
            record_chains(sentences, mentions)
    elif kind != "segments":
        sentences = list(chain.from_iterable(documents))
        outputs = model.predict([composed(sentence.words) for sentence in sentences])
        for sentence, output in zip(sentences, outputs, strict=True):
            record(sentence, kind, output)


def record_chains(sentences: Sequence[Sentence], mentions: Sequence[Mention]) -> None:
    """Put each mention in the sentence where it begins. One that has no words cannot be shown."""
    bounds = [0, *accumulate(len(each.words) for each in sentences)]
    chains: list[list[tuple[int, int]]] = [[] for _ in sentences]
    sizes, numbers = Counter(each[2] for each in mentions), dict[Any, int]()
    for start, end, entity, kind, _ in (Mention(*each) for each in mentions if each[0] < each[1]):
        first = bounds[place := bisect_right(bounds, start) - 1]
        sentences[place].spans.append((start - first, min(end, bounds[place + 1]) - first, kind or ""))
        chains[place].append((numbers.setdefault(entity, len(numbers)), sizes[entity]))
    for sentence, found in zip(sentences, chains, strict=True):
        sentence.chains = found


def record(sentence: Sentence, kind: Output | None, output: Any) -> None:
    """Put a task's output in its sentence. A tagger's tags are also entities, if they are written as such."""
    if kind == "tree":
        columns = zip_longest(*output, fillvalue=BLANK)  # only some words may have a fine tag
        sentence.fields = dict(zip(("head", "relation", "tag", "fine_tag"), columns, strict=False))
        for name in ("tag", "fine_tag"):
            if set(sentence.fields.get(name, ())) == {BLANK}:
                del sentence.fields[name]
        return
    sentence.fields = {"tag": (tags := as_tags(output, sentence.words))}
    if kind == "spans" or (all(map(spans.is_tag, kinds := set(tags))) and any(tag[1:2] == "-" for tag in kinds)):
        sentence.spans = spans.spans(tags)
