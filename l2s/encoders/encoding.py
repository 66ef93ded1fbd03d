"""Giving each word of the items a vector from a frozen encoder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from l2s._util import limits
from l2s._util.forks import guard_forks
from l2s._util.validation import require_integer
from l2s.data.pairs import paired
from l2s.data.streams import window
from l2s.encoders.projection import principal, projected
from l2s.errors import L2SError
from l2s.features.vectors import Encoded, sentence_of, with_sentence, words_of

CHUNK = 0.25  # of a stream's window: words that are encoded together. The first chunk sets the projection.
PROBE = ["The", "encoder", "must", "not", "have", "changed", "."]


@dataclass(frozen=True)
class Encoder:
    """A Hugging Face model's name, or its folder."""

    name: str
    revision: str | None = None
    layers: Sequence[int] | None = None
    """Those whose mean is read, counted from 1. By default 5 to 10 of 12, and so in proportion."""

    size: int = 384
    """How many of their principal components are kept."""

    device: str = "cpu"

    def __post_init__(self) -> None:
        if not isinstance(self.name, str | os.PathLike) or not os.fspath(self.name):
            raise L2SError(f"the encoder is {self.name!r:.60}; give a model's name or its folder")
        object.__setattr__(self, "name", os.path.abspath(self.name) if os.path.isdir(self.name) else str(self.name))
        require_integer("size", self.size, 1, limits.DIMENSIONS)
        for layer in self.layers or ():
            require_integer("a layer", layer, 1)

    def load(self) -> Any:
        from l2s.encoders.transformers import Transformer

        return Transformer(self.name, self.revision, self.layers, self.device)


def as_encoder(encoder: Any) -> Encoder | None:
    return encoder if encoder is None or isinstance(encoder, Encoder) else Encoder(encoder)


class Encoding:
    """An encoder, and the projection that the first training data gave it. The encoder loads when it is needed."""

    def __init__(self, encoder: Encoder, projection: dict[str, Any] | None = None) -> None:
        self.encoder, self._projection = encoder, projection
        guard_forks()

    def state(self) -> dict[str, Any]:
        settings = {name: getattr(self.encoder, name) for name in ("name", "revision", "layers", "size")}
        return {"encoder": settings, "projection": self._projection}

    @classmethod
    def restore(cls, state: dict[str, Any], moved: Encoder | None) -> Encoding:
        """The inverse of `state`. `moved` says where the same encoder is now, and on which device to run it."""
        encoder = Encoder(**state["encoder"])
        if moved is not None:
            revision = moved.revision or (encoder.revision if moved.name == encoder.name else None)
            encoder = replace(encoder, name=moved.name, revision=revision, device=moved.device)
        return cls(encoder, state["projection"])

    def items(self, X: Iterable[Any]) -> Iterator[Any]:
        """The items with their vectors."""
        numbered = enumerate(paired(X, None))
        while chunk := window(numbered, CHUNK):
            found = self._transformer.vectors([words_of(x, item) for item, (x, _) in chunk])
            words = np.concatenate(found)
            if self._projection is None:
                self._projection = self._principal(words)
            parts = np.split(projected(words, self._projection), np.cumsum([len(each) for each in found[:-1]]))
            yield from (_attached(x, vectors) for (_, (x, _)), vectors in zip(chunk, parts, strict=True))

    @cached_property
    def _transformer(self) -> Any:
        if self._projection is None or self._projection.get("running text"):
            transformer = self.encoder.load()
        else:
            from l2s.encoders.transformers import IsolatingTransformer

            encoder = self.encoder
            transformer = IsolatingTransformer(encoder.name, encoder.revision, encoder.layers, encoder.device)
        self.encoder = replace(self.encoder, revision=transformer.revision, layers=transformer.layers)
        self._probe = transformer.vectors([PROBE])[0]
        known = self._probe if self._projection is None else self._projection["probe"]
        if known.shape != self._probe.shape or np.linalg.norm(known - self._probe) > 0.01 * np.linalg.norm(known):
            raise L2SError(f"the encoder {self.encoder.name!r} is not the one that this model was trained with")
        return transformer

    def _principal(self, sample: Any) -> dict[str, Any]:
        if len(sample) < 2:
            raise L2SError("there is nothing to learn from: the first items have too few words for an encoder")
        return principal(sample, self.encoder.size) | {"probe": self._probe, "running text": True}


def _attached(x: Any, vectors: Any) -> Any:
    return with_sentence(x, Encoded(sentence_of(x), vectors))
