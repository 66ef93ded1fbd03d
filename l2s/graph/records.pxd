cimport cython
from libc.stdint cimport uint64_t

from l2s._util.intmap cimport IntMap
from l2s.graph.record cimport Record
from l2s.search.search cimport Guide, Program, Search


cdef enum:
    END = -1  # the target of an edge after which the function returns
    UNKNOWN = -2


cdef struct Edge:
    Py_ssize_t target  # a node's number, or END
    double loss  # declared between the two decisions; NaN if it was not needed
    uint64_t path  # `Search.path` of the run that recorded it


cdef class Records:
    cdef readonly Program program
    cdef readonly object examples
    cdef readonly Py_ssize_t item  # for messages
    cdef readonly bint audited  # every revisit evaluates lazy arguments, and every inferred edge is taken too
    cdef readonly Py_ssize_t executions

    cdef list nodes  # by number; node 0 is the origin, whose only edge leads to the first decision
    cdef IntMap merged  # node numbers by `Record.key`
    cdef dict states  # a number for each `state=` value, so that keys do not lean on Python's hash
    cdef dict computed  # the results of `Search.once`, by the options taken before and the call's number since
    cdef IntMap inferred  # 2 + the target of all the edges that have one `successor_key`
    cdef readonly bint infers  # the task promises `markov`, and no call has narrowed that with `state=`
    cdef bint noisy  # features may differ between runs, as with dropout
    cdef Edge* edges  # [n_edges]
    cdef Py_ssize_t n_edges
    cdef Py_ssize_t room  # for edges
    cdef Py_ssize_t lessons  # of all learners, at the last `refresh`

    @cython.final
    cdef int refresh(self) except -1

    cdef inline uint64_t key_of(self, Search search) except? 0

    @cython.final
    cdef Record add_node(self, Search search, uint64_t key)

    @cython.final
    cdef Py_ssize_t target(self, Record node, Py_ssize_t option) noexcept

    @cython.final
    cdef Py_ssize_t inferred_target(self, Record node, Py_ssize_t option) noexcept

    @cython.final
    cdef int infer_edges(self, Record node, Py_ssize_t option, Py_ssize_t target) except -1

    @cython.final
    cdef int add_edge(self, Record node, Py_ssize_t option, Edge edge) except -1


cdef class Walker(Guide):
    cdef Records graph
    # These two are set before the first run, and never change.
    cdef bint reads_oracle  # oracles matter, and are compared with their records
    cdef readonly bint reads_loss  # losses matter: they are read, recorded and compared

    cdef Record node  # of the latest decision
    cdef Py_ssize_t option  # taken there
    cdef Py_ssize_t edge  # that it leads along; -1 if it is not in the graph
    cdef double loss  # of the edge by which the run reached `node`, or its end
    cdef Record spare  # stands in for each node that is not kept

    cdef bint keeps(self, Search search, uint64_t key) noexcept
    cdef object run(self)
    cdef Py_ssize_t choose(self, Search search, Record node) except -1


cdef object broken_promise(Program program, str what)
