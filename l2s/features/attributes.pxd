from libc.stdint cimport uint64_t


cdef enum Kind:
    WORD
    LOWER
    CASE
    SHAPE
    PREFIX
    SUFFIX


cdef struct Attribute:
    Kind kind
    Py_ssize_t size  # an affix's length


cdef str composed(str word)
cdef int describe(str word, const Attribute* attributes, Py_ssize_t count, uint64_t* hashes) except -1
