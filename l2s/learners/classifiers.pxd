cimport cython

from l2s.learners.interface cimport Scorer
from l2s.learners.actions cimport Actions


@cython.final
cdef class Classifier:
    cdef readonly object name  # the `learner=` argument
    cdef readonly Actions actions  # None for a classifier that serves `choose`
    cdef readonly Scorer scorer  # a Learner, in classifiers that are being trained
    cdef Py_ssize_t number  # its place in `Classifiers.members`


@cython.final
cdef class Classifiers:
    cdef list members
    cdef readonly object backbone  # what their scorers share
    cdef dict predictors  # by name
    cdef dict choosers  # by name
    cdef object factory  # makes the (actions, learner) of a new classifier; None if nothing may grow

    cdef Classifier get(self, name, bint chooses)
