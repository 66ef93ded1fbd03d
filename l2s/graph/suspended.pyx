"""Suspended runs, for a search that extends many paths one step at a time.

A running function cannot be copied, but it can wait. A path's first continuation resumes the run that
waits at its end. Another needs a second run: where states merge, one that was left behind a few steps
ago can be steered onto the path; otherwise the path is replayed from the start.

A run never waits inside a `with` or `try` block. It goes on along the likeliest unknown edges, and then ends.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint64_t

from l2s._util.memory cimport grown
from l2s.graph.frames cimport inside_block
from l2s.graph.records cimport UNKNOWN, Walker, broken_promise
from l2s.search.search cimport Search

from collections import deque
from contextvars import copy_context

import greenlet

import l2s.search.search

cdef object Abort = l2s.search.search.Abort

cdef enum:
    NO_GOAL = -2  # a run that wakes with this goal ends
    NEVER = 1 << 30


@cython.final
@cython.internal
cdef class Run(Walker):
    """One execution at a time, in a greenlet of its own."""

    cdef object resume  # switches to it
    cdef object leave  # switches back
    cdef const Leg* route
    cdef Py_ssize_t goal  # the step of the edge to take; -1 for the origin's
    cdef Record here  # where it waits; None between executions
    cdef bint restart  # another execution follows the one that is ending
    cdef Py_ssize_t last  # the step at which an execution that cannot wait ends; -1 while it can

    def work(self):
        while self.goal != NO_GOAL:
            self.restart, self.last = False, -1
            self.run()
            self.here = None
            if not self.restart and self.goal != NO_GOAL:
                self.leave()

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return search.step == self.goal + 1 or self.last >= 0

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        if self.keeps(search, 0):
            node.read_for_search(search, self.reads_oracle)
        while node.step >= self.goal and not (node.step == self.goal and node.number == self.route[node.step].node):
            if self.last >= 0 or inside_block():
                return self.scout(node)
            self.here = node
            self.leave()
            if self.goal == NO_GOAL or self.restart:
                raise Abort()
        cdef Leg leg = self.route[node.step]
        if node.number == leg.node:
            return leg.option
        return max(0, node.option_like(<Record>self.graph.nodes[leg.node], leg.option))

    cdef Py_ssize_t scout(self, Record node) except -1:
        """Read ahead, so that later steps need few runs: where states merge to the end, and else by an eighth."""
        if self.last < 0:
            self.last = NEVER if node.key else node.step + 1 + node.step // 8
        if node.step >= self.last or node.number < 0:
            raise Abort()
        if node.size == 1:
            return 0
        cdef bint scored = node.scored, new, best_is_new = False
        cdef const float* scores = node.score()
        cdef Py_ssize_t option, best = -1
        for option in range(node.size):
            new = self.graph.target(node, option) == UNKNOWN
            if best < 0 or new > best_is_new or (new == best_is_new and scores[option] > scores[best]):
                best, best_is_new = option, new
        node.scored = scored  # the weights may change before the search comes here
        return best


@cython.final
cdef class Suspended:
    """Finds where edges lead, and reads the features there. All edges of one step come before the next step's."""

    def __cinit__(self, Records graph not None, bint reads_oracle):
        self.graph, self.reads_oracle = graph, reads_oracle
        self.runs, self.waiting, self.arrived, self.idle = [], {}, {}, deque()

    def __dealloc__(self):
        PyMem_Free(self.route)

    cdef bint would_replay(self, Record node, Py_ssize_t option) except -1:
        """Whether following this option takes a run from the start."""
        return not node.key and node.number not in self.waiting and self.graph.target(node, option) == UNKNOWN

    cdef Py_ssize_t follow(self, const Leg* legs, Py_ssize_t leg, Py_ssize_t option) except -2:
        """The number of the node that `option` leads to from the end of a way, or END."""
        cdef Record node = <Record>self.graph.nodes[legs[leg].node]
        cdef Py_ssize_t target = self.graph.target(node, option), step = node.step if node.number else -1
        if target != UNKNOWN:
            return target
        self.route = <Leg*>grown(self.route, &self.room, step + 2, sizeof(Leg))
        cdef Run run = <Run>self.waiting.pop(node.number, None)
        if run is None and node.key and self.idle and can_catch_up(<Run>self.idle[0], step):
            run = <Run>self.idle.popleft()
        if run is not None:
            send(self, run, legs, leg, option, run.here.step if run.here is not None else 0, step)
        if node.edge(option) < 0:
            self.replayed += 0 if self.scouted else step
            send(self, spare_run(self, node.key), legs, leg, option, 0, step)
        if node.edge(option) < 0:
            error = broken_promise(self.graph.program, "the function made other calls")
            raise type(error)(f"item {self.graph.item}, step {step}: {error}")
        return self.graph.edges[node.edge(option)].target

    cdef int next_step(self) except -1:
        if self.waiting:
            self.idle.extend(self.waiting.values())
            self.waiting.clear()
        self.waiting, self.arrived = self.arrived, self.waiting
        return 0

    cdef int close(self) except -1:
        """End every run."""
        cdef Run run
        while self.runs:
            run = <Run>self.runs.pop()
            run.goal, run.restart = NO_GOAL, False
            resume, run.resume = run.resume, None
            if resume.__self__:  # it has not died of an exception
                resume()
        return 0


cdef inline bint can_catch_up(Run run, Py_ssize_t step) noexcept:
    """Whether a run has steps enough left to forget its own past."""
    return run.here is None or run.here.step + max(1, run.graph.program.history) <= step


cdef Run spare_run(Suspended runs, bint merges):
    """A run that will begin at the start. Where states merge, those left behind are worth more as they are."""
    cdef Run run
    if runs.idle and not merges:
        run = <Run>runs.idle.popleft()
        run.restart = run.here is not None
        return run
    run = Run(runs.graph)
    run.reads_oracle, run.reads_loss = runs.reads_oracle, False
    thread = greenlet.greenlet(run.work)
    thread.gr_context = copy_context()  # the function must see the caller's context variables
    run.leave, run.resume = greenlet.getcurrent().switch, thread.switch
    runs.runs.append(run)
    return run


cdef int send(
    Suspended runs, Run run, const Leg* legs, Py_ssize_t leg, Py_ssize_t option, Py_ssize_t start, Py_ssize_t goal
) except -1:
    """Send a run from step `start` along a way, to take `option` at its end. It may fail to get onto the way."""
    cdef Py_ssize_t step
    for step in range(goal, start - 1, -1):
        runs.route[step].node, runs.route[step].option = legs[leg].node, option
        leg, option = legs[leg].previous, legs[leg].option
    run.route, run.goal = runs.route, goal
    run.resume()
    runs.scouted |= run.last >= 0
    if run.here is None or run.here.step <= goal or runs.arrived.setdefault(run.here.number, run) is not run:
        runs.idle.append(run)
    return 0
