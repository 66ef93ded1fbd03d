# From a decision's scores to its share of a path's score.
from libc.math cimport expf, log

from l2s._util.csrc cimport argmax


cdef inline double log_partition(const float* scores, Py_ssize_t size) noexcept:
    """What to subtract from scores to make them log-probabilities."""
    cdef float top = scores[argmax(scores, size)]
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(size):
        if scores[i] > top - 16:
            total += expf(scores[i] - top)
    return top + log(total)


cdef inline void softmax(const float* scores, Py_ssize_t size, double temperature, float* chances) noexcept:
    cdef float total = 0, top = scores[argmax(scores, size)]
    cdef Py_ssize_t i
    for i in range(size):
        chances[i] = expf((scores[i] - top) / temperature)
        total += chances[i]
    for i in range(size):
        chances[i] /= total
