from l2s.graph.record cimport Record
from l2s.search.search cimport Search


# With no run at the node, `search` is None. These then give UNREAD if they need what no run has read.
cdef class Policy:
    cdef Py_ssize_t act(self, Search search, Record node) except -1


cdef Py_ssize_t learned_option(Search search, Record node) except -1
cdef Py_ssize_t reference_option(Search search, Record node) except -1
