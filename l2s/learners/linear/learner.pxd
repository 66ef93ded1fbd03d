cimport cython
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport l2s_features, l2s_loss
from l2s.features.example cimport Example
from l2s.learners.interface cimport Query, Learner, Scorer
from l2s.learners.linear.gradient cimport Gradient
from l2s.learners.linear.scoring cimport AveragedScoring, Scoring
from l2s.learners.unit cimport Unit
from l2s.learners.linear.weights cimport Weights


@cython.final
cdef class LinearScorer(Scorer):
    cdef AveragedScoring scoring


@cython.final
cdef class LinearLearner(Learner):
    cdef object settings
    cdef l2s_loss loss
    cdef float rate, margin, damping, admission
    cdef bint adds_candidates  # as the parts of one sum
    cdef Weights weights
    cdef Scoring scoring
    cdef Scoring training_scoring  # what steps are based on: `scoring`, or with dropout a ThinnedScoring
    cdef LinearScorer average
    cdef Unit gap  # between the best cost and the next. Costs are measured in it, so their own unit does not matter.
    cdef float* buffer  # [4][room]
    cdef Py_ssize_t room
    cdef float* by_action  # [lanes]: one step's gradient
    cdef Py_ssize_t lanes  # the weights' `lanes` when last looked at
    cdef Gradient pushed  # since `begin`
    cdef double n_features, n_examples  # of this pass's updates, which give the length of a usual step

    # `learn` and `training_scores` again, for callers that have released the GIL and have the learner to themselves.
    cdef int update(self, Query decision, const double* costs) except -1 nogil
    cdef int thinned_scores(self, Query decision, float* scores) except -1 nogil

    cdef void draw_mask(self, double ticks) noexcept nogil
    cdef int make_room(self, Query decision) except -1 nogil
    cdef int fit_buffers(self, Query decision) except -1 nogil
    cdef float measure(self, const double* costs, Py_ssize_t size, float* regrets) noexcept nogil
    cdef void spread(self, Query decision, const float* gradient) noexcept nogil
    cdef int step(self, Query decision, const float* gradient) except -1 nogil
    cdef int step_part(self, Example part, float rate) except -1 nogil
    cdef int step_example(self, Example example, const uint64_t* more, int n_more, const float* slope) except -1 nogil
    cdef int observe(self, Example example) except -1 nogil
    cdef l2s_features admitted(self, l2s_features features) noexcept nogil
