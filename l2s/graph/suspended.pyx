"""Suspended runs, for a search that extends many paths one step at a time.

A running function cannot be copied, but it can wait. A path's first continuation resumes the run that
waits at its end. Another needs a second run. Under `search.loop` any run will do, since it can jump to a copy of the
path's state. Where states merge, one that was left behind a few steps ago can be steered onto the path. Otherwise
the path is replayed from the start.

A run never waits inside a `with` or `try` block. It goes on along the likeliest unknown edges, and then ends.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint64_t

from l2s._util.memory cimport grown
from l2s.graph.frames cimport inside_block
from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.graph.records cimport END, UNKNOWN
from l2s.graph.walker cimport Checkpoint, Walker, broken_promise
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
    cdef Py_ssize_t start  # the step from which it was last sent
    cdef bint is_waiting  # at `node`; or else it is between executions
    cdef bint restart  # another execution follows the one that is ending
    cdef Py_ssize_t last  # the step at which an execution that cannot wait ends; -1 while it can
    cdef Checkpoint latest  # of this execution
    cdef Checkpoint passed  # what that was at the step `goal`

    def work(self):
        while self.goal != NO_GOAL:
            self.restart, self.last = False, -1
            self.run()
            self.is_waiting = False
            if not self.restart and self.jump is None and self.goal != NO_GOAL:
                self.leave()

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return search.step == self.goal + 1 or self.last >= 0

    cdef object begin_round(self, Search search, state):
        self.latest = self.checkpoint(search, state) if self.jump is None else self.jump
        return Walker.begin_round(self, search, state)

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        cdef Py_ssize_t step = node.call.step
        if self.keeps(search, 0):
            node.call.read_for_search(search, self.reads_oracle)
        while step >= self.goal and not (step == self.goal and node.number == self.route[step].node):
            if self.last >= 0 or inside_block():
                return self.scout(node)
            self.is_waiting = True
            self.leave()
            if self.goal == NO_GOAL or self.restart:
                raise Abort()
            if self.jump is not None:
                return 0
        if step == self.goal:
            self.passed = self.latest
        cdef Leg leg = self.route[step]
        if node.number == leg.node:
            return leg.option
        return max(0, node.call.option_like(<Call>self.graph.nodes[leg.node].call, leg.option))

    cdef Py_ssize_t scout(self, Record node) except -1:
        """Read ahead, so that later steps need few runs: where states merge to the end, and else by an eighth."""
        cdef Call call = node.call
        if self.last < 0:
            self.last = NEVER if call.merges else call.step + 1 + (call.step - self.start) // 8
        if call.step >= self.last or node.number < 0:
            raise Abort()
        if call.size == 1:
            return 0
        cdef bint new, best_is_new = False
        cdef const float* scores = node.score()
        cdef Py_ssize_t option, best = -1
        for option in range(call.size):
            new = self.graph.target(node.number, option) == UNKNOWN
            if best < 0 or new > best_is_new or (new == best_is_new and scores[option] > scores[best]):
                best, best_is_new = option, new
        return best


@cython.final
cdef class Suspended:
    """Finds where edges lead, and reads the features there. All edges of one step come before the next step's."""

    def __cinit__(self, Records graph not None, bint reads_oracle):
        self.graph, self.reads_oracle = graph, reads_oracle

    def __dealloc__(self):
        PyMem_Free(self.route)

    cdef Py_ssize_t follow(self, const Leg* legs, Py_ssize_t leg, Py_ssize_t option) except -2:
        """The number of the node that `option` leads to from the end of a way, or END."""
        cdef Py_ssize_t node = legs[leg].node, target = self.graph.target(node, option)
        if target == END or (target != UNKNOWN and is_read(self, target)):
            if self.ahead is not None:
                self.ahead.setdefault(target, node)
            return target
        if self.runs is None:
            self.runs, self.waiting, self.arrived, self.idle = [], {}, {}, deque()
        cdef Call call = <Call>self.graph.nodes[node].call
        self.route = <Leg*>grown(self.route, &self.room, call.step + 2, sizeof(Leg))
        cdef Run run = <Run>self.waiting.pop(node, None)
        cdef Checkpoint checkpoint = None if self.checkpoints is None else self.checkpoints.get(node)
        if run is None and checkpoint is not None:
            run = spare_run(self, False)
            run.jump, run.restart = checkpoint, False
        elif run is None and call.merges and self.idle and can_catch_up(<Run>self.idle[0], call.step):
            run = <Run>self.idle.popleft()
        if run is not None:
            send(self, run, legs, leg, option)
        if not is_followed(self, node, option):
            send(self, spare_run(self, call.merges), legs, leg, option)
        if not is_followed(self, node, option):
            error = broken_promise(self.graph, "the function made other calls")
            raise type(error)(f"item {self.graph.item}, step {call.step}: {error}")
        return self.graph.edge_of(node, option).target

    cdef int next_step(self) except -1:
        if self.runs is None:
            return 0
        if self.waiting:
            self.idle.extend(self.waiting.values())
            self.waiting.clear()
        self.waiting, self.arrived = self.arrived, self.waiting
        if self.ahead is not None:
            for node, before in self.ahead.items():
                if type(before) is int:
                    self.ahead[node] = self.checkpoints.get(before)
            self.checkpoints, self.ahead = self.ahead, {}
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


cdef inline bint is_read(Suspended runs, Py_ssize_t node) noexcept:
    return (<Call>runs.graph.nodes[node].call).is_read(runs.reads_oracle)


cdef inline bint is_followed(Suspended runs, Py_ssize_t node, Py_ssize_t option) noexcept:
    if runs.graph.edge_of(node, option) == NULL:
        return False
    return runs.graph.edge_of(node, option).target == END or is_read(runs, runs.graph.edge_of(node, option).target)


cdef inline bint can_catch_up(Run run, Py_ssize_t step) noexcept:
    """Whether a run has steps enough left to forget its own past."""
    return not run.is_waiting or run.node.call.step + max(1, run.graph.program.order) <= step


cdef Run spare_run(Suspended runs, bint merges):
    """A run that will begin at the start. Where states merge, those left behind are worth more as they are."""
    cdef Run run
    if runs.idle and not merges:
        run = <Run>runs.idle.popleft()
        run.restart = run.is_waiting
        return run
    run = Run(runs.graph)
    run.reads_oracle, run.reads_loss = runs.reads_oracle, False
    thread = greenlet.greenlet(run.work)
    thread.gr_context = copy_context()  # the function must see the caller's context variables
    run.leave, run.resume = greenlet.getcurrent().switch, thread.switch
    runs.runs.append(run)
    return run


cdef int send(Suspended runs, Run run, const Leg* legs, Py_ssize_t leg, Py_ssize_t option) except -1:
    """Send a run along a way, to take `option` at its end. It may fail to get onto the way."""
    cdef Py_ssize_t step, node = legs[leg].node, goal = (<Call>runs.graph.nodes[node].call).step
    if run.jump is not None:
        run.start = run.jump.step
    else:
        run.start = run.node.call.step if run.is_waiting and not run.restart else 0
    for step in range(goal, run.start - 1, -1):
        runs.route[step].node, runs.route[step].option = legs[leg].node, option
        leg, option = legs[leg].previous, legs[leg].option
    run.route, run.goal, run.passed = runs.route, goal, None
    run.resume()
    cdef bint arrived = run.is_waiting and run.node.call.step > goal
    if not arrived or runs.arrived.setdefault(run.node.number, run) is not run:
        runs.idle.append(run)
    if run.passed is not None:
        if runs.ahead is None:
            runs.checkpoints, runs.ahead = {}, {}
        runs.checkpoints[node] = run.passed
        runs.ahead[runs.graph.target(node, runs.route[goal].option)] = run.latest if arrived else run.passed
    return 0
