cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from l2s._util.csrc cimport l2s_features, l2s_scale
from l2s._util.intmap cimport Entry, IntMap
from l2s.features.example cimport Example
from l2s.learners.interface cimport Query
from l2s.learners.linear.weights cimport Weights


cdef enum Kind:
    EXAMPLE  # of `predict`
    CANDIDATE  # of `choose`
    HISTORY_KEY  # any key of a context but the last
    BIAS_KEY  # the last


# An example or a context key, and what goes with its row of the gradient.
cdef struct Pool:
    uint64_t key  # the context key, or the example's digest
    Kind kind  # with `key`, it names the pool
    PyObject* example  # an owned reference; NULL for a context key
    Entry* entry  # its place in `places`, while that is being emptied
    float faint  # the row's entries that are no larger are dropped
    float mass  # the sum of each push's largest magnitude, which bounds the row's rounding errors
    float norm  # the squared length of the feature vector that sets its pace
    uint32_t mask  # after `drop_faint`, the segments in which the row is not zero
    bint is_numeric  # its features have values


# One feature of one pool.
cdef struct Term:
    uint64_t key  # the feature's
    float value  # after `measure`, relative to the feature's unit
    int pool  # in `pools`
    int next  # the feature's next term; -1 if there is none


cdef struct Feature:
    uint64_t key  # in the table
    int first  # in `terms`
    int last  # likewise
    bint is_numeric  # some term's pool is
    l2s_scale scale  # if it is numeric: the table's, having seen this update's values too


@cython.final
cdef class Gradient:
    cdef Weights weights  # what it is a gradient of
    cdef IntMap places  # by kind and key, in `pools`
    cdef Pool* pools  # [n_pools], in the order of their first pushes
    cdef float* rows  # [n_pools][lanes]: each pool's gradient by action
    cdef Term* terms  # [n_terms]
    cdef Feature* features  # [n_features], in the order of their first terms
    cdef int* index  # an open-addressing table of places in `features`; -1 where it is free
    cdef float* sums  # [BATCH][lanes]: the gradients of the features that are about to step
    cdef Py_ssize_t lanes  # the weights' `lanes` when last looked at
    cdef Py_ssize_t n_pools, n_terms, n_features  # in use
    cdef Py_ssize_t pool_room, row_room, term_room, feature_room, index_room  # allocated, in items

    # An update calls these in this order: `add` for each decision, and `add_features` for each example that is left.
    cdef void clear(self) noexcept
    cdef int add(self, Query decision, const float* gradient) except -1
    cdef int drop_faint(self) except -1
    cdef int add_features(self, Py_ssize_t pool, l2s_features features) except -1
    cdef int descend(self, float rate, float damping) except -1

    cdef int fit_rows(self) except -1
    cdef float* row(self, Kind kind, uint64_t key, Example example, float faint, float mass, float norm) except NULL
    cdef int add_contexts(self) except -1
    cdef int link(self) except -1
    cdef void measure(self, Feature* feature) noexcept
    cdef void pace_bias(self) noexcept
    cdef uint32_t add_up(self, const Feature* feature, float* total, float* norm) noexcept

    cdef inline bint has_example(self, Py_ssize_t pool) noexcept:
        """Whether a pool is an example's, and something is left of its gradient."""
        return self.pools[pool].mask != 0 and self.pools[pool].example != NULL
