# From a decision's scores to its options' chances.
from libc.math cimport expf

from l2s._util.csrc cimport argmax


cdef inline void softmax(const float* scores, Py_ssize_t size, double temperature, float* chances) noexcept:
    cdef float total = 0, top = scores[argmax(scores, size)]
    cdef Py_ssize_t i
    for i in range(size):
        chances[i] = expf((scores[i] - top) / temperature)
        total += chances[i]
    for i in range(size):
        chances[i] /= total
