"""The one output of `l2s predict`, for all of its inputs."""

from collections.abc import Iterator
from dataclasses import dataclass

from l2s.cli.predictions import Predictions
from l2s.cli.routes import RAW, Router, suffix_of
from l2s.cli.writers import Writer
from l2s.errors import L2SError
from l2s.formats import records
from l2s.formats.streams import Source, writing
from l2s.model import Model
from l2s.prose import picture

BY_SUFFIX = {".conllu": "conllu", ".jsonl": "jsonl", ".json": "jsonl", ".tsv": "columns", ".conll": "columns"}
PAGES = (".html", ".htm")
AS_TARGETS = {"json": "jsonl", "spacy": "conllu"}
JOINABLE = {
    "conllu": "",
    "conll2012": "\n",
    "jsonl": "",
    "html": "",
    "slashed": "\n",
    "columns": "\n\n",
    "text": "",
    "vw": "\n\n",
}
"""The formats of which several files can be one, and how each file must then end."""


@dataclass(frozen=True)
class Output:
    model: Model
    router: Router
    path: str
    to: str | None  # the format that the user named
    encoding: str | None
    may_fork: bool

    def write(self, files: list[str]) -> None:
        is_page = self.to == "html" or (self.to is None and suffix_of(self.path) in PAGES)
        if suffix_of(self.path) == ".spacy":
            raise L2SError("l2s writes no .spacy file; write CoNLL-U for `spacy convert`, or use the spaCy component")
        forms: dict[str, str] = {}  # of the output, and the first file of each
        with writing(self.path, None if is_page else self.encoding) as stream:
            stream.write(picture.OPENING * is_page)
            for number, file in enumerate(files, 1):
                name = file if files[1:] else ""
                form, texts = self._texts(Source(file, self.encoding), "html" if is_page else self.to, name, number)
                forms.setdefault(form, file)
                if name and (len(forms) > 1 or form not in JOINABLE):
                    raise L2SError(
                        f"the outputs for several files cannot be joined, since {file} gives {form}; "
                        "predict each on its own, or name one format for them all with --to"
                    )
                last = ""
                for text in texts:
                    stream.write(text)
                    last = text or last
                if name and last:
                    stream.write(JOINABLE[form][len(last) - len(last.rstrip("\n")) :])
            stream.write(picture.CLOSING * is_page)

    def _texts(self, source: Source, to: str | None, name: str, number: int) -> tuple[str, Iterator[str]]:
        """The form of one file's output, and its text."""
        format, kind = self.router.input_format(source), self.model.task.description.output
        predictions = Predictions(self.model, source, self.encoding, self.may_fork)
        if format in RAW:
            to = to or BY_SUFFIX.get(suffix_of(self.path)) or ("columns" if kind in ("spans", None) else "conllu")
        elif to == AS_TARGETS.get(format, format) and not (name and to == "columns"):  # their widths may differ
            to = None
        if to and (format in ("vw", "conll04") or (kind == "segments" and format not in (*RAW, "json"))):
            raise L2SError(f"the predictions for a file of the format {format} cannot be written as {to}")
        writer = Writer(self.model, self.router.layout, to, name, number) if to else None
        if format == "json":
            first = records.first(source)
            texts = predictions.of_records(self.router.has_tokens(source), writer)
            form = "JSON in an array" if first and first.before else "jsonl"
        elif writer is None:
            return AS_TARGETS.get(format, format), predictions.written_back(self.router.for_input(source, format))
        elif format in RAW:
            texts = predictions.of_prose(format == "lines", writer)
        else:
            texts = predictions.converted(self.router.for_input(source, format), writer)
        return (writer.target, _opened(writer, texts)) if writer else (form, texts)


def _opened(writer: Writer, texts: Iterator[str]) -> Iterator[str]:
    """A file with no sentences gets no heading, which CoNLL-U would give to the next."""
    opening = writer.opening()
    for text in filter(None, texts):
        yield opening + text
        opening = ""
