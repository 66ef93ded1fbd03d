"""An integer program that takes one edge at each step, and reuses a solution where a theorem shows it still best."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from l2s.errors import TaskError

ByEdge = NDArray[np.float64]
Edges = tuple[int, ...]

SLACK = 1e-5  # above the solver's tolerance
MOST_NUMBERS = 1 << 16  # that one program remembers of its problems


class IntegerProgram:
    """The choices x of edges with `least <= matrix @ x <= most`. A problem gives each edge's regret, to be minimised.

    Regrets are not negative. `step` has each edge's step, counted from 0.
    """

    def __init__(self, matrix: Any, least: ByEdge, most: ByEdge, step: NDArray[np.intp]) -> None:
        self.matrix, self.least, self.most, self.step = matrix, least, most, step
        self._solved: dict[Edges, list[ByEdge]] = {}  # by solution: the margins of the problems that had it
        self._room = MOST_NUMBERS // len(step)

    def violated(self, edges: Sequence[int]) -> NDArray[np.intp]:
        """The rows that some edges break."""
        sums = self.matrix @ np.bincount(edges, minlength=len(self.step))
        return np.flatnonzero((sums < self.least - 1e-9) | (sums > self.most + 1e-9))

    def solve(self, regrets: ByEdge, excluded: Sequence[Edges] = ()) -> Edges | None:
        """What the solver finds; None if there is no solution."""
        from scipy import optimize  # not at the top, since it is slow to import

        rows = [optimize.LinearConstraint(self.matrix, self.least, self.most)]
        rows += [optimize.LinearConstraint(np.isin(range(len(regrets)), each), ub=len(each) - 1) for each in excluded]
        found = optimize.milp(regrets, integrality=1, bounds=(0, 1), constraints=rows, options={"mip_rel_gap": 0})
        if found.status not in (0, 2):  # solved, or shown to have no solution
            raise TaskError(f"the solver failed: {found.message}")
        return None if found.status else tuple(np.flatnonzero(found.x > 0.5).tolist())

    def remember(self, regrets: ByEdge, solution: Edges) -> None:
        if self._room:
            capped = np.minimum(regrets, regrets[list(solution)].sum())  # it would be the best of these too
            self._solved.setdefault(solution, []).append(self._margins(solution, capped))
            self._room -= 1

    def recalled(self, regrets: ByEdge) -> Edges | None:
        """An earlier solution that is provably the only best one, so that no answer depends on what is remembered.

        A solution stays the best if none of its margins has shrunk (Srikumar, Kundu and Roth, 2012). That holds
        for any multiple of the old margins too, and matters only at edges that a rival could afford.
        """
        if not (known := list(self._solved)):
            return None
        solution = known[(totals := regrets[np.array(known)].sum(axis=1)).argmin()]
        matters = regrets <= totals.min() + SLACK
        matters[list(solution)] = False
        new, old = self._margins(solution, regrets)[matters] - SLACK, np.array(self._solved[solution])[:, matters]
        ratios = new / np.where(old == 0, 1, old)
        least, most = ratios.max(1, where=old < 0, initial=0), ratios.min(1, where=old > 0, initial=np.inf)
        return solution if ((least < most) & ((old != 0) | (new > 0)).all(1)).any() else None

    def _margins(self, solution: Edges, regrets: ByEdge) -> ByEdge:
        """By edge. Along any path they add up to how far it trails the solution."""
        return regrets - regrets[list(solution)][self.step]
