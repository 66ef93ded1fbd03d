"""Which options are good, for a global trainer, and what the others cost.

The loss has the last word. Along the oracle's path each option is rolled out, and where one is cheaper than the
oracle's, the good path takes that. Off that path, a decision is judged as the one at the same step on it. The task's
own `costs` stand in for all of this. No weights play a part, so one lesson serves every epoch.
"""

cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport uint64_t

from l2s.graph.call cimport SILENT
from l2s.graph.policies cimport Policy
from l2s.graph.record cimport Record
from l2s.graph.records cimport Records
from l2s.search.search cimport Search

from array import array

from l2s.graph import policies as rules
from l2s.errors import UnequalLoss
from l2s.graph.rollouts import RollOuts

cdef Policy ORACLE = rules.ORACLE

# A mistake's stake is its regret as a multiple of a usual one.
LARGEST_STAKE = 1e6
WIDEST_MARGIN = 4.0  # the stake past which a mistake earns no wider margin


@cython.final
@cython.internal
cdef class GoodPath(Walker):
    """One run that follows the oracle, but for some corrections."""

    cdef readonly list nodes
    cdef readonly list options
    cdef dict corrections  # options by node number
    cdef double total
    cdef bint has_oracle

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        cdef Py_ssize_t option = ORACLE.act(search, node)
        node.call.read_costs(search)
        self.total += self.loss
        self.has_oracle |= node.call.oracle != SILENT
        self.nodes.append(node.copy())
        self.options.append(self.corrections.get(node.number, option) if self.corrections else option)
        return self.options[node.call.step]

    cdef int walk(self) except -1:
        self.nodes, self.options, self.total = [], [], 0
        self.run()
        self.total += self.loss
        return 0


@cython.final
cdef class Teacher:
    """It reads the item apart from `graph`, since a search must not lean on what only the losses need.

    Where each roll-out takes a run and the oracle is perfect, they wait until they are needed, unless it is `eager`.
    """

    def __cinit__(self, Records graph not None, bint eager=False):
        with graph.program.classifiers.backbone.resting():
            try:
                self.study(GoodPath(Records(graph.program, graph.examples, graph.item)), eager)
            except UnequalLoss:  # it comes at the end, say
                self.study(GoodPath(Records(graph.program, graph.examples, graph.item, heeds_promises=False)), eager)

    @property
    def is_complete(self):
        """Whether no roll-outs are waiting."""
        return self.path is None

    def bind(self, program):
        """A complete one uses no classifier, so a cache has nothing to bind."""

    def shrink(self):
        """Roughly its size in bytes."""
        return 500 + sum([250 + (<Call>call).footprint() + 8 * (<Call>call).size for call in self.calls])

    cdef int study(self, Walker walker, bint eager) except -1:
        cdef GoodPath path = <GoodPath>walker
        cdef Records graph = path.graph
        cdef dict rolled = {}  # costs by node number
        cdef Record node
        path.corrections, path.node.history.length = {}, 0
        path.walk()
        self.has_oracle = path.has_oracle
        cdef bint waits = path.total == 0 and not (graph.merges or eager)
        cdef Py_ssize_t step, start = 0 if path.has_oracle and not waits else len(path.nodes)
        while start < len(path.nodes):
            # In a tree, what follows a correction is all new.
            steps = [
                node.call.step
                for node in path.nodes[start:len(path.nodes) if graph.merges else start + 1]
                if node.call.size > 1 and node.number not in rolled and not is_sure(node.call)
            ]
            count = len(path.corrections)
            for step, costs in RollOuts(graph, path, dict.fromkeys(steps, ORACLE)).costs().items():
                node = path.nodes[step]
                rolled[node.number], least = costs, min(costs)
                if not is_least(costs[path.options[step]], least):
                    liked = [option for option in node.call.good or () if is_least(costs[option], least)]
                    path.corrections[node.number] = liked[0] if liked else costs.index(least)
            if len(path.corrections) > count:
                path.walk()
            if not graph.merges or len(path.corrections) == count:
                start = len(path.nodes) if graph.merges else start + 1
        self.path = path if waits and path.has_oracle else None
        self.calls, self.costs, self.overruled = [], [], set()
        for node in path.nodes:
            costs = rolled.get(node.number) if not node.call.is_priced else None
            self.calls.append(node.call)
            self.costs.append(None if costs is None else array("d", costs).tobytes())
            if costs is not None and not agrees(node.call, <const double*><char*><bytes>self.costs[node.call.step]):
                self.overruled.add(node.call.step)
        return 0

    cdef int regrets(self, Call call, double* regrets) except -1:
        """By option: 0 if it is good, and else what it costs more than a good one, or NaN if nothing is known."""
        cdef Py_ssize_t option, size = call.size
        cdef bint is_priced = call.is_priced
        if is_priced:
            for option in range(size):
                regrets[option] = call.costs[option]
        elif self.counterpart(call) is not None and self.costs[call.step] is not None:
            for option in range(size):
                regrets[option] = (<const double*><char*><bytes>self.costs[call.step])[option]
            is_priced = agrees(call, regrets) or call.step in self.overruled
        cdef double least = least_of(regrets, size) if is_priced else 0
        cdef bint by_oracle = call.oracle >= 0 and (not is_priced or agrees(call, regrets))
        for option in range(size):
            if is_priced and not is_least(regrets[option], least):
                regrets[option] -= least
            else:
                regrets[option] = NAN if by_oracle and not call.likes(option) else 0
        return 0

    cdef double regret(self, Call call, Py_ssize_t option) except? -1:
        """That of a mistake which `regrets` has left unknown, if roll-outs can tell it; else NaN."""
        if self.path is None or call.is_priced or self.counterpart(call) is None:
            return NAN
        cdef GoodPath path = <GoodPath>self.path
        good = path.options[call.step]
        with path.graph.program.classifiers.backbone.resting():
            costs = RollOuts(path.graph, path, {call.step: ORACLE}, None, lambda _: [good, option]).costs()[call.step]
        return NAN if is_least(costs[option], costs[good]) else costs[option] - costs[good]

    cdef Call counterpart(self, Call call):
        """The good path's decision at the same step, if that is among the same options."""
        if call.step >= len(self.calls):
            return None
        cdef Call other = <Call>self.calls[call.step]
        cdef uint64_t ours = 0 if call.options is None else call.options.digest
        cdef uint64_t theirs = 0 if other.options is None else other.options.digest
        is_alike = other.classifier.number == call.classifier.number and other.size == call.size and ours == theirs
        return other if is_alike else None


cdef inline double least_of(const double* costs, Py_ssize_t size) noexcept:
    cdef double least = INFINITY
    cdef Py_ssize_t option
    for option in range(size):
        least = min(least, costs[option])
    return least


cdef bint agrees(Call call, const double* costs) except -1:
    """Whether the oracle likes a cheapest option or, if it has no opinion, all cost alike."""
    cdef double least = least_of(costs, call.size)
    cdef Py_ssize_t option, count = 0
    if call.oracle >= 0 and call.good is None:
        return is_least(costs[call.oracle], least)
    for option in range(call.size):
        count += is_least(costs[option], least) and (call.oracle < 0 or call.likes(option))
    return count > 0 if call.oracle >= 0 else count == call.size


cdef inline bint is_sure(Call call) noexcept:
    """Whether the task's own costs show that the oracle's first option is a cheapest."""
    return call.is_priced and is_least(call.costs[max(0, call.oracle)], least_of(call.costs, call.size))
