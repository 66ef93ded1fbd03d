"""A fixed-size cache of summed rows, in which a newcomer evicts whatever was in its place."""

cimport cython
from libc.stdlib cimport free
from libc.string cimport memset

from l2s.csrc cimport l2s_allocate


@cython.final
cdef class Memo:
    """Room for as many rows of `lanes` sums as fit in `size` bytes."""

    def __cinit__(self, Py_ssize_t lanes, size_t size):
        cdef size_t count = 16, stride = (LANES + lanes) * sizeof(float)
        while 2 * count * stride <= size:
            count *= 2
        self.rows = <float*>l2s_allocate(count * stride)
        if self.rows == NULL:
            raise MemoryError()
        memset(self.rows, 0, count * stride)
        self.mask, self.lanes = count - 1, lanes

    def __dealloc__(self):
        free(self.rows)
