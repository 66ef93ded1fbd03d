cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memset

from l2s._util.csrc cimport prefetch


cdef struct Entry:
    uint64_t key  # 0 in a free entry
    Py_ssize_t value


@cython.final
cdef class IntMap:
    cdef Entry* entries  # [mask + 1], probed linearly; at most half full
    cdef size_t mask
    cdef size_t count

    cdef int put(self, uint64_t key, Py_ssize_t value) except -1
    cdef int reset(self, size_t expected) except -1

    cdef inline Entry* find(self, uint64_t key) noexcept nogil:
        cdef size_t i = (key >> 32) & self.mask
        while self.entries[i].key != key and self.entries[i].key != 0:
            i = (i + 1) & self.mask
        return &self.entries[i]

    cdef inline void clear(self) noexcept:
        memset(self.entries, 0, (self.mask + 1) * sizeof(Entry))
        self.count = 0

    cdef inline void expect(self, uint64_t key) noexcept:
        prefetch(&self.entries[(key >> 32) & self.mask])

    cdef inline Py_ssize_t get(self, uint64_t key) noexcept nogil:
        cdef Entry* entry = self.find(key)
        return entry.value if entry.key else -1
