cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport fold, l2s_features
from l2s.features.example cimport Example
from l2s.learners.interface cimport Query
from l2s.learners.linear.score_cache cimport ScoreCache
from l2s.learners.linear.weights cimport Weights


cdef class Scoring:
    cdef Weights weights
    cdef ScoreCache examples  # recent examples' sums, so that a revisit adds only its history's rows
    cdef float* sums  # [examples.lanes]
    cdef l2s_features gathered  # what `gather` returns; it points to these two
    cdef uint64_t* keys  # [room]
    cdef float* values
    cdef Py_ssize_t room

    cdef int fit_buffers(self) except -1 nogil
    cdef int make_room(self, Py_ssize_t room) except -1 nogil
    cdef float lag(self) noexcept nogil
    cdef int add_example(self, Example example, float* sums) except -1 nogil
    cdef int score(self, Query decision, float* scores) except -1 nogil
    cdef int score_candidates(self, Query decision, float* scores) except -1 nogil
    cdef int expect(self, PyObject** features, Py_ssize_t size) except -1
    cdef bint can_batch(self, Example example) noexcept nogil
    cdef int sum_batch(self, PyObject** examples, Py_ssize_t size) except -1
    cdef list contributions(self, Query decision, Py_ssize_t option)
    cdef const float* example_sums(self, Example example) except NULL nogil
    cdef l2s_features* gather(self, Example example, int n_bags, const uint64_t* more, int n_more) except NULL nogil

    cdef inline int fit_to_weights(self) except -1 nogil:
        return self.fit_buffers() if self.examples is None or self.examples.lanes != self.weights.lanes else 0

    cdef inline float* row_of(self, Example example) noexcept nogil:
        return self.examples.row(example.digest >> 32)

    cdef inline uint64_t tag(self, uint64_t digest) noexcept nogil:
        return fold(digest, self.weights.version) | 1


@cython.final
cdef class ThinnedScoring(Scoring):
    cdef uint64_t threshold  # a feature is left out if its draw is below this
    cdef uint64_t seed  # changes only when the weights' version does


@cython.final
cdef class AveragedScoring(Scoring):
    cdef ScoreCache bags
    cdef ScoreCache vectors  # smaller, since they lie all over it

    cdef inline void add_bags(self, Example example, float lag, float* sums) noexcept nogil
    cdef inline int add_vectors(self, Example example, float lag, float* sums) except -1 nogil
