cimport cython

from l2s.learners.actions cimport Actions
from l2s.learners.interface cimport Learner, Options, Query, Scorer


@cython.final
cdef class Classifier:
    cdef readonly object name  # the `learner=` argument
    cdef readonly Actions actions  # None for a classifier that serves `choose`, and for a regressor
    cdef readonly Scorer scorer  # a Learner, in classifiers that are being trained
    cdef Py_ssize_t number  # its place in `Classifiers.members`
    cdef bint regresses  # a row is one candidate, and has one number

    cdef Learner learner(self)
    cdef list indices(self, actions)
    cdef list rows(self, batch, numbers, actions, contexts, weights)
    cdef Query row(self, features, Options options, context)


@cython.final
cdef class Classifiers:
    cdef list members
    cdef readonly object backbone  # what their scorers share
    cdef dict predictors  # by name
    cdef dict choosers  # by name
    cdef object factory  # makes the (actions, learner) of a new classifier; None if nothing may grow

    cdef Classifier get(self, name, bint chooses)
