"""A lattice that has been pruned, and so can afford longer histories than a whole one."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, exp, log1p

from l2s._util.memory cimport grown
from l2s.graph.records cimport END, Records
from l2s.graph.trellis cimport Arc, Trellis

import numpy as np

from l2s.graph.audit import check_inferences
from l2s.graph.explorer import explore

cdef object empty = np.empty, as_contiguous = np.ascontiguousarray


@cython.final
cdef class SparseLattice(Trellis):
    """At first all of the function's own graph, with no history. Its states must merge.

    Edges are numbered by their source, and states by their step, so that no edge leads back.
    """

    def __init__(self, Records graph not None, bint losses=False):
        self.prepare(graph, 0, losses)
        if not graph.is_whole:
            explore(graph, losses, losses)
        if not (losses or graph.is_chain):  # under order 0, the run for the output checks the promise
            check_inferences(graph)
        cdef Py_ssize_t option, state = 0
        while state < self.n_states:
            for option in range(self.call(state).size):
                self.add_edge(state, option, graph.target(self.states[state].node, option))
            state += 1

    def refined(self, mask):
        """The lattice of the paths that keep to the edges where `mask` is true, with a history of one more action."""
        cdef const unsigned char[::1] kept = self.checked(mask, bool).view(np.uint8)
        cdef SparseLattice finer = SparseLattice.__new__(SparseLattice)
        finer.prepare(self.graph, self.order + 1, self.reads_loss)
        cdef int[::1] before = empty(self.n_arcs, np.intc), last = empty(self.n_states, np.intc)
        cdef Py_ssize_t edge, state = 0, room = 0, count = 0
        cdef Arc arc
        last[:] = -1
        for edge in range(self.n_arcs - 1, -1, -1):  # chain each state's kept edges, the first last
            if kept[edge]:
                before[edge], last[self.arcs[edge].source] = last[self.arcs[edge].source], edge
                count += 1
        finer.places.reset(2 * count)  # each kept edge becomes about one state
        cdef int* coarse = <int*>grown(NULL, &room, 1, sizeof(int))  # by state of the finer lattice
        coarse[0] = 0
        try:
            while state < finer.n_states:
                edge = last[coarse[state]]
                while edge >= 0:
                    arc = self.arcs[edge]
                    finer.add_edge(state, arc.option, END if arc.target == END else self.states[arc.target].node)
                    coarse = <int*>grown(coarse, &room, finer.n_states, sizeof(int))
                    if arc.target != END:
                        coarse[finer.arcs[finer.n_arcs - 1].target] = arc.target
                    edge = before[edge]
                state += 1
        finally:
            PyMem_Free(coarse)
        return finer

    def through(self, scores, semiring="max"):
        """By edge, the best score of a path through it: its max-marginal. Or, under "log", the log-sum of all such.

        Every path takes edge 0. An edge whose score is -inf is left out.
        """
        if semiring not in ("log", "max"):
            raise ValueError(f"semiring is {semiring!r}; it must be 'log' or 'max'")
        cdef const double[::1] own = self.checked(scores, np.float64)
        totals = empty(self.n_arcs)
        cdef double[::1] out = totals, room = empty(2 * self.n_states + 2)
        cdef double* to_go = &room[1]  # by state, and before that for the end
        cdef double* so_far = to_go + self.n_states + 1
        cdef Py_ssize_t edge
        cdef Arc arc
        cdef bint is_log = semiring == "log"
        room[:] = -INFINITY
        to_go[<Py_ssize_t>END] = so_far[0] = 0
        for edge in range(self.n_arcs - 1, -1, -1):
            arc = self.arcs[edge]
            to_go[arc.source] = plus(to_go[arc.source], own[edge] + to_go[arc.target], is_log)
        for edge in range(self.n_arcs):
            arc = self.arcs[edge]
            so_far[arc.target] = plus(so_far[arc.target], so_far[arc.source] + own[edge], is_log)
            out[edge] = so_far[arc.source] + own[edge] + to_go[arc.target]
        return totals

    def best_path(self, max_marginals):
        """The edges of the first best path, and its options."""
        cdef const double[::1] through = self.checked(max_marginals, np.float64)
        cdef list edges = [], options = []
        cdef Py_ssize_t edge, best, state = 0
        while state != END and self.states[state].latest >= 0:
            edge = best = self.states[state].latest
            while edge >= 0:
                best, edge = edge if through[edge] >= through[best] else best, self.arcs[edge].earlier
            edges.append(best)
            options.append(self.arcs[best].option)
            state = self.arcs[best].target
        return edges, options[1:]

    def exits(self, Py_ssize_t state):
        """A state's edges, as (edge, option, next state). The end, which is -1, has none."""
        cdef list exits = []
        cdef Py_ssize_t edge = self.states[state].latest if 0 <= state < self.n_states else -1
        while edge >= 0:
            exits.append((edge, self.arcs[edge].option, self.arcs[edge].target))
            edge = self.arcs[edge].earlier
        return exits[::-1]

    cdef object checked(self, by_edge, dtype):
        by_edge = as_contiguous(by_edge, dtype)
        if by_edge.shape != (self.n_arcs,) or self.graph is None:
            raise ValueError(f"the lattice has {self.n_arcs} edges, but the array's shape is {by_edge.shape}")
        return by_edge


cdef inline double plus(double one, double other, bint is_log) noexcept:
    cdef double high = max(one, other), low = min(one, other)
    return high + log1p(exp(low - high)) if is_log and low > high - 20 else high
