"""The function's own graph for one item, as far as runs have read it.

Nodes are told apart by the actions that lead to them, which gives a tree, or by the state that the task promises,
which gives a lattice. History features play no part in it, and nor do the weights: a path carries its history along
in a `Record`. So the graph is small, and is good for any number of epochs.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport NAN
from libc.string cimport memcpy

from l2s._util.csrc cimport fold, prefetch, to_key
from l2s.features.example cimport Example
from l2s._util.memory cimport grown, resized
from l2s.learners.classifiers cimport Classifier

from l2s.errors import L2SError

cdef Call ORIGIN = Call.__new__(Call)
ORIGIN.size, ORIGIN.step = 1, -1


cdef class Records:
    """What is known so far of the decisions that `program` makes on `examples`."""

    def __cinit__(
        self, Program program not None, examples, Py_ssize_t item=0, bint audited=False, bint heeds_promises=True
    ):
        self.program, self.examples, self.item, self.audited = program, examples, item, audited
        self.heeds_promises, self.infers = heeds_promises, heeds_promises and program.order >= 0
        self.is_chain = self.infers and program.order == 0
        self.noisy, self.calls = getattr(program.classifiers.backbone, "is_noisy", False), []
        self.nodes, self.n_nodes = <Node*>grown(NULL, &self.node_room, 1, sizeof(Node)), 1
        self.nodes[0] = Node(<PyObject*>ORIGIN, 0, 0, NAN, -1, NO_OPTION, 0, -1)

    def __dealloc__(self):
        PyMem_Free(self.nodes)
        PyMem_Free(self.edges)
        PyMem_Free(self.costs)
        PyMem_Free(self.successors)

    @property
    def origin(self):
        """The record before the first decision. Its step is -1, and its only option 0."""
        return self.start()

    def edge(self, Record node not None, Py_ssize_t option):
        """Where an option leads (None for the end) and the loss on the way (NaN if unread); None if that is unknown."""
        if not (0 <= node.number < self.n_nodes and self.nodes[node.number].call == <PyObject*>node.call):
            raise ValueError("the node is of another graph")
        if not 0 <= option < node.call.size:
            raise IndexError(option)
        cdef Py_ssize_t target = self.target(node.number, option)
        if target == UNKNOWN:
            return None
        cdef Record child = None
        if target != END:
            child = node.copy()
            child.take(option)
            child.arrive(<Call>self.nodes[target].call, target)
        cdef const Edge* edge = self.edge_of(node.number, option)
        return child, edge.loss if edge else NAN

    def bind(self, Program program not None):
        """Go on under another program of the same task, whose classifiers have the same actions in the same order."""
        if program is not self.program:
            for call in self.calls:
                (<Call>call).classifier = <Classifier?>program.classifiers.members[(<Call>call).classifier.number]
            self.program = program
        # It has long left the processor's caches, and walks would wait on it a line at a time.
        expect(self.nodes, self.n_nodes * sizeof(Node))
        expect(self.edges, self.n_edges * sizeof(Edge))
        expect(self.costs, self.n_costs * sizeof(double))
        for i in range(min(len(self.calls), 256)):
            expect(<void*>self.calls[i], 192)

    def shrink(self):
        """Free what can be made again. Return roughly how many bytes are left, features included."""
        self.merged = self.plain = self.computed = None
        self.nodes, self.node_room = <Node*>resized(self.nodes, self.n_nodes * sizeof(Node)), self.n_nodes
        self.edges, self.edge_room = <Edge*>resized(self.edges, self.n_edges * sizeof(Edge) + 1), self.n_edges
        cdef Call call
        for call in self.calls[self.n_measured:]:
            self.call_bytes += 200 + call.footprint() + 8 * call.size * call.is_priced
        self.n_measured = len(self.calls)
        cdef Py_ssize_t arrays = self.n_nodes * sizeof(Node) + self.n_edges * sizeof(Edge) + 8 * self.cost_room
        arrays += 0 if self.inferred is None else 16 * self.inferred.mask + 4 * self.successor_room
        return 500 + arrays + self.call_bytes + 150 * len(self.states or ())

    @cython.final
    cdef Record start(self):
        cdef Record origin = Record.__new__(Record)
        origin.history.length = self.program.history
        origin.arrive(ORIGIN, 0)
        return origin

    @cython.final
    cdef uint64_t key_of(self, Search search) except? 0:
        """The key that the call being served merges on, or 0."""
        if search.narrowed:
            self.infers, self.is_chain, self.n_successors = False, False, 0  # an edge may depend on the state
        if not self.heeds_promises or (search.state is None and self.program.order < 0):
            return 0
        cdef uint64_t key = fold(fold(search.step + 1, search.classifier.number << 32), search.recent.digest)
        if search.state is not None:
            if self.states is None:
                self.states = {}
            try:
                key = fold(key, <uint64_t>self.states.setdefault(search.state, len(self.states) + 1))
            except TypeError:
                raise L2SError(f"`state` is {search.state!r:.60}; it must be hashable, like a tuple") from None
        return to_key(key)

    @cython.final
    cdef Py_ssize_t find(self, uint64_t key) except -2:
        """The number of the node with a key, or -1."""
        cdef Py_ssize_t number
        if self.merged is None:
            self.merged = IntMap.__new__(IntMap, self.n_nodes + 30)
            for number in range(self.n_nodes):
                if self.nodes[number].key:
                    self.merged.put(self.nodes[number].key, number)
        return self.merged.get(key)

    @cython.final
    cdef Py_ssize_t add_node(self, Search search, uint64_t key, bint reads_oracle) except -1:
        """Record the call being served, after `find` has missed its key. Return the node's number."""
        cdef Call call = None
        cdef uint64_t digest = 0
        # Immutable arguments cost little to read, and then a later path can pass here with no run.
        cdef bint is_plain = key and search.size > 1 and has_plain_arguments(search)
        if is_plain and not self.is_chain:
            digest = to_key(fold(fold(fold(0, search.step), <size_t><void*>search.features), search.options.digest))
            call = twin(self, search, digest)
        if call is None:
            call = Call.__new__(Call)
            call.reset(search)
            call.merges = key != 0
            self.has_greedy_calls |= call.is_greedy
            self.calls.append(call)
            if is_plain:
                call.read_features(search)
                call.given = search.oracle
            if digest and call.example is search.features:
                self.plain.put(digest, self.n_nodes)
        if is_plain and reads_oracle:
            call.read_oracle(search)
        self.nodes = <Node*>grown(self.nodes, &self.node_room, self.n_nodes + 1, sizeof(Node))
        cdef uint64_t prefix = search.successor_prefix() if self.infers else 0
        self.nodes[self.n_nodes] = Node(<PyObject*>call, key, prefix, NAN, -1, NO_OPTION, 0, -1)
        if key:
            self.merged.put(key, self.n_nodes)
            self.merges = True
        self.n_nodes += 1
        return self.n_nodes - 1

    @cython.final
    cdef int add_edge(self, Py_ssize_t node, Py_ssize_t option, Edge edge) except -1:
        cdef Node* source = &self.nodes[node]
        cdef Py_ssize_t i, size = 1 if source.option == NO_OPTION else (<Call>source.call).size
        if source.option != ALL_OPTIONS:
            if self.n_edges + size >= 1 << 30:
                raise MemoryError()
            self.edges = <Edge*>grown(self.edges, &self.edge_room, self.n_edges + size, sizeof(Edge))
            for i in range(size):
                self.edges[self.n_edges + i].target = UNKNOWN
            if source.option != NO_OPTION:
                self.edges[self.n_edges + source.option] = self.edges[source.edges]
            source.option, source.edges = option if source.option == NO_OPTION else ALL_OPTIONS, self.n_edges
            self.n_edges += size
        self.edges[source.edges + (option if source.option == ALL_OPTIONS else 0)] = edge
        return 0

    @cython.final
    cdef int add_costs(self, Py_ssize_t node, const double* costs) except -1:
        cdef Py_ssize_t size = (<Call>self.nodes[node].call).size
        self.costs = <double*>grown(self.costs, &self.cost_room, self.n_costs + size, sizeof(double))
        memcpy(self.costs + self.n_costs, costs, size * sizeof(double))
        self.nodes[node].costs = self.n_costs
        self.n_costs += size
        return 0

    @cython.final
    cdef int infer_edges(self, Py_ssize_t node, Py_ssize_t option, Py_ssize_t target) except -1:
        """Let `target` answer for the edges like this one, which has just been taken."""
        cdef Call call = <Call>self.nodes[node].call
        if not self.infers or node <= 0 or (call.unknown_action is not None and not self.is_chain):
            return 0
        if self.inferred is None:
            self.inferred = IntMap.__new__(IntMap, 31)
        cdef Py_ssize_t i, size, place = self.inferred.get(self.nodes[node].successor_prefix)
        if place < 0:
            size = 1 if self.is_chain else call.size if call.options is None else len(call.classifier.actions.values)
            place, self.n_successors = self.n_successors, self.n_successors + size + 1
            self.successors = <int*>grown(self.successors, &self.successor_room, self.n_successors, sizeof(int))
            self.successors[place] = size
            for i in range(size):
                self.successors[place + 1 + i] = UNKNOWN
            self.inferred.put(self.nodes[node].successor_prefix, place)
        if self.slot(node, option) < self.successors[place]:
            self.successors[place + 1 + self.slot(node, option)] = target
        return 0


cdef inline void expect(const void* memory, Py_ssize_t size) noexcept:
    cdef Py_ssize_t offset
    for offset in range(0, min(size, 1 << 18), 64):
        prefetch(<const char*>memory + offset)


cdef inline bint has_plain_arguments(Search search) noexcept:
    return (
        type(search.features) is Example and search.options is not None and search.costs is None
        and (search.oracle is None or type(search.oracle) is str or type(search.oracle) is int)
    )


cdef Call twin(Records graph, Search search, uint64_t digest):
    """A recorded call that had the very same arguments, or None."""
    if graph.plain is None:
        graph.plain = IntMap.__new__(IntMap, 63)
    cdef Py_ssize_t number = graph.plain.get(digest)
    cdef Call call = None if number < 0 else <Call>graph.nodes[number].call
    if call is None or call.step != search.step or call.classifier is not search.classifier:
        return None
    is_same = (
        call.example is search.features and call.given is search.oracle and call.is_greedy == search.is_greedy
        and call.size == search.size and call.options.digest == search.options.digest
        and call.importance == search.weight * search.program.usual_weight.inverse
    )
    return call if is_same else None
