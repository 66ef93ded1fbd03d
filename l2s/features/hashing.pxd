# Hashes of text. They read code points, so they depend on neither the process nor an encoding.
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport fold, to_key


# What a running hash starts from, so that keys of different kinds differ.
cdef enum Seed:
    TEXT = 0x1d2c3b4a
    COLUMN = 0x2e3d4c5b
    BIAS = 0x3f4e5d6c
    HISTORY = 0x4a5f6e7d
    PADDING = 0x5b6a7f8e
    NUMBER = 0x6c7b8a9f
    VECTOR = 0x7d8c9bae


cdef inline uint64_t fold_slice(uint64_t hash, str text, Py_ssize_t start, Py_ssize_t end) noexcept:
    cdef int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef Py_ssize_t i
    for i in range(start, end):
        hash = fold(hash, PyUnicode_READ(kind, data, i))
    return hash


cdef inline uint64_t fold_text(uint64_t hash, str text) noexcept:
    return fold_slice(hash, text, 0, PyUnicode_GET_LENGTH(text))


cdef inline uint64_t text_key(str text) noexcept:
    return to_key(fold_text(TEXT, text))


cdef inline uint64_t column_key(Py_ssize_t column) noexcept nogil:
    return to_key(fold(to_key(COLUMN), column))
