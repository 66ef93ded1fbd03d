"""Roll-outs: what each option at a node of the roll-in path would cost in the end.

One execution makes as many deviations as it can. It deviates, follows the roll-out policy until it
meets a node whose loss-to-go is known, steers back to the roll-in path, and deviates again. Where
states do not merge it never meets such a node, and this is the plain loop of one run per deviation.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport NAN, isnan
from libc.stdint cimport uint64_t

from l2s._util.memory cimport grown
from l2s.graph.records cimport Records, Walker
from l2s.graph.record cimport Record
from l2s.graph.policies cimport Policy, reference_option
from l2s.search.search cimport Search

import l2s.graph.policies

cdef Policy REFERENCE = l2s.graph.policies.REFERENCE


@cython.final
@cython.internal
cdef class Values:
    """One policy's loss-to-go, by node number. NaN where it is not known yet."""

    cdef Policy policy
    cdef double* values
    cdef Py_ssize_t size

    def __dealloc__(self):
        PyMem_Free(self.values)

    cdef inline double get(self, Py_ssize_t number) noexcept:
        return self.values[number] if number < self.size else NAN

    cdef int put(self, Py_ssize_t number, double value) except -1:
        cdef Py_ssize_t i, known = self.size
        self.values = <double*>grown(self.values, &self.size, number + 1, sizeof(double))
        for i in range(known, self.size):
            self.values[i] = NAN
        self.values[number] = value
        return 0


@cython.final
@cython.internal
cdef class Point:
    """A node of the roll-in path whose options are rolled out, in order."""

    cdef Policy policy  # acts before step `handover`
    cdef Py_ssize_t handover
    cdef Values values  # its policy acts from then on
    cdef list options  # None for all of them
    cdef list costs  # of the options done so far


# A node that the roll-out under way has passed, and the roll-out's loss up to there.
cdef struct Mark:
    Py_ssize_t number
    double loss


@cython.final
@cython.internal
cdef class RollOuts(Walker):
    cdef list nodes  # the roll-in path
    cdef list options
    cdef list points  # by step; None where nothing is left to roll out
    cdef Py_ssize_t unfinished  # points
    cdef Point point  # whose roll-out is under way, or None
    cdef Py_ssize_t deviation  # the step at which the latest roll-out left the path
    cdef double total  # that roll-out's loss so far
    cdef Mark* trail  # [n_marks]
    cdef Py_ssize_t n_marks
    cdef Py_ssize_t room

    def __dealloc__(self):
        PyMem_Free(self.trail)

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        # A state that still remembers the deviation is all but unique to it.
        return key and (self.graph.audited or search.step > self.deviation + search.program.history)

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        cdef Point point = self.point
        if point is None:
            return self.seek(search, node)
        self.total += self.loss
        if node.step < point.handover:
            return point.policy.act(search, node)
        if node.number >= 0:
            if not isnan(point.values.get(node.number)):
                self.settle(point.values.get(node.number))
                return self.seek(search, node)
            self.trail = <Mark*>grown(self.trail, &self.room, self.n_marks + 1, sizeof(Mark))
            self.trail[self.n_marks] = Mark(node.number, self.total)
            self.n_marks += 1
        return point.values.policy.act(search, node)

    cdef int finish(self, Search search) except -1:
        Walker.finish(self, search)
        return 0 if self.point is None else self.settle(self.loss)

    cdef int settle(self, double rest) except -1:
        """End the roll-out under way, given the loss that it has still to meet."""
        cdef double total = self.total + rest
        cdef Py_ssize_t i
        for i in range(self.n_marks):
            self.point.values.put(self.trail[i].number, total - self.trail[i].loss)
        self.point.costs.append(total)
        self.point, self.total, self.n_marks = None, 0, 0
        return 0

    cdef Py_ssize_t seek(self, Search search, Record node) except -1:
        """Between roll-outs: deviate if there is work here, and else keep to the roll-in path."""
        if node.step >= len(self.nodes):
            return reference_option(search, node)
        cdef Record guide = <Record>self.nodes[node.step]
        cdef Py_ssize_t done, option = self.options[node.step]
        if node is guide:
            self.point = <Point>self.points[node.step]
            if self.point is not None:
                done = len(self.point.costs)
                option = done if self.point.options is None else self.point.options[done]
                self.deviation = node.step
                if done + 1 == (node.size if self.point.options is None else len(self.point.options)):
                    self.points[node.step] = None
                    self.unfinished -= 1
            return option
        option = node.option_like(guide, option)
        return option if option >= 0 else reference_option(search, node)


def roll_out(Records graph, path, dict policies not None, horizon=None, shortlist=None):
    """Each option's loss-to-go at some steps of a path, as {step: [cost by option]}.

    `policies` gives the roll-out policy of each step to deviate at. After `horizon` steps it hands over
    to the reference. Where the task gave `costs`, they stand in for the reference's roll-outs.
    `shortlist(node)` may name the only options to roll out; the others then cost as much as the dearest of those.
    """
    cdef RollOuts walker = RollOuts(graph)
    cdef Point point
    cdef Record node
    walker.nodes, walker.options, walker.points = path.nodes, path.options, [None] * len(path.nodes)
    graph.refresh()
    cdef dict costs = {}, values = {}, shortlists = {}
    for step, policy in policies.items():
        node = walker.nodes[step]
        if node.size == 1:
            costs[step] = [0.0]
            continue
        if node.costs is not None and (policy is REFERENCE or horizon == 0):
            costs[step] = node.costs
            continue
        point = Point.__new__(Point)
        point.policy, point.costs, point.options = policy, [], None if shortlist is None else shortlist(node)
        if point.options is not None:
            if not (point.options and 0 <= min(point.options) <= max(point.options) < node.size):
                raise IndexError("no such option")
            shortlists[step] = point.options
        if horizon is not None and policy is not REFERENCE:
            point.handover, policy = step + 1 + horizon, REFERENCE
        if policy not in values:
            values[policy] = Values.__new__(Values)
            (<Values>values[policy]).policy = policy
        point.values = values[policy]
        walker.points[step], costs[step] = point, point.costs
        walker.unfinished += 1
    while walker.unfinished:
        walker.run()
    for step, options in shortlists.items():
        found, costs[step] = costs[step], [max(costs[step])] * (<Record>walker.nodes[step]).size
        for option, cost in zip(options, found):
            costs[step][option] = cost
    return costs
