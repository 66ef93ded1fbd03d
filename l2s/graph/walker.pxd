cimport cython
from libc.stdint cimport uint64_t

from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.graph.records cimport Records
from l2s.search.history cimport History
from l2s.search.search cimport Guide, Search


# A run at the top of a round of `search.loop`.
@cython.final
@cython.no_gc
cdef class Checkpoint:
    cdef object state  # a copy, which no run is ever given
    cdef Py_ssize_t node, option  # the edge that the run was on
    # As in `Search`.
    cdef Py_ssize_t step, onces
    cdef uint64_t path
    cdef History recent
    cdef double declared


cdef class Walker(Guide):
    cdef Records graph
    # These two are set before the first run, and never change.
    cdef bint reads_oracle  # oracles matter, and are compared with their records
    cdef readonly bint reads_loss  # losses matter: they are read, recorded and compared

    cdef Record node  # stands for each decision in turn
    cdef Py_ssize_t option  # taken at the latest
    cdef double loss  # of the edge by which the run reached `node`, or its end
    cdef Call spare  # stands in for each call that is not kept

    # Where the next round is to begin; None to go on as usual. Till then the run takes any option, and reads nothing.
    # The history is not restored.
    cdef Checkpoint jump

    cdef bint keeps(self, Search search, uint64_t key) noexcept
    cdef object run(self)
    cdef Py_ssize_t choose(self, Search search, Record node) except -1

    @cython.final
    cdef Checkpoint checkpoint(self, Search search, state)


cdef object broken_promise(Records graph, str what, kind=*)
