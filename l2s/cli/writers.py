"""The forms in which `l2s predict` writes annotated sentences."""

import json
from dataclasses import dataclass
from typing import Any

from l2s.formats import annotated, corefud
from l2s.formats.accents import composed
from l2s.formats.adapters.layout import Layout
from l2s.formats.records import Record
from l2s.model import Model, annotation
from l2s.prose import Sentence, picture

TARGETS = ("conllu", "columns", "jsonl", "html")


@dataclass(frozen=True)
class Writer:
    """For the sentences of one input. `name` is empty unless there are several."""

    model: Model
    layout: Layout
    target: str
    name: str
    number: int

    def opening(self) -> str:
        if self.target == "conllu":
            has_chains = self.model.task.description.output == "chains"
            named = f"# newdoc id = {_printable(self.name)}\n" if self.name else ""
            return named + corefud.declaration(corefud.FIELDS) * has_chains
        return picture.heading(self.name) if self.name and self.target == "html" else ""

    def document(self, number: int, sentences: list[Sentence]) -> str:
        """One of several texts in an input. Chains end with their text, so where there are any, it has a heading."""
        text = "".join([self.text(f"{number}.{i}", each) for i, each in enumerate(sentences, 1)])
        if not sentences or sentences[0].chains is None:
            return text
        if self.target == "conllu":
            return "# newdoc\n" * (number > 1 or not self.name) + text
        return picture.heading(f"Document {number}") * (self.target == "html") + text

    def text(self, number: int | str, sentence: Sentence) -> str:
        """A sentence, whose `number` is its own within the input."""
        if self.target == "conllu":
            column = "misc" if self.model.task.description.output == "spans" else self.layout.column
            name = f"{self.number}-{number}" if self.name else str(number)
            document = ".".join([str(self.number), *str(number).split(".")[:-1]])
            return annotated.as_conllu(sentence, name, column if column in ("misc", "xpos") else "upos", document)
        if self.target == "jsonl":
            record = {"file": self.name} if self.name else {}
            place = {"offset": sentence.start, "text": sentence.text}
            return str(Record(record | place | findings(self.model, [sentence], sentence.start), ""))
        return picture.drawn(sentence) if self.target == "html" else annotated.as_columns(sentence)


def findings(model: Model, sentences: list[Sentence], shift: int = 0) -> dict[str, Any]:
    """The keys that a text's JSON object gains."""
    if model.task.description.units is not None:
        unscored = [each for each in sentences if each.scores is None]
        annotation.score(model, unscored, [composed(each.words) for each in unscored])
    spans = [span for each in sentences for span in annotated.spans_of(each, shift)]
    if model.task.description.output == "spans":
        return {"spans": spans}
    return {"spans": spans, "sentences": [list(annotated.tokens_of(each, shift)) for each in sentences]}


def _printable(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())[1:-1]
