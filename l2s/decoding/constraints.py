"""The best path that meets a task's constraints."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from l2s.decoding.decoder import Decoder
from l2s.decoding.integer_program import ByEdge, Edges, IntegerProgram
from l2s.errors import L2SError, TaskError, located
from l2s.graph import Graph, Lattice

Source = Literal["unconstrained", "reused", "solved"]

MOST_SHAPES, MOST_PARTS = 64, 1024  # that a model remembers
ROUNDS = 4  # of solving parts, after which the whole is solved


class Constraint(NamedTuple):
    """Bounds on a sum. `terms` maps (step, action) to what it adds if that step takes that action."""

    terms: Mapping[tuple[int, Any], float]
    least: float = -math.inf
    most: float = math.inf


class Constrained:
    """The paths that a lattice and some constraints allow. `parts` holds the programs that items share."""

    def __init__(self, lattice: Lattice, constraints: Sequence[Constraint], parts: dict[Any, IntegerProgram]) -> None:
        from scipy import sparse  # not at the top, since it is slow to import

        step, states, edges = lattice.step, int(lattice.target.max()), defaultdict(list)
        for edge, (at, action) in enumerate(zip(step.tolist(), lattice.action.tolist(), strict=True)):
            edges[at, lattice.actions[action]].append(edge)
        if step[lattice.target == states].min() < lattice.steps - 1:
            raise L2SError("constraints need a task that takes as many steps whatever its actions are")
        # One unit flows through the states. With no history, that is one edge at each step, whatever the others are.
        self._is_separable = states == lattice.steps
        entries = [(state, edge, 1.0) for edge, state in enumerate(lattice.source.tolist())]
        if not self._is_separable:
            entries += [(state, edge, -1.0) for edge, state in enumerate(lattice.target.tolist()) if state < states]
        for row, constraint in enumerate(constraints, states):
            for (at, action), amount in constraint.terms.items():
                if at not in range(lattice.steps):
                    raise L2SError(f"a constraint names step {at!r}, but there are {lattice.steps}, counted from 0")
                entries += [(row, edge, amount) for edge in edges.get((at, action), ())]
        rows, columns, amounts = zip(*entries, strict=True)
        matrix = sparse.csr_array((amounts, (rows, columns)), (states + len(constraints), len(step)), float)
        flows = [(1, 1)] + [(self._is_separable, self._is_separable)] * (states - 1)
        least, most = np.array(flows + [each[1:] for each in constraints], float).T
        if not np.isfinite(matrix.data).all() or np.isnan(least).any() or np.isnan(most).any():
            raise L2SError("a constraint has NaN for a bound, or a term that is not finite")
        self.whole, self._parts = IntegerProgram(matrix, least, most, step), parts
        self._steps = [frozenset(step[each].tolist()) for each in np.split(matrix.indices, matrix.indptr[1:-1])]
        self._part = lru_cache(256)(self._restricted)

    def best(self, regrets: ByEdge, unconstrained: Sequence[int]) -> tuple[Edges | None, Source]:
        """Only the steps that broken constraints tie together are solved, each group on its own, until none is broken.

        That relaxes the program, so the result is its best. Small groups recur far more often than whole items do.
        """
        path, groups, source = np.array(unconstrained), list[frozenset[int]](), "unconstrained"
        everything, rounds = frozenset(range(len(path))), 0
        while len(rows := self.whole.violated(path.tolist())):
            if everything in groups:
                raise L2SError("the solver's answer breaks a constraint; give the terms like magnitudes")
            is_late, rounds = rounds == ROUNDS or not self._is_separable, rounds + 1
            before = groups
            for steps in [everything] if is_late else [self._steps[row] or everything for row in rows]:
                joined = steps.union(*(each for each in groups if each & steps))
                groups = [each for each in groups if not each & steps] + [joined]
            for group in (each for each in groups if each not in before):
                program, edges = self._part(group)
                if (found := program.recalled(regrets[edges])) is None:
                    if (found := program.solve(regrets[edges])) is None:
                        return None, "solved"
                    program.remember(regrets[edges], found)
                    source = "solved"
                path[sorted(group)] = edges[list(found)]
        return tuple(path.tolist()), "solved" if source == "solved" else "reused" if rounds else "unconstrained"

    def _restricted(self, steps: frozenset[int]) -> tuple[IntegerProgram, Any]:
        """The program of the rows that lie within some steps, and its edges' numbers in the whole."""
        whole, rows = self.whole, [row for row, own in enumerate(self._steps) if own <= steps]
        edges = np.flatnonzero(np.isin(whole.step, list(steps)))
        matrix, step = whole.matrix[rows][:, edges], np.unique(whole.step[edges], return_inverse=True)[1]
        arrays = whole.least[rows], whole.most[rows], step
        key = tuple(each.tobytes() for each in (matrix.indptr, matrix.indices, matrix.data, *arrays))
        return _kept(self._parts, key, self._parts.get(key) or IntegerProgram(matrix, *arrays), MOST_PARTS), edges


def _kept(known: dict[Any, Any], key: Any, value: Any, most: int) -> Any:
    if len(known) < most:
        known[key] = value
    return value


def allowed_by(graph: Graph, lattice: Lattice) -> Constrained:
    """Items with the same lattice and constraints share one."""
    given, memo = graph.program.task.constraints, graph.program.memo
    constraints = [] if given is None else list(given(graph.examples))
    if not all(isinstance(each, Constraint) for each in constraints):
        raise L2SError("`constraints` must give a list of l2s.Constraint")
    shape = lattice.source.tobytes(), lattice.target.tobytes(), lattice.action.tobytes(), repr(lattice.actions)
    key = shape, tuple([(tuple(terms.items()), *bounds) for terms, *bounds in constraints])
    shapes, parts = memo.setdefault(Constrained, ({}, {}))
    found: Constrained = _kept(shapes, key, shapes.get(key) or Constrained(lattice, constraints, parts), MOST_SHAPES)
    return found


def regrets_of(lattice: Lattice, scores: ByEdge) -> ByEdge:
    """By edge. Along any path they add up to how far it falls short of the best of all."""
    to_go = lattice.forward_backward(scores, "max")[0]
    return np.maximum(0, to_go[lattice.source] - scores - to_go[lattice.target])


def best_allowed(graph: Graph, lattice: Lattice, scores: ByEdge) -> tuple[Edges, Source]:
    """The edges of the best path that meets the constraints, and how it was found."""
    if not len(lattice):
        return (), "unconstrained"
    with located(f"item {graph.item}"):
        edges, source = allowed_by(graph, lattice).best(regrets_of(lattice, scores), lattice.best_path(scores)[1])
    if edges is None:
        raise TaskError(f"item {graph.item}: no output meets all the constraints")
    return edges, source


@dataclass(frozen=True)
class ConstrainedSearch(Decoder):
    has_marginals, obeys_constraints = False, True

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        scores = (lattice := graph.lattice()).scores()
        edges: Edges | None = best_allowed(graph, lattice, scores)[0]
        found = []
        while edges is not None:
            yield float(scores[list(edges)].sum()), _options(lattice, edges)
            found.append(edges)
            edges = allowed_by(graph, lattice).whole.solve(regrets_of(lattice, scores), found) if edges else None

    def review(self, graph: Graph, labelled: Graph) -> tuple[list[int], dict[str, float]]:
        edges, source = best_allowed(graph, lattice := graph.lattice(), lattice.scores())
        return _options(lattice, edges), {"solver_calls": source == "solved"}


def _options(lattice: Lattice, edges: Edges) -> list[int]:
    return [edge - int(lattice.source.searchsorted(lattice.source[edge])) for edge in edges]
