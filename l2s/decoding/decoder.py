"""Which search to run, and the function's outputs for the paths that it finds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from l2s._util import limits
from l2s._util.validation import require_integer
from l2s.decoding import exact
from l2s.decoding.beam import Beam
from l2s.errors import L2SError
from l2s.graph import Graph
from l2s.graph.build_lattice import build_lattice
from l2s.graph.rollin import output_of

Width = int | Literal["exact"]

PATHS_PER_OUTPUT = 20
"""Different paths may give one output. `nbest` looks at no more than so many for each that it is to return."""

FIRST_WIDTH = 32
"""Few hypotheses stay above the greedy path's log-probability. If a beam this wide holds them, it is exact."""


def require_width(beam: object) -> None:
    if isinstance(beam, str) and beam != "exact":
        raise L2SError(f"beam is {beam!r}; it must be a number or 'exact'")
    if not isinstance(beam, str):
        require_integer("beam", beam, 1, limits.BEAM)


class Decoder(ABC):
    """A search for the best paths. A subclass needs only `paths`."""

    normalised = False  # a path scores the sum of its log-probabilities, and not of its raw scores
    has_marginals = True  # it may return any path of the model's lattice
    obeys_constraints = False  # those of the task

    @property
    def is_greedy(self) -> bool:
        """Whether the best path is the learned policy's, which one run finds."""
        return False

    @abstractmethod
    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        """Paths as (score, `Path.options`), best first: at least `count`, if there are so many."""

    def best(self, graph: Graph) -> Any:
        return output_of(graph, next(self.paths(graph))[1])

    def review(self, graph: Graph, labelled: Graph) -> tuple[list[int], dict[str, float]]:
        """For `evaluate`: the best path's options, and any figures of the search, which it averages over the items."""
        return next(self.paths(graph))[1], {}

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


@dataclass(frozen=True)
class BeamSearch(Decoder):
    width: int
    normalised: bool = False
    cutoff: float | None = None

    @property
    def is_greedy(self) -> bool:
        return self.width == 1

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        with Beam(graph, max(self.width, count), self.cutoff if count == 1 else None, self.normalised) as beam:
            return beam.search(count)


@dataclass(frozen=True)
class ExactSearch(Decoder):
    normalised: bool = False

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        found = []
        if self.normalised and count == 1 and graph.infers and graph.program.most_states <= limits.LATTICE_WIDTH:
            with Beam(graph, FIRST_WIDTH, None, True) as beam:
                found = beam.certain_best()
            yield from found
        paths = exact.best_paths(build_lattice(graph, is_run_again=True), self.normalised)
        yield from (path for path in paths if path[1] != found[0][1]) if found else paths


GREEDY = BeamSearch(1, normalised=True)


def decoder_for(beam: Width, normalised: bool, cutoff: float | None = None) -> Decoder:
    require_width(beam)
    return ExactSearch(normalised) if beam == "exact" else BeamSearch(beam, normalised, cutoff)


def _sketch(output: Any) -> str:
    """Text that equal outputs share."""
    if type(output) in (list, tuple):
        return " ".join(map(_sketch, output))
    return output if type(output) is str else str(hash(output)) if isinstance(output, int | float) else ""


def _same(one: Any, other: Any) -> bool:
    try:
        return one is not None and (one == other) is True
    except ValueError, RuntimeError:  # they hold arrays, which have no one truth value
        return False
