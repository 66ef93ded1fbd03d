"""Reading word vectors: the text files of GloVe, word2vec and fastText, or a Hugging Face model's embeddings."""

import os
from collections.abc import Iterator
from itertools import batched, chain
from typing import Any

import numpy as np

from l2s._util import limits
from l2s.encoders.projection import principal, projected
from l2s.errors import FormatError
from l2s.features.embeddings import keys_of
from l2s.formats import streams

CHUNK = 50_000  # entries at a time. The first chunk sets the projection.
TEXT = (".txt", ".vec", ".gz")
BINARY = (".bin", ".bin.gz", ".zip", ".kv", ".npy")


def read(name: str, size: int) -> tuple[Any, Any, bool]:
    """The arguments of `Embeddings`."""
    if name.lower().endswith(BINARY):
        raise FormatError(f"{name}: only vectors in text can be read; unpack them, or save them with binary=False")
    if os.path.isdir(name) or not (os.path.exists(name) or name.lower().endswith(TEXT)):
        from l2s.encoders.pretrained import input_embeddings

        entries = input_embeddings(name)
    else:
        entries = _of_file(name)
    keys, levels, projection, capitals = [], [], None, 0
    for chunk in batched(entries, CHUNK, strict=False):
        texts, vectors = zip(*chunk, strict=True)
        if projection is None and len(texts) < 2:
            break
        projection = projection or principal(np.array(vectors), size)
        keys.append(keys_of(texts))
        levels.append(projected(np.array(vectors), projection))
        capitals += sum(text != text.lower() for text in texts)
    if not keys:
        raise FormatError(f"{name}: it has fewer than two vectors")
    return np.concatenate(keys), np.concatenate(levels), capitals > sum(map(len, keys)) / 100


def _of_file(path: str) -> Iterator[tuple[str, Any]]:
    lines = ((number, line.strip(" \t\n")) for number, line in enumerate(streams.lines(path), 1) if line.strip())
    number, first = next(lines, (1, "0 0"))
    cells = first.split()
    has_header = len(cells) == 2 and all(each.isdecimal() and len(each) < 12 for each in cells)
    size, count = int(cells[1]) if has_header else len(cells) - 1, 0
    if size > limits.DIMENSIONS:
        raise FormatError(f"{path}:{number}: the vectors have {size:,} numbers, and the limit is {limits.DIMENSIONS:,}")
    for number, line in lines if has_header else chain([(number, first)], lines):  # noqa: B020
        word, *numbers = line.replace("\t", " ").rsplit(" ", size)  # a few of GloVe's words hold spaces
        try:
            vector = np.array(numbers, float)
        except ValueError:
            vector = np.zeros(0)
        if not (len(vector) == size > 0 and (abs(vector) < 1e15).all()):
            raise FormatError(f"{path}:{number}: a line must have a word and then {size or 'some'} finite numbers")
        count += 1
        yield " " + word, vector.astype(np.float32)
    if has_header and count < int(cells[0]):
        raise FormatError(f"{path}: it has {count:,} vectors, and its first line says {cells[0]}; mend or delete that")
