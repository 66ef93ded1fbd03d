"""CoNLL-U by the document, with the mentions that CorefUD writes as `Entity=` in MISC."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from l2s.errors import FormatError
from l2s.formats import conllu, mentions
from l2s.formats.accents import composed
from l2s.formats.streams import StrPath
from l2s.structures.chains import Mention

FIELDS = ("eid", "etype", "head", "other")
"""Those of a bracket, unless the file declares its own."""

OF_SPANS = ("head", "minspan")  # the fields that stay true of a mention, whatever its entity
_NEWDOC = re.compile(r"^#\s*newdoc\b", re.MULTILINE)
_DECLARATION = re.compile(r"#\s*global\.Entity\s*=\s*(\S+)")
_OF_ENTITIES = ("Entity=", "Bridge=", "SplitAnte=", "Split=")
_RESERVED = re.compile(r"[-()|=%\[\],\s]")


class Document(mentions.Document):
    """`number` counts a file's documents from 1, and `fields` are those that an earlier one declared."""

    def __init__(self, sentences: Sequence[conllu.Sentence], number: int = 1, fields: Sequence[str] = ()) -> None:
        lines, places, rows, tokens = list[str](), [], [], []
        self.fields, self.treebank, self._number = fields, sentences, number
        for sentence in sentences:
            if sentence.columns != conllu.COLUMNS:
                raise FormatError(f"{sentence.where()}: coreference needs the ten usual columns of CoNLL-U")
            words, source, first = iter(_tokens(sentence)), *sentence.origin
            tokens.append(own := list[Any]())
            for offset, line in enumerate(str(sentence).split("\n")[:-1]):
                if declared := _DECLARATION.match(line):
                    self.fields = declared[1].split("-")
                elif line[:1].isdigit() and "-" not in (label := line.partition("\t")[0]):
                    rows.append(len(lines))
                    own.append(None if "." in label else next(words))
                lines.append(line + "\n")
                places.append(f"{source}:{first + offset}")
        super().__init__(lines, places, rows, tokens)

    def _cell(self, line: str) -> str:
        if "Entity=" not in line:
            return ""
        notes = line.rpartition("\t")[2].split("|")
        return next((note.removeprefix("Entity=").strip() for note in notes if note.startswith("Entity=")), "")

    def _with_cell(self, line: str, brackets: list[str]) -> str:
        start, _, misc = line.rstrip("\n ").rpartition("\t")
        return f"{start}\t{with_entities(misc, brackets)}\n"

    def _mention(self, start: int, end: int, entity: str, fields: list[str]) -> Mention:
        named = dict(zip(self.fields or FIELDS, composed(list(map(unquote, fields))), strict=False))
        return Mention(start, end, entity, named.get("etype") or None, named.get("identity") or None)

    def _fields(self, marked: mentions.Marked, number: int) -> list[str]:
        names = self.fields or FIELDS
        found = {key: value for key, value in zip(names, marked.fields, strict=False) if key in OF_SPANS}
        found |= {"etype": escaped(marked.mention.type), "identity": escaped(marked.mention.title)}
        entity = str(number) if names[0] == "GRP" else name(str(self._number), number)
        return [entity, *(found.get(each, "") for each in names[1:])]

    def _write(self) -> None:
        super()._write()
        if not self.fields:
            place = int(bool(_NEWDOC.match(self._lines[0])))
            self.fields, self._rows = FIELDS, [row + 1 for row in self._rows]
            self._lines.insert(place, declaration(FIELDS))
            self._places.insert(place, self._places[place])


def read(path: StrPath, encoding: str | None = None) -> Iterator[Document]:
    """Stream the documents of a file. Each begins at `# newdoc`."""
    fields: Sequence[str] = ()
    documents = mentions.grouped(conllu.read(path, encoding), lambda sentence: _NEWDOC.search(str(sentence)))
    for number, sentences in enumerate(documents, 1):
        document = Document(sentences, number, fields)
        fields = document.fields
        yield document


def name(document: str, entity: int) -> str:
    """One that no entity of another document has."""
    return f"d{document}.e{entity}"


def declaration(fields: Sequence[str]) -> str:
    return f"# global.Entity = {'-'.join(fields)}\n"


def escaped(value: str | None) -> str:
    return _RESERVED.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), value or "")


def with_entities(misc: str, brackets: list[str]) -> str:
    """MISC with these brackets, and nothing that names the old entities."""
    notes = [note for note in misc.split("|") if note not in ("_", "") and not note.startswith(_OF_ENTITIES)]
    if brackets:
        place = next((i for i, note in enumerate(notes) if note.lower() > "entity"), len(notes))
        notes.insert(place, "Entity=" + "".join(brackets))
    return "|".join(notes) or "_"


def _tokens(sentence: conllu.Sentence) -> list[tuple[Any, ...]]:
    """FEATS stand in for a missing XPOS, since gender and number are in one or the other."""
    names = ("form", "upos", "xpos", "feats", "head", "deprel")
    words, tags, fine, feats, heads, relations = (
        [cell.strip() for cell in composed(sentence.column(n))] for n in names
    )
    fine = [feat if tag == "_" else tag for tag, feat in zip(fine, feats, strict=True)]
    if set(heads) <= {"_"}:
        return list(zip(words, tags, fine, strict=True))
    return list(zip(words, tags, fine, sentence.heads(), relations, strict=True))
