"""The best path under a task's constraints, as an integer program whose solutions are reused where that is safe."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from l2s.decoding.decoder import Decoder
from l2s.errors import TaskError
from l2s.graph import Graph, Lattice

ByEdge = NDArray[np.float64]
Edges = tuple[int, ...]
Source = Literal["unconstrained", "reused", "solved"]

SLACK = 1e-5  # above the solver's tolerance
MOST_PROGRAMS, MOST_NUMBERS = 128, 1 << 18  # that are remembered, and numbers for each


class Constraint(NamedTuple):
    """Bounds on a sum. `terms` maps (step, action) to what it adds if that step takes that action."""

    terms: Mapping[tuple[int, Any], float]
    least: float = -math.inf
    most: float = math.inf


class IntegerProgram:
    """The paths that one lattice and its constraints allow, and the problems that have been solved over them."""

    def __init__(self, lattice: Lattice, constraints: Sequence[Constraint]) -> None:
        from scipy import sparse  # not at the top, since it is slow to import

        self.step, size, edges = lattice.step, len(lattice), defaultdict(list)
        for edge, (step, action) in enumerate(zip(self.step.tolist(), lattice.action.tolist(), strict=True)):
            edges[step, lattice.actions[action]].append(edge)
        # One unit flows from the first state to the end, which needs no row.
        end = int(lattice.target.max())
        entries = [(state, edge, 1.0) for edge, state in enumerate(lattice.source.tolist())]
        entries += [(state, edge, -1.0) for edge, state in enumerate(lattice.target.tolist()) if state < end]
        for row, constraint in enumerate(constraints, end):
            for (step, action), amount in constraint.terms.items():
                if step not in range(lattice.steps):
                    raise ValueError(f"a constraint names step {step!r}, but there are {lattice.steps}, counted from 0")
                entries += [(row, edge, amount) for edge in edges.get((step, action), ())]
        rows, columns, amounts = zip(*entries, strict=True)
        self.matrix = sparse.csr_array((amounts, (rows, columns)), (end + len(constraints), size), float)
        flows = [(1, 1)] + [(0, 0)] * (end - 1)
        self.least, self.most = np.array(flows + [each[1:] for each in constraints], float).T
        self._solved: dict[Edges, list[ByEdge]] = {}  # by solution: the margins of the problems that had it
        self._room = MOST_NUMBERS // size

    def best(self, lattice: Lattice, scores: ByEdge) -> tuple[Edges | None, Source]:
        """The best path that is allowed, if any is, and how it was found."""
        to_go, flow = lattice.forward_backward(scores, "max")
        if ((sums := self.matrix @ flow) >= self.least - 1e-9).all() and (sums <= self.most + 1e-9).all():
            return tuple(np.flatnonzero(flow).tolist()), "unconstrained"
        regrets = to_go[lattice.source] - scores - to_go[lattice.target]  # a path's add up to what it falls short
        if self._solved:
            known = list(self._solved)
            if self._is_proved(solution := known[regrets[np.array(known)].sum(axis=1).argmin()], regrets):
                return solution, "reused"
        if (found := self.solve(scores)) is not None and self._room:
            # It stays the best if no edge's regret counts for more than the whole of its own.
            capped = np.minimum(regrets, regrets[list(found)].sum())
            self._solved.setdefault(found, []).append(self._margins(found, capped))
            self._room -= 1
        return found, "solved"

    def solve(self, scores: ByEdge, excluded: Sequence[Edges] = ()) -> Edges | None:
        """What the solver finds."""
        from scipy import optimize

        constraints = [optimize.LinearConstraint(self.matrix, self.least, self.most)]
        for path in excluded:
            constraints.append(optimize.LinearConstraint(np.isin(range(len(scores)), path), ub=len(path) - 1))
        found = optimize.milp(
            -scores, integrality=1, bounds=(0, 1), constraints=constraints, options={"mip_rel_gap": 0}
        )
        if found.status not in (0, 2):  # solved, or shown to have no solution
            raise TaskError(f"the solver failed: {found.message}")
        return None if found.status else tuple(np.flatnonzero(found.x > 0.5).tolist())

    def _margins(self, solution: Edges, regrets: ByEdge) -> ByEdge:
        """By edge. Along any path they add up to how far it trails the solution."""
        return regrets - regrets[list(solution)][self.step]

    def _is_proved(self, solution: Edges, regrets: ByEdge) -> bool:
        """Srikumar, Kundu and Roth (2012): a solution stays the best if none of its margins has shrunk.

        That holds for any multiple of the old margins too, and matters only at edges that a better path could afford.
        The test is strict, so that no other path ties, and the answer is the solver's whatever has been remembered.
        """
        matters = regrets <= regrets[list(solution)].sum() + SLACK
        matters[list(solution)] = False
        new, old = self._margins(solution, regrets)[matters] - SLACK, np.array(self._solved[solution])[:, matters]
        ratios = new / np.where(old == 0, 1, old)
        least, most = ratios.max(1, where=old < 0, initial=0), ratios.min(1, where=old > 0, initial=np.inf)
        return bool(((least < most) & ((old != 0) | (new > 0)).all(1)).any())


def program_of(graph: Graph, lattice: Lattice) -> IntegerProgram:
    """Items with the same lattice and constraints share one."""
    if not graph.is_chain:
        raise TaskError(f"item {graph.item}: constraints need a task that promises markov_order=0, with no `state`")
    constraints = list(graph.program.task.constraints(graph.examples) if graph.program.task.constraints else ())
    if not all(isinstance(each, Constraint) for each in constraints):
        raise TaskError(f"item {graph.item}: `constraints` must give a list of l2s.Constraint")
    shape = lattice.target.tobytes(), lattice.source.tobytes(), lattice.action.tobytes(), repr(lattice.actions)
    key = shape, tuple([(tuple(terms.items()), *bounds) for terms, *bounds in constraints])
    known = graph.program.memo.setdefault(IntegerProgram, {})
    try:
        program: IntegerProgram = known.get(key) or IntegerProgram(lattice, constraints)
    except ValueError as error:
        raise TaskError(f"item {graph.item}: {error}") from None
    if len(known) < MOST_PROGRAMS:
        known[key] = program
    return program


def best_allowed(graph: Graph, lattice: Lattice, scores: ByEdge) -> tuple[Edges, Source]:
    if not len(lattice):
        return (), "unconstrained"
    edges, source = program_of(graph, lattice).best(lattice, scores)
    if edges is None:
        raise TaskError(f"item {graph.item}: no output meets all the constraints")
    return edges, source


@dataclass(frozen=True)
class ConstrainedSearch(Decoder):
    obeys_constraints = True

    def paths(self, graph: Graph, count: int = 1) -> Iterator[tuple[float, list[int]]]:
        scores = (lattice := graph.lattice()).scores()
        found = [edges := best_allowed(graph, lattice, scores)[0]]
        while True:
            yield float(scores[list(edges)].sum()), _options(lattice, edges)
            if not edges or (following := program_of(graph, lattice).solve(scores, found)) is None:
                return
            found.append(edges := following)

    def review(self, graph: Graph, labelled: Graph) -> tuple[list[int], dict[str, float]]:
        edges, source = best_allowed(graph, lattice := graph.lattice(), lattice.scores())
        return _options(lattice, edges), {"solver_calls": source == "solved"}


def _options(lattice: Lattice, edges: Edges) -> list[int]:
    return [edge - int(lattice.source.searchsorted(lattice.source[edge])) for edge in edges]
