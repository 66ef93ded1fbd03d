cimport cython

from l2s._util.intmap cimport IntMap


@cython.final
@cython.no_gc
cdef class Lexicon:
    cdef IntMap addresses  # of the records, by the key of their word's text
    cdef size_t record_size  # in bytes: whole cache lines
    cdef char* block  # the newest. Its first line holds the address of the one before.
    cdef size_t used, room  # bytes of that block

    cdef char* new_record(self) except NULL
