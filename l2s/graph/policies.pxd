from l2s.graph.record cimport Record
from l2s.search.search cimport Search


cdef class Policy:
    cdef Py_ssize_t act(self, Search search, Record node) except -1


cdef Py_ssize_t learned_option(Search search, Record node) except -1
cdef Py_ssize_t reference_option(Search search, Record node) except -1
