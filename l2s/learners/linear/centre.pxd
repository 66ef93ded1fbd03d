cimport cython
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport l2s_features
from l2s._util.intmap cimport IntMap


cdef struct Mean:
    uint64_t key
    double value  # counting absence as 0, and leaving out outliers
    Py_ssize_t present  # in how many examples the feature was
    Py_ssize_t count  # of the values in the mean
    float last  # value
    float spread  # the typical difference between one value and the next, where there is any
    float n_differences  # that `spread` remembers
    int n_outliers  # in a row
    float current  # the value in the example that is being observed


@cython.final
cdef class Centre:
    cdef Mean* means  # [size]
    cdef Py_ssize_t size
    cdef IntMap places  # by key, in `means`
    cdef Py_ssize_t seen  # examples since the first that had values

    cdef int observe(self, l2s_features features) except -1 nogil
    cdef size_t subtract(self, uint64_t* keys, float* values, size_t size) noexcept nogil
    cdef int append(self, Mean mean) except -1 nogil
    cdef int drop_absent(self) except -1 nogil
