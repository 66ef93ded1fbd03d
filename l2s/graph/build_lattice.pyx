"""Reading an item's whole graph, with as few runs as steering allows."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from l2s._util.memory cimport grown, resized
from l2s.graph.records cimport END, UNKNOWN, Records, Walker
from l2s.graph.lattice cimport Lattice, Site
from l2s.graph.record cimport Record
from l2s.search.search cimport Search

import numpy as np

from l2s._util import limits
from l2s.errors import L2SError, TaskError
from l2s.graph import policies
from l2s.graph.rollin import replay

cdef Py_ssize_t WIDEST = limits.LATTICE_WIDTH, MOST_EDGES = limits.LATTICE_EDGES
cdef str ADVICE = "use a beam, such as beam=16 or MaxViolation(beam=16)"


cdef struct Visit:
    int parent  # the node from which it was first reached
    int option  # taken there
    int open  # where its options below this number lead may be unknown
    int first  # of its edges in `Builder.targets`


@cython.final
@cython.internal
cdef class Builder(Walker):
    """Each run goes to the first node that has an unknown edge, and from there takes all of those that it can."""

    cdef Visit* visits  # [n_visits], by node
    cdef Py_ssize_t n_visits
    cdef int* targets  # [n_edges], in room for `room`
    cdef Py_ssize_t n_edges
    cdef Py_ssize_t room, visit_room
    cdef list widths  # by step: how many nodes there are
    cdef list route  # the options that lead to this run's first unknown edge, the first last

    def __dealloc__(self):
        PyMem_Free(self.visits)
        PyMem_Free(self.targets)

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        if node.number == self.n_visits:
            self.discover(search, node)
        if self.route:
            return self.route.pop()
        cdef Py_ssize_t target, option = self.unknown(node)
        if option >= 0:
            return option
        for option in range(node.size - 1, 0, -1):
            target = self.targets[self.visits[node.number].first + option]
            if target != END and self.unknown(<Record>self.graph.nodes[target]) >= 0:
                return option
        return 0

    cdef int discover(self, Search search, Record node) except -1:
        node.read_for_search(search, self.reads_oracle)
        if node.step == len(self.widths):
            self.widths.append(0)
        self.widths[node.step] += 1
        if <Py_ssize_t>self.widths[node.step] > WIDEST or self.n_edges + 10 * self.n_visits > MOST_EDGES:
            raise L2SError(too_large())
        self.targets = <int*>grown(self.targets, &self.room, self.n_edges + node.size, sizeof(int))
        self.visits = <Visit*>grown(self.visits, &self.visit_room, self.n_visits + 1, sizeof(Visit))
        self.visits[self.n_visits] = Visit(self.node.number, self.option, node.size, self.n_edges)
        self.n_visits += 1
        self.n_edges += node.size
        return 0

    cdef Py_ssize_t unknown(self, Record node) noexcept:
        """An option whose edge is unknown, or -1. The last come first: rare actions are the hardest to reach."""
        cdef Visit* visit = &self.visits[node.number]
        cdef Py_ssize_t target
        while visit.open:
            target = self.graph.target(node, visit.open - 1)
            if target == UNKNOWN:
                break
            visit.open -= 1
            self.targets[visit.first + visit.open] = <int>target
        return visit.open - 1

    cdef int check_size(self) except -1:
        """Judge from the first run alone whether the rest can be read."""
        cdef list path = self.graph.nodes[1:]
        cdef Py_ssize_t step, before, history = self.graph.program.history
        if len(path) > 1 and not any([(<Record>node).key != 0 for node in path]):
            raise TaskError(
                f"item {self.graph.item}: exact search needs a task whose states merge; "
                f"promise `markov=True` or pass `state=`, or {ADVICE}"
            )
        cdef double width, edges = 0
        for step in range(len(path) if self.graph.program.markov else 0):
            width = 1
            for before in range(max(0, step - history), step):
                width *= (<Record>path[before]).size
            edges += width * (<Record>path[step]).size
            if width > WIDEST or edges > MOST_EDGES:
                raise TaskError(f"item {self.graph.item}, step {step}: {too_large()}")
        return 0


cdef str too_large():
    return (
        f"the lattice is too large for exact search, with over {WIDEST:,} states at a step or about {MOST_EDGES:,} "
        f"edges in all; lower `history`, put less in `state`, or {ADVICE}"
    )


def build_lattice(Records graph not None, bint oracles=False, bint losses=False):
    """The lattice of a new graph. Losses take the longest to read, since a run must take each edge."""
    if len(graph.nodes) > 1:
        raise ValueError("the graph has been walked already")
    cdef Builder builder = Builder(graph)
    builder.reads_oracle, builder.reads_loss, builder.n_visits = oracles, losses, 1
    builder.widths, builder.route = [], []
    builder.run()
    builder.check_size()
    cdef Py_ssize_t way, number = 1
    while number < builder.n_visits:
        if builder.unknown(<Record>graph.nodes[number]) < 0:
            number += 1
            continue
        way = number
        while builder.visits[way].parent:
            builder.route.append(builder.visits[way].option)
            way = builder.visits[way].parent
        builder.run()
    if graph.infers:
        # So far few runs have merged, and a false promise shows only where they do.
        replay(graph, policies.Uniform(0), reads_loss=False, reads_oracle=False)
        if oracles:
            replay(graph, policies.REFERENCE, reads_loss=False)
    return flattened(builder)


cdef Lattice flattened(Builder builder):
    cdef Records graph = builder.graph
    cdef Lattice lattice = Lattice.__new__(Lattice)
    cdef Py_ssize_t i, step, option, target, edge = 0, size = builder.n_visits - 1
    lattice.steps, lattice.n_context = len(builder.widths), graph.program.history + 1
    lattice.sites = <Site*>resized(NULL, (size + 1) * sizeof(Site))
    lattice.contexts = <uint64_t*>resized(NULL, (size * lattice.n_context + 1) * sizeof(uint64_t))
    lattice.targets = <int*>resized(NULL, (builder.n_edges + 1) * sizeof(int))
    lattice.classifiers = list(graph.program.classifiers)
    lattice.owners = [None]
    lattice.is_gold = np.empty(builder.n_edges, np.bool_) if builder.reads_oracle else None
    lattice.losses = np.empty(builder.n_edges) if builder.reads_loss else None
    cdef unsigned char[::1] is_gold = None if lattice.is_gold is None else lattice.is_gold.view(np.uint8)
    cdef double[::1] losses = lattice.losses

    # Sort the nodes by step. A visit's `open`, now 0, becomes the node's site.
    cdef list nodes = [None] * size, starts = [0]
    cdef Record node
    for step in range(lattice.steps):
        starts.append(starts[step] + builder.widths[step])
    for node in graph.nodes[1:]:
        i = starts[node.step]
        nodes[i], builder.visits[node.number].open, starts[node.step] = node, i, i + 1

    cdef Record last = None
    for i in range(size):
        node = <Record>nodes[i]
        features = node.action(0) if node.size == 1 else node.candidates if node.options is None else node.example
        # Nodes of one step mostly have equal features and options, of which one copy will do.
        if last is not None and node.size > 1 and node.digest == last.digest:
            features = <object>lattice.sites[i - 1].features
        else:
            lattice.owners.append(features)
        if last is None or node.options is not last.options:
            lattice.owners.append(node.options)
        lattice.sites[i] = Site(
            <PyObject*>node.options, <PyObject*>features, node.classifier.number, edge, node.step, node.weight
        )
        if node.size > 1 and node.options is not None:
            memcpy(lattice.contexts + i * lattice.n_context, node.context, lattice.n_context * sizeof(uint64_t))
        for option in range(node.size):
            target = builder.targets[builder.visits[node.number].first + option]
            lattice.targets[edge] = size if target == END else builder.visits[target].open
            if builder.reads_oracle:
                is_gold[edge] = node.oracle < 0 or node.likes(option)
            if builder.reads_loss:
                losses[edge] = graph.edges[node.edge(option)].loss
            edge += 1
        lattice.has_oracle |= node.oracle >= 0
        lattice.widest, last = max(lattice.widest, node.size), node
    lattice.sites[size].first, lattice.size = edge, size
    for by_edge in (lattice.is_gold, lattice.losses):
        if by_edge is not None:
            by_edge.flags.writeable = False
    return lattice
