cimport cython
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport LANES


@cython.final
cdef class ScoreCache:
    cdef float* rows  # [mask + 1][LANES + lanes]: a block that holds the tag, then the sums
    cdef size_t mask
    cdef size_t size  # in bytes
    cdef Py_ssize_t lanes

    cdef inline float* row(self, size_t place) noexcept nogil:
        """Where the sums with this place belong. They may be another's: see `holds`."""
        return self.rows + (place & self.mask) * (LANES + self.lanes) + LANES


cdef inline bint holds(const float* row, uint64_t tag) noexcept nogil:
    return (<uint64_t*>(row - LANES))[0] == tag


cdef inline void claim(float* row, uint64_t tag) noexcept nogil:
    (<uint64_t*>(row - LANES))[0] = tag
