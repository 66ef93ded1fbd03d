"""The model loader. A case is a list of edits to a real model, which then gets a checksum that matches."""

import hashlib
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

import l2s

FOLDER = Path(__file__).parent.parent / "tests" / "models"
WORDS = ["Maria", "opened", "Reuters", "."]
ITEMS = {"pos": WORDS, "ner": WORDS, "parse": WORDS, "relations": (WORDS, [(0, 1), (2, 3)])}
MODELS = [(safetensors.numpy.load_file(FOLDER / f"v1-{name}.l2s"), item) for name, item in ITEMS.items()]
MODELS += [(safetensors.numpy.load_file(FOLDER / "v3-ner.l2s"), [(word, "-") for word in WORDS])]
MODELS += [(safetensors.numpy.load_file(FOLDER / "v3-segmenter.l2s"), WORDS)]
MODELS += [(safetensors.numpy.load_file(FOLDER / "v3-coref.l2s"), (WORDS, [0]))]
MODELS += [(safetensors.numpy.load_file(FOLDER / "v3-extra.l2s"), WORDS)]
SEEDS = [bytes([model, kind, 1, 1, 1]) for model in range(len(MODELS)) for kind in range(4)]
VALUES = [None, True, -1, 0, 1, 2**31, 2**64, -0.5, 1e300, float("nan"), "", "a", "O", "B-X", [], [[]], [None, 0]]
VALUES += [{"tuple": []}, {"dict": []}, {"array": "0"}, {"model": None}, "NESTED"]
BLANK = b"0" * 64


def load_and_predict(path: Path, data: bytes) -> None:
    if data:
        arrays, item = MODELS[data[0] % len(MODELS)]
        edits = list(struct.iter_unpack("<BHB", data[1 : 1 + (len(data) - 1) // 4 * 4]))[:4]
        path.write_bytes(edited(dict(arrays), edits))
        model = l2s.load(path)
        model.predict([item])
        model.predict([item], beam=2)
        if model.task.description.units:
            model.confidences([item])
        if item is WORDS:
            model.annotate(["Gus went del town. Bo's cat left!"])


def edited(arrays: dict[str, Any], edits: list[tuple[int, ...]]) -> bytes:
    """An edit is a kind, a place and a value. It changes the JSON, an array's bytes, its size, or the header."""
    tree, names = json.loads(arrays.pop("json").tobytes()), sorted(arrays)
    slots = list(places(tree))
    for kind, place, value in edits:
        name = names[kind // 4 % len(names)]
        if kind % 4 == 0:
            parent, key = slots[place % len(slots)]
            parent[key] = VALUES[value % len(VALUES)]
        elif kind % 4 == 1 and arrays[name].size:
            arrays[name] = arrays[name].copy()
            arrays[name].reshape(-1).view(np.uint8)[place % arrays[name].nbytes] = value
        elif kind % 4 == 2:
            arrays[name] = np.ascontiguousarray(arrays[name][..., :place])
    arrays["json"] = np.frombuffer(json.dumps(tree).replace('"NESTED"', "[" * 2000 + "]" * 2000).encode(), np.uint8)
    content = bytearray(safetensors.numpy.save(arrays, {"l2s": f"2 {BLANK.decode()}"}))
    start, header_end = content.index(BLANK), 8 + int.from_bytes(content[:8], "little")
    for kind, place, value in edits:
        if kind % 4 == 3:
            content[place % header_end] = value
    content[start : start + len(BLANK)] = hashlib.sha256(content).hexdigest().encode()
    return bytes(content)


def places(node: Any) -> Iterator[tuple[Any, Any]]:
    """Each value of a JSON tree as (its parent, its key), but for the middle of long lists."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(min(len(node), 16)):
            yield node, key
            yield from places(node[key])
