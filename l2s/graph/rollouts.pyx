"""Roll-outs: what each option at a node of the roll-in path would cost in the end.

A roll-out follows its policy until it meets a state whose loss-to-go is known. It needs no run while it keeps to
edges that the graph holds. For the others, one execution makes as many deviations as it can: after each it steers
back to the roll-in path. Where states do not merge, this is the plain loop of one run per deviation.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from libc.math cimport NAN, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from l2s._util.csrc cimport fold, to_key
from l2s._util.intmap cimport Entry, IntMap
from l2s._util.memory cimport grown, resized, zeros
from l2s.graph.call cimport Call
from l2s.graph.records cimport END, Edge, Records
from l2s.graph.record cimport Record
from l2s.graph.policies cimport Policy
from l2s.graph.walker cimport Checkpoint, Walker
from l2s.search.search cimport Search

from l2s._util import limits
from l2s.graph import policies as rules
from l2s.graph.explorer import explore
from l2s.search.search import Abort

cdef Policy REFERENCE = rules.REFERENCE, ORACLE = rules.ORACLE
cdef Py_ssize_t MOST_EDGES = limits.LATTICE_EDGES

cdef enum:
    SETTLED = -3  # in place of an option: the roll-out is over
    IDLE_STEPS = 12  # a run with nothing left to do is ended by an exception, if that spares it more steps than this


# A node of the roll-in path whose options are rolled out, in order.
cdef struct Point:
    double* costs  # by option; NaN for one that is left out. NULL at a step that is no point.
    PyObject* policy  # acts before step `handover`
    PyObject* then  # acts from there on
    Py_ssize_t handover
    int option  # the next to roll out, or the one under way; the node's size once all are done
    bint is_whole  # no option is left out, and no score has swayed a roll-out


# A state that the roll-out under way has passed, and the roll-out's loss up to there.
cdef struct Mark:
    Py_ssize_t node
    uint64_t key  # in `values`, or 0
    double loss


@cython.final
cdef class RollOuts(Walker):
    """Each option's loss-to-go at some steps of a path.

    `policies` gives the roll-out policy of each step to deviate at. After `horizon` steps it hands over
    to the reference. Where the task gave `costs`, they stand in for the reference's roll-outs.
    `shortlist(node)` may name the only options to roll out; the others then cost as much as the dearest of those.
    """

    cdef list nodes  # the roll-in path
    cdef list options
    cdef dict policies
    cdef Point* points  # by step
    cdef double* buffer  # of their costs
    cdef Py_ssize_t first, last  # steps: the points outside this range are done
    cdef IntMap values  # the bits of losses-to-go that scores sway, by policy, node and history
    cdef Checkpoint resumption  # the latest on the roll-in path before `first`
    cdef bint strayed  # this run has left the roll-in path

    # The roll-out under way.
    cdef Point* point  # NULL if there is none
    cdef Py_ssize_t deviation  # the step at which it left the path
    cdef double total  # its loss so far
    cdef Mark* trail  # [n_marks]
    cdef Py_ssize_t n_marks, room
    cdef Py_ssize_t swayed  # how many of the marks come before a choice that leaned on scores; -1 if there was none

    def __cinit__(self, Records graph, path, dict policies not None, horizon=None, shortlist=None):
        self.nodes, self.options, self.policies = path.nodes, path.options, dict(policies)
        self.values, self.first, self.last = IntMap.__new__(IntMap, 31), len(self.nodes), -1
        cdef Py_ssize_t step, size = 0
        for step in policies:
            if not 0 <= step < len(self.nodes):
                raise IndexError(step)
            size += (<Record?>self.nodes[step]).call.size
        self.buffer = <double*>resized(NULL, size * sizeof(double) + 1)
        self.points, size = <Point*>zeros(len(self.nodes) * sizeof(Point)), 0
        for step, policy in policies.items():
            self.plan(step, <Policy?>policy, self.buffer + size, horizon, shortlist)
            size += (<Record>self.nodes[step]).call.size
        if self.first <= self.last and shortlist is None and not graph.is_whole and is_small_chain(graph, self.nodes):
            explore(graph, oracles=True, losses=True)  # one run for each option, and no roll-out needs another
        for step in range(self.first, self.last + 1):
            if step & 255 == 255:
                PyErr_CheckSignals()
            self.glide(step)
        while self.has_work():
            self.jump, self.strayed = self.resumption, False
            self.run()

    def __dealloc__(self):
        PyMem_Free(self.points)
        PyMem_Free(self.buffer)
        PyMem_Free(self.trail)

    def costs(self):
        """{step: [cost by option]}"""
        return {step: [cost for cost in self.filled(step)[:self.size(step)]] for step in self.policies}

    def learn(self):
        """Update the learners on the costs."""
        cdef Py_ssize_t step
        for step in self.policies:
            if step & 255 == 255:
                PyErr_CheckSignals()
            if self.size(step) > 1:
                (<Record>self.nodes[step]).learn(self.filled(step))

    cdef inline Py_ssize_t size(self, Py_ssize_t step) noexcept:
        return (<Record>self.nodes[step]).call.size

    cdef const double* filled(self, Py_ssize_t step) noexcept:
        cdef double* costs = self.points[step].costs
        cdef double dearest = NAN
        cdef Py_ssize_t option
        if not self.points[step].is_whole:
            for option in range(self.size(step)):
                dearest = costs[option] if isnan(dearest) or costs[option] > dearest else dearest
            for option in range(self.size(step)):
                costs[option] = dearest if isnan(costs[option]) else costs[option]
        return costs

    cdef int plan(self, Py_ssize_t step, Policy policy, double* costs, horizon, shortlist) except -1:
        cdef Record node = <Record>self.nodes[step]
        cdef Py_ssize_t option, size = node.call.size, known = self.graph.nodes[node.number].costs
        cdef Policy then = policy if horizon is None or is_reference(policy) else REFERENCE
        cdef Py_ssize_t handover = 0 if then is policy else step + 1 + horizon
        cdef bint by_reference = is_reference(then) and handover <= step + 1
        self.points[step] = Point(costs, <PyObject*>policy, <PyObject*>then, handover, size, True)
        if size == 1 or (by_reference and node.call.is_priced):
            for option in range(size):
                costs[option] = node.call.costs[option] if size > 1 else 0
            return 0
        listed = None if shortlist is None else shortlist(node)
        if listed is None and by_reference and known >= 0:
            memcpy(costs, self.graph.costs + known, size * sizeof(double))
            self.graph.program.rollouts += size
            return 0
        for option in range(size):
            costs[option] = 0 if listed is None else NAN
        if listed is not None:
            if not (listed and 0 <= min(listed) <= max(listed) < size):
                raise IndexError("no such option")
            for option in listed:
                costs[option] = 0
        self.points[step].option, self.points[step].is_whole = min(listed or (0,)), listed is None
        self.first, self.last = min(self.first, step), max(self.last, step)
        return 0

    cdef inline bint is_open(self, Py_ssize_t step) noexcept:
        return self.points[step].costs != NULL and self.points[step].option < self.size(step)

    cdef bint has_work(self) noexcept:
        while self.first <= self.last and not self.is_open(self.first):
            self.first += 1
        while self.first <= self.last and not self.is_open(self.last):
            self.last -= 1
        return self.first <= self.last

    cdef Py_ssize_t deviate(self, Py_ssize_t step) except -1:
        """Begin a point's next roll-out, and return its first option."""
        self.point, self.deviation, self.total, self.n_marks, self.swayed = &self.points[step], step, 0, 0, -1
        self.node.become(<Record>self.nodes[step])
        return self.point.option

    cdef inline Py_ssize_t proceed(self, Search search, Record node) except -1:
        """The option that the roll-out under way takes at a node, or SETTLED. With no run, perhaps UNREAD."""
        cdef Call call = node.call
        cdef Policy policy = <Policy>(self.point.policy if call.step < self.point.handover else self.point.then)
        cdef uint64_t key = 0
        cdef const Entry* entry
        cdef double rest
        if node.number >= 0 and call.step >= self.point.handover:
            if is_reference(policy) and not isnan(self.graph.nodes[node.number].loss_to_go):
                return self.settle(self.graph.nodes[node.number].loss_to_go)
            # A history that still remembers the deviation is all but unique to it.
            if call.step > self.deviation + node.history.length:
                key = to_key(fold(fold(node.history.digest, node.number), <size_t>self.point.then))
                entry = self.values.find(key)
                if entry.key:
                    memcpy(&rest, &entry.value, sizeof(double))
                    self.swayed = self.n_marks
                    return self.settle(rest)
            if key or is_reference(policy):
                self.trail = <Mark*>grown(self.trail, &self.room, self.n_marks + 1, sizeof(Mark))
                self.trail[self.n_marks] = Mark(node.number, key, self.total)
                self.n_marks += 1
        cdef Py_ssize_t option = policy.act(search, node)
        if not (is_reference(policy) and (call.size == 1 or (call.oracle >= 0 and call.good is None))):
            self.swayed = self.n_marks
        return option

    cdef Py_ssize_t settle(self, double rest) except -1:
        """End the roll-out under way, given the loss that it has still to meet."""
        cdef Point* point = self.point
        cdef Py_ssize_t i, bits, size = self.size(self.deviation)
        cdef double total = self.total + rest
        for i in range(self.n_marks):
            rest = total - self.trail[i].loss
            if i >= self.swayed and is_reference(<Policy>point.then):
                self.graph.nodes[self.trail[i].node].loss_to_go = rest
            elif self.trail[i].key:
                memcpy(&bits, &rest, sizeof(double))
                self.values.put(self.trail[i].key, bits)
        self.point, point.costs[point.option] = NULL, total
        self.graph.program.rollouts += 1
        point.is_whole &= self.swayed < 0 and is_reference(<Policy>point.then)
        point.option += 1
        while point.option < size and isnan(point.costs[point.option]):
            point.option += 1
        if point.option == size and point.is_whole:
            self.graph.add_costs((<Record>self.nodes[self.deviation]).number, point.costs)
        return SETTLED

    cdef int glide(self, Py_ssize_t step) except -1:
        """Roll out a point's options with no run, until one leaves what the graph holds."""
        cdef Record node = self.node
        cdef const Edge* edge
        cdef Py_ssize_t option = SETTLED
        while option == SETTLED and self.is_open(step):
            option = self.deviate(step)
            while option >= 0:
                edge = self.graph.edge_of(node.number, option)
                if edge == NULL or isnan(edge.loss):
                    break
                self.total += edge.loss
                if edge.target == END:
                    option = self.settle(0)
                    break
                node.take(option)
                node.arrive(<Call>self.graph.nodes[edge.target].call, edge.target)
                option = self.proceed(None, node)
        self.point = NULL
        return 0

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return key != 0

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        cdef Py_ssize_t option
        if self.point != NULL:
            self.total += self.loss
            option = self.proceed(search, node)
            if option != SETTLED:
                return option
        # Between roll-outs: deviate if there is work here, and else keep to the roll-in path.
        cdef Py_ssize_t step = node.call.step
        if step > self.last and len(self.nodes) - step > IDLE_STEPS and not self.graph.audited:
            raise Abort()
        if step >= len(self.nodes):
            return ORACLE.act(search, node)
        cdef Record guide = <Record>self.nodes[step]
        if node.number != guide.number:
            option = node.call.option_like(guide.call, self.options[step])
            return option if option >= 0 else ORACLE.act(search, node)
        if self.is_open(step):
            self.glide(step)
            if self.is_open(step):
                self.strayed = True
                return self.deviate(step)
            node.become(guide)
        return self.options[step]

    cdef object begin_round(self, Search search, state):
        if self.jump is None and not self.strayed:
            self.resumption = self.checkpoint(search, state)
        return Walker.begin_round(self, search, state)

    cdef int finish(self, Search search) except -1:
        Walker.finish(self, search)
        if self.point != NULL:
            self.settle(self.loss)
        return 0


cdef inline bint is_reference(Policy policy) noexcept:
    return policy is REFERENCE or policy is ORACLE


cdef bint is_small_chain(Records graph, list nodes) except -1:
    """Whether the function's own graph has one node at each step, and can be read whole."""
    cdef Py_ssize_t size = 0
    for node in nodes if graph.is_chain else ():
        size += (<Record>node).call.size + 10
    return 0 < size <= MOST_EDGES
