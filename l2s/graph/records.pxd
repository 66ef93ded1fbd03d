cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from l2s._util.intmap cimport IntMap
from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.search.search cimport Program, Search


cdef enum:
    END = -1  # the target of an edge after which the function returns
    UNKNOWN = -2

cdef enum:
    NO_OPTION = -1
    ALL_OPTIONS = -2


cdef struct Edge:
    double loss  # declared between the two decisions; NaN if it was not needed
    int target  # a node's number, END or UNKNOWN
    uint32_t path  # of `Search.path`, in the run that recorded it


cdef struct Node:
    PyObject* call  # one of `Records.calls`. Nodes that the function treats alike may share it.
    uint64_t key  # of the promised state; 0 if nothing is promised
    uint64_t successor_prefix  # `Search.successor_prefix`, where edges are inferred
    double loss_to_go  # under the reference, if it is known and no score sways it; else NaN
    int successors  # the place of that prefix's table in `Records.successors`; -1 until it is looked up
    int option  # most nodes are only ever left one way: that way, NO_OPTION or ALL_OPTIONS
    int edges  # the place in `Records.edges` of that edge, or of option 0's
    int costs  # the place in `Records.costs` of its options' losses-to-go, likewise; or -1


cdef class Records:
    cdef readonly Program program
    cdef readonly object examples
    cdef readonly Py_ssize_t item  # for messages
    cdef readonly bint audited  # every revisit evaluates lazy arguments, and every inferred edge is taken too
    cdef readonly Py_ssize_t executions
    cdef readonly bint infers  # the task promises an order, and no call has narrowed that with `state=`
    cdef readonly bint merges  # some node has a promised state
    cdef readonly bint is_chain  # and that order is 0, so each step has one node
    cdef bint has_greedy_calls
    cdef bint is_whole  # every edge and its loss is recorded
    cdef bint heeds_promises  # or else the graph is a tree, whatever the task says
    cdef bint noisy  # features may differ between runs, as with dropout

    cdef Node* nodes  # [n_nodes]; node 0 is the origin, whose only edge leads to the first decision
    cdef Edge* edges  # [n_edges]
    cdef double* costs  # [n_costs]
    cdef int* successors  # [n_successors]: tables, each its length and then a target for each `slot`
    cdef Py_ssize_t n_nodes, n_edges, n_costs, n_successors
    cdef Py_ssize_t node_room, edge_room, cost_room, successor_room
    cdef list calls
    cdef Py_ssize_t n_measured, call_bytes  # how many calls `shrink` has measured, and what it found

    cdef IntMap merged  # node numbers by key; None until it is needed
    cdef IntMap plain  # likewise, by a hash of the calls that can be shared
    cdef IntMap inferred  # places in `successors`, by `Node.successor_prefix`; None until it is needed
    cdef dict states  # a number for each `state=` value, so that keys do not lean on Python's hash
    cdef tuple unused  # the options and the output of a run whose output nobody has taken yet; or None
    cdef dict computed  # the results of `Search.once`, by the options taken before and the call's number since

    @cython.final
    cdef Record start(self)

    @cython.final
    cdef uint64_t key_of(self, Search search) except? 0

    @cython.final
    cdef Py_ssize_t find(self, uint64_t key) except -2

    @cython.final
    cdef Py_ssize_t add_node(self, Search search, uint64_t key, bint reads_oracle) except -1

    @cython.final
    cdef int add_edge(self, Py_ssize_t node, Py_ssize_t option, Edge edge) except -1

    @cython.final
    cdef int add_costs(self, Py_ssize_t node, const double* costs) except -1

    @cython.final
    cdef int infer_edges(self, Py_ssize_t node, Py_ssize_t option, Py_ssize_t target) except -1

    cdef inline Edge* edge_of(self, Py_ssize_t node, Py_ssize_t option) noexcept:
        """The record of an edge, until the next is added; NULL if there is none."""
        if node < 0:
            return NULL
        cdef Node* source = &self.nodes[node]
        if source.option != ALL_OPTIONS:
            return &self.edges[source.edges] if source.option == option else NULL
        return &self.edges[source.edges + option] if self.edges[source.edges + option].target != UNKNOWN else NULL

    cdef inline Py_ssize_t target(self, Py_ssize_t node, Py_ssize_t option) noexcept:
        """Where an option leads: a node's number, END or UNKNOWN.

        In an audit an inferred edge counts as unknown, so that a run takes it and is compared with the inference.
        """
        cdef const Edge* edge = self.edge_of(node, option)
        return edge.target if edge else UNKNOWN if self.audited else self.inferred_target(node, option)

    cdef inline Py_ssize_t inferred_target(self, Py_ssize_t node, Py_ssize_t option) noexcept:
        """Under a promised order, a run along one edge tells where all edges with the same last actions lead."""
        if self.n_successors == 0 or node <= 0:
            return UNKNOWN
        cdef Node* source = &self.nodes[node]
        if source.successors < 0:
            source.successors = self.inferred.get(source.successor_prefix)
        cdef Py_ssize_t slot = self.slot(node, option)
        if source.successors < 0 or slot >= self.successors[source.successors]:
            return UNKNOWN
        return self.successors[source.successors + 1 + slot]

    cdef inline Py_ssize_t slot(self, Py_ssize_t node, Py_ssize_t option) noexcept:
        """What tells an edge's target from the others' of one prefix: nothing, the action or the candidate."""
        if self.is_chain:
            return 0
        if (<Call>self.nodes[node].call).options is None:
            return option
        return (<Call>self.nodes[node].call).options.indices[option]
