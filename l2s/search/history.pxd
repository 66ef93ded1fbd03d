# The last few actions of a path, as hashes of their n-grams. All zeros is an empty history of length 0.
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport fold, to_key
from l2s._util.memory cimport resized
from l2s.features.hashing cimport BIAS, HISTORY, PADDING


cdef struct History:
    uint64_t* keys  # [length + 1] for `keys_of`, then [room][length]: each row's last 1, 2, ... actions. PyMem_Free it.
    uint64_t digest  # of all rows; equal for equal histories
    int length  # how many actions a row remembers; set before the first use
    int rows  # in use; the others are still at their start
    int room


cdef inline void shift(uint64_t* ngrams, Py_ssize_t length, uint64_t code) noexcept:
    cdef Py_ssize_t n
    for n in range(length - 1, 0, -1):
        ngrams[n] = fold(ngrams[n - 1], code)
    ngrams[0] = fold(HISTORY, code)


cdef inline int reserve(History* history, int rows) except -1:
    if rows > history.room:
        history.keys = <uint64_t*>resized(history.keys, ((rows + 1) * history.length + 1) * sizeof(uint64_t))
        history.room = rows
    return 0


cdef inline uint64_t* ngrams_of(History* history, int row) except NULL:
    cdef Py_ssize_t n, length = history.length
    while row >= history.rows:
        reserve(history, row + 1)
        history.rows += 1
        for n in range(length):
            shift(history.keys + 1 + history.rows * length, n + 1, PADDING)
    return history.keys + 1 + (row + 1) * length


cdef inline int push(History* history, int row, uint64_t code) except -1:
    if history.length == 0:
        return 0
    cdef uint64_t* ngrams = ngrams_of(history, row)
    history.digest -= fold(ngrams[history.length - 1], row)
    shift(ngrams, history.length, code)
    history.digest += fold(ngrams[history.length - 1], row)
    return 0


cdef inline uint64_t* keys_of(History* history, int row) except NULL:
    """The keys of a row's features, the shortest n-gram first, and then of the bias. They last until the next call."""
    cdef const uint64_t* ngrams = ngrams_of(history, row)
    cdef Py_ssize_t n
    for n in range(history.length):
        history.keys[n] = to_key(ngrams[n])
    history.keys[history.length] = to_key(BIAS)
    return history.keys


cdef inline int assign(History* history, const History* other) except -1:
    """Make a history like another. It must be new, or as long."""
    cdef Py_ssize_t i
    history.length = other.length
    reserve(history, other.rows)
    history.rows, history.digest = other.rows, other.digest
    for i in range(other.length + 1, (other.rows + 1) * other.length + 1):
        history.keys[i] = other.keys[i]
    return 0
