cimport cython

from l2s._util.csrc cimport l2s_matrix
from l2s.features.example cimport Example


# An example that takes on one row after another. It never reaches the user, for whom examples are immutable.
@cython.final
@cython.no_gc
cdef class Cursor:
    cdef Example example
    cdef float* values  # what `example.values` points to, unless all are 1

    cdef inline void exchange(self, Cursor other) noexcept nogil:
        self.values, other.values = other.values, self.values
        self.example.keys, other.example.keys = other.example.keys, self.example.keys
        self.example.values, other.example.values = other.example.values, self.example.values
        self.example.size, self.example.digest = other.example.size, other.example.digest


@cython.final
cdef class Matrix:
    cdef readonly Py_ssize_t height
    cdef readonly Py_ssize_t width
    cdef Py_ssize_t longest  # the most entries in a row
    cdef l2s_matrix view
    cdef tuple owners  # of the arrays in `view`

    cdef Cursor cursor(self)
    cdef int load(self, Py_ssize_t row, Cursor cursor) except -1 nogil
    cdef void expect(self, Py_ssize_t row) noexcept nogil
