cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from l2s.features.example cimport Example


@cython.final
@cython.no_gc
cdef class Options:
    cdef Py_ssize_t size
    cdef int* indices  # [size], ascending: each option's action
    cdef uint64_t digest  # equal for equal constraints

    cdef Py_ssize_t position(self, Py_ssize_t index) noexcept


@cython.no_gc
cdef class Query:
    cdef readonly Py_ssize_t size  # how many options there are
    cdef uint64_t digest  # of the features; 0 while they are unread
    cdef Options options  # `predict`: the allowed actions; `choose`: None
    cdef Example example  # `predict`: its features; see `Scorer.adds_history`
    cdef list candidates  # `choose`: [size] Examples
    cdef uint64_t* context  # [n_context] `predict`: the keys of the history features, then the bias
    cdef Py_ssize_t n_context
    cdef float* scores  # [size], valid if `scored`
    cdef bint scored
    cdef double weight  # finite, and not negative


cdef enum:
    EXPECTED = 32  # the most features that `Scorer.expect` takes at once


cdef Options every_option(int size)


cdef extern from "Python.h":
    PyObject* PyList_GET_ITEM(PyObject* items, Py_ssize_t index) nogil
    PyObject** PySequence_Fast_ITEMS(object items)


cdef inline PyObject* candidate(Query decision, Py_ssize_t option) noexcept nogil:
    return PyList_GET_ITEM(<PyObject*>decision.candidates, option)


cdef class Scorer:
    # A score is the example's part plus the context's. A query may then have only one: no example, or no context.
    cdef bint adds_history

    cdef Example read(self, features)
    cdef bint agrees(self, Query one, Query other) except -1
    cdef int score(self, Query decision, float* scores) except -1
    cdef int expect(self, PyObject** features, Py_ssize_t size) except -1
    cdef list contributions(self, Query decision, Py_ssize_t option)
    cdef int nudge(self, Query decision, Py_ssize_t option, float amount) except -1


cdef class Learner(Scorer):
    cdef readonly Py_ssize_t lessons  # decisions so far whose options differed in cost

    cdef int learn(self, Query decision, const double* costs) except -1

    # For a loss over whole paths: `training_scores` scores, then `begin`, a `push` for each decision, and `commit`.
    cdef int training_scores(self, Query decision, float* scores) except -1
    cdef int begin(self) except -1
    cdef int push(self, Query decision, const float* gradient) except -1
    cdef int commit(self) except -1
    cdef double per_cost(self, double gap) noexcept
