"""spaCy's `.spacy` files, read as CoNLL-U."""

import os
import zlib
from collections.abc import Iterator
from typing import Any

from l2s._util.extras import needing
from l2s.errors import FormatError
from l2s.formats import conllu
from l2s.formats.streams import StrPath, display_name

LARGEST = 1 << 30
"""Bytes of a file once it is decompressed. It is read whole."""


def documents(path: StrPath) -> Iterator[Any]:
    """The file's `Doc`s."""
    with needing("spacy"):
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    source = display_name(path)
    with open(0 if os.fspath(path) == "-" else path, "rb") as file:
        data = file.read(LARGEST)
    try:
        if len(zlib.decompressobj().decompress(data, LARGEST)) == LARGEST:
            raise FormatError(f"{source}: it holds over {LARGEST:,} bytes; split it into several files")
        yield from DocBin().from_bytes(data).get_docs(Vocab())
    except FormatError:
        raise
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError, zlib.error) as error:
        raise FormatError(f"{source}: not a file of spaCy's DocBin ({error!s:.80}); export or copy it again") from None


def read(path: StrPath, encoding: str | None = None) -> Iterator[conllu.Sentence]:
    """Each document's sentences, without the tokens that are white space. Messages count documents as lines."""
    for number, doc in enumerate(documents(path), 1):
        has_tree, has_entities, opening = doc.has_annotation("DEP"), doc.has_annotation("ENT_IOB"), "# newpar\n"
        for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc]:
            if tokens := [token for token in sentence if token.text.strip()]:
                places = {token.i: place for place, token in enumerate(tokens, 1)}
                rows = [_row(token, places, has_tree, has_entities) for token in tokens]
                text = " ".join(sentence.text.split())
                lines = f"{opening}# sent_id = {number}-{tokens[0].i}\n# text = {text}\n{''.join(rows)}"
                yield conllu.Sentence(lines, f"{display_name(path)}: document {number}", 1)
                opening = ""


def _row(token: Any, places: dict[int, int], has_tree: bool, has_entities: bool) -> str:
    notes = []
    if has_entities and token.ent_iob_ != "O":
        notes.append(f"NER={token.ent_iob_}-{token.ent_type_}" if token.ent_type_ else "NER=-")
    if not token.whitespace_ and token.i + 1 in places:
        notes.append("SpaceAfter=No")
    head = next((places[each.i] for each in token.ancestors if each.i in places), 0) if has_tree else ""
    relation = "root" if token.dep_ == "ROOT" else token.dep_
    cells = places[token.i], token.text, token.lemma_, token.pos_, token.tag_, token.morph, head, relation, ""
    return "\t".join([" ".join(str(cell).split()) or "_" for cell in (*cells, "|".join(notes))]) + "\n"
