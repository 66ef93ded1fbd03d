cimport cython

from l2s.learners.interface cimport Scorer
from l2s.search.actions cimport Actions


@cython.final
cdef class Head:
    cdef readonly object name  # the `learner=` argument
    cdef readonly Actions actions  # None for a head that serves `choose`
    cdef readonly Scorer scorer  # a Learner, in heads that are being trained
    cdef Py_ssize_t number  # its place in `Heads.heads`


@cython.final
cdef class Heads:
    cdef list heads
    cdef readonly object backbone  # what their scorers share
    cdef dict predictors  # by name
    cdef dict choosers  # by name
    cdef object factory  # makes the (actions, learner) of a new head; None if nothing may grow

    cdef Head get(self, name, bint chooses)
