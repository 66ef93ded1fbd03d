"""A vector for any word, from a table of words or of their pieces."""

cimport cython
from libc.stdint cimport int8_t, uint64_t
from libc.string cimport memcpy, memset

from l2s._util.csrc cimport fold, prefetch, to_key
from l2s._util.intmap cimport IntMap
from l2s.features.attributes cimport composed
from l2s.features.hashing cimport TEXT, fold_text, text_key

import numpy as np

from l2s._util import limits

cdef enum:
    LONGEST = 24  # letters of a piece
    MOST_PIECES = 32  # of one word
    SHORTEST = 3  # letters of a word that may stand for a part of another
    DIMENSIONS = 4096
    AHEAD = 32  # words

cdef object ndarray = np.ndarray, INT8 = np.dtype(np.int8)
cdef uint64_t OPENING = fold(TEXT, ord(" "))


def keys_of(entries):
    """An entry that can begin a word opens with a space."""
    return np.array([text_key(composed(<str?>entry)) for entry in entries], np.uint64)


@cython.final
cdef class Embeddings:
    """`levels` has a row of int8 for each of `keys`. A word that has none gets the mean of its longest pieces."""

    cdef IntMap rows
    cdef const int8_t[:, ::1] levels
    cdef bint is_cased

    def __cinit__(self, const uint64_t[::1] keys not None, const int8_t[:, ::1] levels not None, bint is_cased):
        if keys.shape[0] != levels.shape[0] or not 0 < levels.shape[1] <= min(DIMENSIONS, limits.DIMENSIONS):
            raise ValueError("the vectors' arrays do not fit together")
        self.rows, self.levels, self.is_cased = IntMap.__new__(IntMap, keys.shape[0]), levels, is_cased
        cdef Py_ssize_t row
        for row in range(keys.shape[0] - 1, -1, -1):  # so that the first of two stands
            self.rows.put(keys[row] | 1, row)

    def vectors(self, words):
        """An array with a row for each word."""
        cdef tuple given = tuple(words)
        cdef Py_ssize_t i, row, size = self.levels.shape[1]
        cdef bytearray found = bytearray(len(given) * size)
        cdef int8_t* out = <int8_t*><char*>found
        cdef Py_ssize_t[AHEAD] rows
        cdef Py_ssize_t start
        for start in range(0, len(given), AHEAD):  # all the rows begin to load before the first is copied
            for i in range(start, min(start + AHEAD, len(given))):
                rows[i - start] = row = self.whole(<str?>given[i])
                prefetch(&self.levels[row, 0] if row >= 0 else NULL)
            for i in range(start, min(start + AHEAD, len(given))):
                if rows[i - start] >= 0:
                    memcpy(out + i * size, &self.levels[rows[i - start], 0], size)
                else:
                    self.compose(self.normal(<str>given[i]), out + i * size)
        return ndarray((len(given), size), INT8, found)

    cdef inline str normal(self, str word):
        return composed(word) if self.is_cased else composed(word).lower()

    cdef Py_ssize_t whole(self, str word) except -2:
        """The word's own row, or that of its lower case, or -1."""
        cdef Py_ssize_t row = self.rows.get(to_key(fold_text(OPENING, self.normal(word))))
        return row if row >= 0 or word.islower() else self.rows.get(to_key(fold_text(OPENING, composed(word).lower())))

    cdef int compose(self, str word, int8_t* vector) except -1:
        cdef short[DIMENSIONS] sums
        cdef Py_ssize_t i, row, end, start = 0, count = 0, size = self.levels.shape[1]
        cdef const int8_t* levels
        memset(sums, 0, size * sizeof(short))
        while start < len(word) and count < MOST_PIECES:
            row, end = self.longest(word, start)
            if row >= 0:
                levels, count = &self.levels[row, 0], count + 1
                for i in range(size):
                    sums[i] += levels[i] + 128
            start = end
        cdef float share = <float>1 / max(1, count)
        for i in range(size if count else 0):
            vector[i] = <int8_t>(<int>(sums[i] * share + <float>0.5) - 128)
        return 0

    cdef (Py_ssize_t, Py_ssize_t) longest(self, str word, Py_ssize_t start) noexcept:
        """The row of the longest piece at `start`, or -1; and where the next begins."""
        cdef uint64_t[LONGEST + 1] opening, inner
        cdef Py_ssize_t size, row, most = min(<Py_ssize_t>LONGEST, len(word) - start)
        opening[0], inner[0] = OPENING, TEXT
        for size in range(most):
            opening[size + 1] = fold(opening[size], <Py_UCS4>word[start + size])
            inner[size + 1] = fold(inner[size], <Py_UCS4>word[start + size])
        for size in range(most, 0, -1):
            row = self.rows.get(to_key(inner[size] if start else opening[size]))
            if row < 0 and (size >= SHORTEST if start else size == 1):
                row = self.rows.get(to_key(opening[size] if start else inner[size]))
            if row >= 0:
                return row, start + size
        return -1, start + 1
