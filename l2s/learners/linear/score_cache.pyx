"""A fixed-size cache of summed rows, in which a newcomer evicts whatever was in its place."""

cimport cython

from l2s._util.csrc cimport l2s_map_zeros, l2s_unmap


@cython.final
cdef class ScoreCache:
    """Room for as many rows of `lanes` sums as fit in `size` bytes."""

    def __cinit__(self, Py_ssize_t lanes, size_t size):
        cdef size_t count = 16, stride = (LANES + lanes) * sizeof(float)
        while 2 * count * stride <= size:
            count *= 2
        self.rows = <float*>l2s_map_zeros(count * stride)
        if self.rows == NULL:
            raise MemoryError()
        self.mask, self.lanes, self.size = count - 1, lanes, count * stride

    def __dealloc__(self):
        l2s_unmap(self.rows, self.size)
