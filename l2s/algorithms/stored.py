"""An algorithm as plain data. Of a user's own class a model file keeps only how it decodes."""

from dataclasses import dataclass
from typing import Any, NoReturn

from l2s.algorithms import ALGORITHMS, BanditLOLS
from l2s.algorithms.base import Algorithm, Epoch
from l2s.decoding.decoder import BeamSearch, Decoder, ExactSearch, Width, decoder_for
from l2s.errors import L2SError
from l2s.graph import Graph


@dataclass(frozen=True)
class Absent(Algorithm):
    """Stands for an algorithm whose class a file could not hold. It predicts as that did, and cannot train."""

    name: str
    search: tuple[Width, bool, float | None] | None  # the arguments of `decoder_for`; None for a decoder that was code
    is_global: bool = False  # type: ignore[misc]

    def train(self, graph: Graph, epoch: Epoch) -> NoReturn:
        self.refuse("train it further")

    def phase(self, number: int) -> NoReturn:
        self.refuse("train it further")

    def decoder(self, beam: Width | None) -> Decoder:
        if self.search is None:
            self.refuse("use its decoder")
        width, normalised, cutoff = self.search
        if beam is None or not normalised:
            return decoder_for(width if beam is None else beam, normalised, cutoff)
        return super().decoder(beam)

    def deployment(self, state: dict[str, Any] | None = None) -> Any:
        return None if state is None else BanditLOLS().deployment(state)

    def refuse(self, what: str) -> NoReturn:
        raise L2SError(
            f"the model was trained by {self.name}, and its file holds no code; "
            f"to {what}, set `model.algorithm = {self.name}(...)`"
        )


def require_present(algorithm: Algorithm, what: str) -> None:
    if isinstance(algorithm, Absent):
        algorithm.refuse(what)


def is_bundled(algorithm: Algorithm) -> bool:
    return type(algorithm) is ALGORITHMS.get(type(algorithm).__name__.lower())


def stored(algorithm: Algorithm) -> tuple[str, dict[str, Any]]:
    if is_bundled(algorithm) or isinstance(algorithm, Absent):
        return type(algorithm).__name__.lower(), vars(algorithm)
    decoder: Any = algorithm.decoder(None)
    search: tuple[Width, bool, float | None] | None = None
    if type(decoder) is BeamSearch:
        search = decoder.width, decoder.normalised, decoder.cutoff
    elif type(decoder) is ExactSearch:
        search = "exact", decoder.normalised, None
    return stored(Absent(type(algorithm).__name__, search, algorithm.is_global))


def restored(name: str, settings: dict[str, Any]) -> Algorithm:
    return (Absent if name == "absent" else ALGORITHMS[name])(**settings)
