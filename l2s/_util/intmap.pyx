"""A hash map from well-mixed 64-bit keys to indices, for loops where a dict would box every key."""

cimport cython
from cpython.mem cimport PyMem_Free

from l2s._util.memory cimport zeros


@cython.final
cdef class IntMap:
    """`get` gives -1 for a missing key. Keys come from `to_key`."""

    def __cinit__(self, size_t expected=8):
        self.reset(expected)

    def __dealloc__(self):
        PyMem_Free(self.entries)

    cdef int reset(self, size_t expected) except -1:
        """Empty the map, with room for `expected` keys."""
        cdef size_t capacity = 16
        while capacity < 2 * expected + 2:
            capacity *= 2
        cdef Entry* entries = <Entry*>zeros(capacity * sizeof(Entry))
        PyMem_Free(self.entries)
        self.entries, self.mask, self.count = entries, capacity - 1, 0
        return 0

    cdef int put(self, uint64_t key, Py_ssize_t value) except -1:
        cdef IntMap larger
        cdef size_t i
        if 2 * self.count >= self.mask:
            larger = IntMap(self.mask + 1)
            for i in range(self.mask + 1):
                if self.entries[i].key:
                    larger.find(self.entries[i].key)[0] = self.entries[i]
            self.entries, larger.entries = larger.entries, self.entries
            self.mask = larger.mask
        cdef Entry* entry = self.find(key)
        self.count += entry.key == 0
        entry.key, entry.value = key, value
        return 0
