"""Which search to run, and the function's outputs for the paths that it finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from l2s._util import limits
from l2s._util.validation import require_integer
from l2s.decoding import exact
from l2s.decoding.beam import Beam
from l2s.errors import L2SError
from l2s.graph.build_lattice import build_lattice
from l2s.graph.graph import Graph
from l2s.graph.rollin import output_of

Width = int | Literal["exact"]

PATHS_PER_OUTPUT = 20
"""Different paths may give one output. `nbest` looks at no more than so many for each that it is to return."""


def require_width(beam: object) -> None:
    if isinstance(beam, str) and beam != "exact":
        raise L2SError(f"beam is {beam!r}; it must be a number or 'exact'")
    if not isinstance(beam, str):
        require_integer("beam", beam, 1, limits.BEAM)


@dataclass(frozen=True)
class Decoder:
    """A search for the best paths."""

    beam: Width
    normalised: bool  # a path scores the sum of its log-probabilities, and not of its raw scores
    cutoff: float | None = None

    def __post_init__(self) -> None:
        require_width(self.beam)

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        """Paths as (score, options), best first. A beam is widened to find at least `count` if there are so many."""
        if self.beam == "exact":
            return exact.best_paths(build_lattice(graph), self.normalised)
        with Beam(graph, max(self.beam, count), self.cutoff if count == 1 else None, self.normalised, count) as beam:
            return beam.search()

    def best(self, graph: Graph) -> Any:
        return output_of(graph, next(self.paths(graph))[1])

    def nbest(self, graph: Graph, count: int) -> list[tuple[Any, float]]:
        found: list[tuple[Any, float]] = []
        alike: dict[str, list[Any]] = {}  # so that an output is compared with few others
        for score, options in islice(self.paths(graph, count), count * PATHS_PER_OUTPUT):
            output = output_of(graph, options)
            others = alike.setdefault(_sketch(output), [])
            if not any(_same(output, other) for other in others):
                others.append(output)
                found.append((output, score))
            if len(found) == count:
                break
        return found


def _sketch(output: Any) -> str:
    """Text that equal outputs share."""
    if type(output) in (list, tuple):
        return " ".join(map(_sketch, output))
    return output if type(output) is str else str(hash(output)) if isinstance(output, int | float) else ""


def _same(one: Any, other: Any) -> bool:
    try:
        return one is not None and (one == other) is True
    except (ValueError, RuntimeError):  # they hold arrays, which have no one truth value
        return False
