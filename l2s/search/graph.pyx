"""The search graph of one item, and the executor that reads it by running the task's function.

Nodes are told apart by the actions that lead to them, which gives a tree, or by the state that the
task promises, which gives a lattice. A run is always real: it passes through every node on its
way, and whatever the graph already holds is compared with what the function does now.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport NAN, fabs, isnan

from l2s.csrc cimport fold, to_key
from l2s.features.example cimport Example
from l2s.memory cimport resized
from l2s.search.node cimport UNREAD
from l2s.search.search cimport EVERYTHING, NOTHING, NUMBERS

from l2s.errors import L2SError


@cython.final
cdef class Graph:
    """What is known so far of the decisions that `program` makes on `examples`."""

    def __cinit__(self, Program program not None, examples, Py_ssize_t item=0, bint audited=False):
        self.program, self.examples, self.item, self.audited = program, examples, item, audited
        self.nodes, self.merged, self.departures = [Node.__new__(Node)], IntMap(31), IntMap(31)

    def __dealloc__(self):
        PyMem_Free(self.edges)

    cdef uint64_t key_of(self, Search search) except? 0:
        """The key that the call being served merges on, or 0."""
        if search.state is None and not self.program.markov:
            return 0
        cdef uint64_t key = fold(fold(search.step + 1, search.head.number << 32), search.memory)
        if self.program.markov:
            key = fold(key, search.markov_hash())
        if search.state is not None:
            if self.states is None:
                self.states = {}
            try:
                key = fold(key, <uint64_t>self.states.setdefault(search.state, len(self.states) + 1))
            except TypeError:
                raise L2SError(f"`state` is {search.state!r:.60}; it must be hashable, like a tuple") from None
        return to_key(key)

    cdef Node add_node(self, Search search, uint64_t key):
        cdef Node node = Node.__new__(Node)
        node.reset(search)
        node.number, node.key = len(self.nodes), key
        self.nodes.append(node)
        if key:
            self.merged.put(key, node.number)
        return node

    cdef Py_ssize_t edge(self, Node node, Py_ssize_t option) noexcept:
        """The place in `edges` of an option's edge, or -1 if no run has taken it."""
        return self.departures.get(departure(node, option))

    cdef int add_edge(self, Node node, Py_ssize_t option, Edge edge) except -1:
        if self.n_edges == 0 or (self.n_edges >= 32 and self.n_edges & (self.n_edges - 1) == 0):
            self.edges = <Edge*>resized(self.edges, max(32, 2 * self.n_edges) * sizeof(Edge))
        self.departures.put(departure(node, option), self.n_edges)
        self.edges[self.n_edges] = edge
        self.n_edges += 1
        return 0


cdef inline uint64_t departure(Node node, Py_ssize_t option) noexcept:
    return to_key(fold(<uint64_t>(node.number + 1) << 32, option))


cdef class Walker(Guide):
    """A guide that follows its run through a graph and fills in what is missing. Subclasses `choose`."""

    def __cinit__(self, Graph graph not None, *args, **kwargs):
        self.graph, self.supervised, self.recording, self.spare = graph, True, True, Node.__new__(Node)

    cdef Py_ssize_t choose(self, Search search, Node node) except -1:
        raise NotImplementedError

    cdef object run(self):
        """Execute the function once, and return what it returns."""
        cdef Graph graph = self.graph
        PyErr_CheckSignals()  # a compiled task would never notice Ctrl-C
        graph.executions += 1
        self.node, self.option = <Node>graph.nodes[0], 0
        self.edge = graph.edge(self.node, 0)
        return graph.program.execute(graph.examples, graph.item, self, EVERYTHING if self.supervised else NOTHING)

    cdef Py_ssize_t decide(self, Search search) except -1:
        cdef Node node = self.arrive(search)
        self.node, self.option = node, self.choose(search, node)
        self.edge = self.graph.edge(node, self.option) if node.number >= 0 else -1
        if self.supervised:
            search.tally = EVERYTHING if self.edge < 0 or self.graph.audited else NUMBERS
        return self.option

    cdef int finish(self, Search search) except -1:
        return self.cross(search, END)

    cdef Node arrive(self, Search search):
        """The node of the call being served."""
        cdef Graph graph = self.graph
        cdef uint64_t key = graph.key_of(search)
        cdef Py_ssize_t number
        cdef Node node
        if self.edge >= 0:
            number = graph.edges[self.edge].target
            if number == END:
                raise mismatch(search, graph.edges[self.edge].path, "the function went on where it had ended")
        else:
            number = graph.merged.get(key) if key else -1
        if number >= 0:
            node = <Node>graph.nodes[number]
            if node.key != key or node.head is not search.head:
                raise mismatch(search, node.path, "the learner or the state changed")
            self.compare(search, node)
        elif key or self.recording:
            node = graph.add_node(search, key)
        else:
            self.loss = search.declared
            self.spare.reset(search)
            return self.spare
        self.cross(search, node.number)
        return node

    cdef int cross(self, Search search, Py_ssize_t target) except -1:
        """Record the edge just taken, or compare it with its record."""
        cdef Edge* edge
        self.loss = search.declared if self.supervised else NAN
        if self.edge < 0:
            if self.node.number >= 0:
                self.graph.add_edge(self.node, self.option, Edge(target, self.loss, search.path))
            return 0
        edge = &self.graph.edges[self.edge]
        if edge.target != target:
            raise mismatch(search, edge.path, "the function ended where it had gone on")
        if fabs(self.loss - edge.loss) > 1e-9 * fabs(edge.loss) + 1e-12:
            raise mismatch(search, edge.path, f"the loss was {self.loss:g} where it had been {edge.loss:g}")
        if isnan(edge.loss):
            edge.loss = self.loss
        self.loss = edge.loss
        return 0

    cdef int compare(self, Search search, Node node) except -1:
        """Check the call being served against the node's record."""
        if node.options is None:
            if node.size != search.size:
                raise mismatch(search, node.path, "the number of candidates changed")
        elif node.options.digest != search.options.digest:
            raise mismatch(search, node.path, "the allowed actions changed")
        cdef bint audited = self.graph.audited
        cdef Node again = self.spare
        if node.digest and type(search.features) is Example:
            if (<Example>search.features).digest != node.digest:
                raise mismatch(search, node.path, "the features changed")
        elif node.digest and audited:
            again.reset(search)
            again.read_features(search)
            if again.digest != node.digest:
                raise mismatch(search, node.path, "the features changed")
        if not self.supervised or node.oracle == UNREAD:
            return 0
        if audited or (node.given is not None and node.given is not search.oracle and not callable(search.oracle)):
            again.reset(search)
            again.options, again.size = node.options, node.size
            again.read_oracle(search)
            if again.oracle != node.oracle or again.good != node.good:
                raise mismatch(search, node.path, "the oracle changed")
            if audited and node.costs is not None:
                again.read_costs(search)
                if again.costs is None or not same_regrets(again.costs, node.costs):
                    raise mismatch(search, node.path, "the costs changed")
        return 0


cdef bint same_regrets(list ours, list theirs) except -1:
    """Whether two lists of costs differ only by a constant, such as the loss so far."""
    differences = [a - b for a, b in zip(ours, theirs)]
    return max(differences) - min(differences) <= 1e-9 * max([abs(cost) for cost in theirs])


cdef object mismatch(Search search, uint64_t path, str what):
    """The error for a run that disagrees with the record left by the run with this `path`."""
    if path == search.path:
        return L2SError(
            f"{what}, though the actions so far were the same. The function must depend only on its input "
            "and the actions: is it random, or does it change its input or some outer variable?"
        )
    if search.program.markov:
        promise = f"markov=True, by which only the last {search.program.history} actions matter"
    else:
        promise = "`state=`, by which equal states have equal futures"
    return L2SError(
        f"{what}, in a run that came by other actions to the same state. That breaks the promise of {promise}: "
        "withdraw it, or widen it to all that features, allowed actions, oracles and losses depend on. "
        "(Or is the function random?)"
    )
