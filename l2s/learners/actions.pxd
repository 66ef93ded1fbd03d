cimport cython
from libc.stdint cimport uint64_t

from l2s.learners.interface cimport Options


cdef enum:
    RECENT = 512
    UNCONSTRAINED = 2  # the digest of Options that allow every action; all others are odd


@cython.final
cdef class Actions:
    cdef list values  # by index, in order of first appearance
    cdef dict indices  # by `identity(value)`
    cdef uint64_t* codes  # by index: a hash of the value, for history features
    cdef readonly bint declared  # by the task: no action can be added
    cdef Options everything  # None after the set has grown

    # Immutable objects that were looked up lately, placed by address. Re-execution passes the same ones again.
    cdef list recent  # `allowed` collections, each followed by its Options
    cdef list recent_actions
    cdef int recent_indices[RECENT]

    cdef Py_ssize_t index(self, action, bint grow) except -2
    cdef Options options(self, allowed, bint grow)
    cdef Options all(self)


cpdef object plain(action)
cpdef list in_order(actions)
cdef uint64_t code_of(action) except 0
cdef Options new_options(list indices)
