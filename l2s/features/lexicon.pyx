"""The memory in which templates keep what they have made of each word type."""

cimport cython
from libc.stdlib cimport free

from l2s._util.csrc cimport l2s_allocate

cdef size_t LINE = 64, FIRST_BLOCK = 1 << 14, LARGEST_BLOCK = 1 << 22


@cython.final
@cython.no_gc
cdef class Lexicon:
    """Records of one size, which never move. They lie in the order of their making, so common words lie together."""

    def __cinit__(self, size_t record_size):
        self.addresses, self.record_size = IntMap(), (record_size // LINE + 1) * LINE

    def __dealloc__(self):
        cdef char* block
        while self.block:
            block, self.block = self.block, (<char**>self.block)[0]
            free(block)

    cdef char* new_record(self) except NULL:
        cdef size_t room
        cdef char* block
        if self.used + self.record_size > self.room:
            room = max(FIRST_BLOCK, min(16 * self.room, LARGEST_BLOCK), LINE + self.record_size)
            block = <char*>l2s_allocate(room)
            if block == NULL:
                raise MemoryError()
            (<char**>block)[0] = self.block
            self.block, self.used, self.room = block, LINE, room
        self.used += self.record_size
        return self.block + self.used - self.record_size
