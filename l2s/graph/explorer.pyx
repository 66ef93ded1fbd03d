"""Reading all of an item's own graph, with as few runs as steering allows."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport isnan

from l2s._util.memory cimport grown
from l2s.graph.call cimport Call
from l2s.graph.records cimport END, UNKNOWN, Edge, Records
from l2s.graph.record cimport Record
from l2s.graph.walker cimport Walker
from l2s.search.search cimport Search

from l2s._util import limits
from l2s.errors import TaskError

cdef Py_ssize_t WIDEST = limits.LATTICE_WIDTH, MOST_EDGES = limits.LATTICE_EDGES
cdef str ADVICE = "use a beam, such as beam=16 or MaxViolation(beam=16)"


cdef struct Visit:
    int parent  # a node from which it is reached; -1 until it is in the queue
    int option  # taken there
    int open  # the edges of its options from this one on are known; -1 until a run has been here
    int next  # in the queue, or -1


@cython.final
@cython.internal
cdef class Explorer(Walker):
    """Each run goes to the first node that has an unknown edge, and from there takes all of those that it can."""

    cdef Visit* visits  # [n_visits], by node
    cdef Py_ssize_t n_visits, room
    cdef Py_ssize_t size  # of what runs have visited, in edges
    cdef list widths  # by step: how many nodes they have visited
    cdef list route  # the options that lead to this run's first unknown edge, the first last

    def __dealloc__(self):
        PyMem_Free(self.visits)

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        if node.number >= self.n_visits or self.visits[node.number].open < 0:
            self.discover(search, node)
        if self.route:
            return self.route.pop()
        cdef Py_ssize_t target, option = self.unknown(node.number)
        if option >= 0 or self.graph.is_chain:
            return max(option, 0)
        for option in range(node.call.size - 1, 0, -1):
            target = self.graph.target(node.number, option)
            if target != END and self.is_open(target):
                return option
        return 0

    cdef int cover(self) except -1:
        self.visits = <Visit*>grown(self.visits, &self.room, self.graph.n_nodes, sizeof(Visit))
        while self.n_visits < self.graph.n_nodes:
            self.visits[self.n_visits] = Visit(-1, 0, -1, -1)
            self.n_visits += 1
        return 0

    cdef int discover(self, Search search, Record node) except -1:
        node.call.read_for_search(search, self.reads_oracle)
        self.cover()
        self.visits[node.number].open = node.call.size
        while node.call.step >= len(self.widths):
            self.widths.append(0)
        cdef Py_ssize_t width = <Py_ssize_t>self.widths[node.call.step] + 1
        self.widths[node.call.step], self.size = width, self.size + node.call.size + 10
        if width > WIDEST or self.size > MOST_EDGES:
            raise too_large(self.graph)
        return 0

    cdef bint is_open(self, Py_ssize_t node) except -1:
        """Whether a run has still to come here."""
        cdef Call call = <Call>self.graph.nodes[node].call
        if self.visits[node].open < 0:
            if not call.is_read(self.reads_oracle):
                return True
            self.visits[node].open = call.size
        return self.unknown(node) >= 0

    cdef Py_ssize_t unknown(self, Py_ssize_t node) except -2:
        """An option whose edge is unknown, or -1. The last come first: rare actions are the hardest to reach."""
        cdef Visit* visit = &self.visits[node]
        cdef const Edge* edge
        while visit.open:
            if self.reads_loss:
                edge = self.graph.edge_of(node, visit.open - 1)
                if edge == NULL or isnan(edge.loss):
                    break
            elif self.graph.target(node, visit.open - 1) == UNKNOWN:
                break
            elif self.graph.is_chain and not self.graph.audited and self.graph.inferred_target(node, 0) != UNKNOWN:
                visit.open = 1
            visit.open -= 1
        return visit.open - 1

    cdef int go_to(self, Py_ssize_t node) except -1:
        self.route = []
        while node and self.visits[node].parent:
            self.route.append(self.visits[node].option)
            node = self.visits[node].parent
        self.run()
        return 0

    cdef int check_size(self) except -1:
        """Judge from the first run alone whether the rest can be read."""
        cdef Records graph = self.graph
        if not graph.merges and (<Call>graph.nodes[graph.n_nodes - 1].call).step > 0:
            raise TaskError(
                f"item {graph.item}: exact search needs a task whose states merge; "
                f"promise `markov_order=` or pass `state=`, or {ADVICE}"
            )
        cdef double width, edges = 0
        cdef Py_ssize_t number, before
        for number in range(1, graph.n_nodes if graph.program.order > 0 and graph.executions == 1 else 0):
            width = 1
            for before in range(max(1, number - graph.program.order), number):
                width *= (<Call>graph.nodes[before].call).size
            edges += width * (<Call>graph.nodes[number].call).size
            if width > WIDEST or edges > MOST_EDGES:
                raise too_large(graph)
        return 0


def too_large(Records graph not None):
    return TaskError(
        f"item {graph.item}: the lattice is too large for exact search, with over {WIDEST:,} states at a step or about "
        f"{MOST_EDGES:,} edges in all; lower `history` or `markov_order`, put less in `state`, or {ADVICE}"
    )


def explore(Records graph not None, bint oracles=False, bint losses=False):
    """Read every node that can be reached. Losses take the longest, since a run must take each edge."""
    cdef Explorer explorer = Explorer(graph)
    explorer.reads_oracle, explorer.reads_loss, explorer.widths = oracles, losses, []
    explorer.node.history.length = 0
    explorer.cover()
    explorer.visits[0].open = 1
    cdef Py_ssize_t option, target, node = 0, last = 0
    while node >= 0:
        while explorer.is_open(node):
            explorer.go_to(node)
        if node == 0:
            explorer.check_size()
        for option in range(1 if graph.is_chain else (<Call>graph.nodes[node].call).size):
            target = graph.target(node, option)
            if target >= 0 and explorer.visits[target].parent < 0:
                explorer.visits[target].parent, explorer.visits[target].option = node, option
                explorer.visits[last].next, last = target, target
        node = explorer.visits[node].next
    graph.is_whole |= oracles and losses
