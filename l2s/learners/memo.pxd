cimport cython
from libc.stdint cimport uint64_t

from l2s.csrc cimport LANES


@cython.final
cdef class Memo:
    cdef float* rows  # [mask + 1][LANES + lanes]: a block that holds the tag, then the sums
    cdef size_t mask
    cdef Py_ssize_t lanes

    cdef inline float* row(self, uint64_t digest) noexcept:
        """Where the sums for this digest belong. They may be another's: see `claim`."""
        return self.rows + ((digest >> 32) & self.mask) * (LANES + self.lanes) + LANES


cdef inline bint claim(float* row, uint64_t tag) noexcept:
    """Mark a row as holding `tag`'s sums. True if it did not, and so must be filled."""
    cdef uint64_t* held = <uint64_t*>(row - LANES)
    if held[0] == tag:
        return False
    held[0] = tag
    return True
