"""The model file: plain data in one safetensors file, with a format version and a checksum.

docs/model-file.md describes the format.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from l2s.errors import L2SError, ModelFileError
from l2s.files import atomic_write

VERSION = 3
_BLANK = "0" * 64
_STAMP = re.compile(rb'.{8}\{"__metadata__":\{"l2s":"(\d{1,9}) ([0-9a-f]{64})"', re.DOTALL)
_SAMPLE = 4096
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}


def write(path: str | os.PathLike[str], data: Any, nest: Callable[[Any], Any]) -> None:
    """Save plain data atomically. `nest` gives the state of a model within it, and None for anything else."""
    content = unsigned(data, nest)
    start = content.index(_BLANK.encode())
    with atomic_write(path) as stream:
        stream.write(content[:start] + hashlib.sha256(content).hexdigest().encode())
        stream.write(memoryview(content)[start + len(_BLANK) :])


def unsigned(data: Any, nest: Callable[[Any], Any]) -> bytes:
    """The file, with zeros for its checksum."""
    arrays: dict[str, Any] = {}
    text = json.dumps(_encode(data, arrays, nest), separators=(",", ":"))
    arrays["json"] = np.frombuffer(text.encode(), np.uint8)
    return safetensors.numpy.save(arrays, {"l2s": f"{VERSION} {_BLANK}"})


def read(path: str | os.PathLike[str], restore: Callable[[Any], Any], unnest: Callable[[Any], Any]) -> Any:
    """What `restore` makes of the saved data, once `unnest` has made a model of each nested state."""
    content = Path(path).read_bytes()
    if not (stamp := _STAMP.match(content)):
        raise ModelFileError(f"{path} is not an l2s model, or its start is damaged")
    if int(stamp[1]) > VERSION:
        raise ModelFileError(f"{path} has format version {int(stamp[1])}; upgrade l2s, which reads {VERSION}")
    checksum = hashlib.sha256(content[: stamp.start(2)] + _BLANK.encode())
    checksum.update(memoryview(content)[stamp.end(2) :])
    if checksum.hexdigest().encode() != stamp[2]:
        raise ModelFileError(f"{path} is damaged: its checksum does not match; copy or train it again")
    try:
        arrays = safetensors.numpy.load(content)
        return restore(_decode(json.loads(arrays["json"].tobytes()), arrays, unnest))
    except ModelFileError as error:
        raise ModelFileError(f"{path} {error}") from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
        safetensors.SafetensorError,
    ) as error:
        raise ModelFileError(f"{path} was not written by l2s: {error!r}") from error


def _encode(value: Any, arrays: dict[str, Any], nest: Callable[[Any], Any]) -> Any:
    """JSON in which every object has one key: the type of what it stands for."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (str, int, float, bool):
        return value
    if type(value) is list:
        return [_encode(each, arrays, nest) for each in value]
    if type(value) in (tuple, set, frozenset):
        members = value if type(value) is tuple else sorted(value, key=repr)
        return {type(value).__name__: [_encode(each, arrays, nest) for each in members]}
    if type(value) is dict:
        return {"dict": [_encode(list(pair), arrays, nest) for pair in value.items()]}
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        if parts := _coded(value):
            return {"coded": _encode(parts, arrays, nest)}
        arrays[name := str(len(arrays))] = np.asarray(value, order="C")
        return {"array": name}
    if nested := nest(value):
        return {"model": _encode(nested, arrays, nest)}
    advice = "convert it with dict(...)" if isinstance(value, Mapping) else "a model file holds no code"
    raise L2SError(
        f"cannot save the {type(value).__name__} in the model's setup, notes or module ({advice}); use numbers, "
        "strings, None, lists, tuples, sets, dicts, numeric arrays and l2s models"
    )


def _coded(array: Any) -> list[Any] | None:
    """A long array of few values, such as rounded weights, as those values and its places among them."""
    if array.size <= _SAMPLE:
        return None
    if array.dtype == np.uint16 and array.max() < 256:
        return [np.arange(256, dtype=np.uint16), array.astype(np.uint8)]
    if array.dtype == np.float32 and len(np.unique(array.ravel()[:: array.size // _SAMPLE])) < _SAMPLE / 4:
        values, places = np.unique(array.view(np.uint32), return_inverse=True)
        if len(values) <= _SAMPLE:
            return [values.view(np.float32), places.astype(np.min_scalar_type(len(values) - 1))]
    return None


def _decode(value: Any, arrays: dict[str, Any], unnest: Callable[[Any], Any]) -> Any:
    if isinstance(value, list):
        return [_decode(each, arrays, unnest) for each in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind == "array":
        return arrays[content]
    makers = {**_COLLECTIONS, "dict": dict, "model": unnest, "coded": lambda parts: parts[0].take(parts[1])}
    return makers[kind](_decode(content, arrays, unnest))
