cimport cython
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport l2s_features, l2s_kernels, l2s_move, l2s_table
from l2s.learners.linear.centre cimport Centre


cdef const l2s_kernels* kernels  # the variant in use


@cython.final
cdef class Weights:
    cdef l2s_table table
    cdef Py_ssize_t lanes  # the actions that rows may hold, rounded up to whole segments
    cdef Centre centre  # subtracted from features before they meet the table
    cdef Py_ssize_t width  # the length of the arrays that were trained on; 0 if there were none
    cdef double ticks  # decisions learned from, with a step or without
    cdef bint is_online  # its lessons come once, and not in the epochs of a `fit`
    cdef uint64_t version  # changes whenever a score might

    cdef void tick(self) noexcept nogil
    cdef float lag(self) noexcept nogil
    cdef int thaw(self) except -1 nogil
    cdef int step(self, l2s_features features, const float* gradient, float rate, float damping) except -1 nogil
    cdef int step_each(self, const l2s_move* moves, size_t size, float damping) except -1 nogil
    cdef int nudge(self, l2s_features features, Py_ssize_t action, float amount) except -1
    cdef int penalise(self, float l1, float l2, float rate, float damping) except -1
    cdef int cover(self, Py_ssize_t actions) except -1 nogil

    cdef inline void add_rows(self, l2s_features features, float lag, const float* start, float* scores) noexcept nogil:
        kernels.add_rows(&self.table, features, lag, start, scores, self.lanes)
