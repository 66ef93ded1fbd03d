cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from l2s.learners.interface cimport Query
from l2s.learners.classifiers cimport Classifier


# A node, cut down to what scoring needs. The objects are kept alive by `Lattice.owners`.
cdef struct Site:
    PyObject* options  # None for `choose`
    PyObject* features  # an Example, a list of them, or the lone action of a forced decision
    int classifier  # its place in `Lattice.classifiers`
    int first  # its edges are `first` to the next site's `first`, by option
    int step
    float weight


@cython.final
cdef class Lattice:
    cdef Site* sites  # [size + 1], by step; the first decision is site 0, and site `size` is the end
    cdef Py_ssize_t size
    cdef uint64_t* contexts  # [size][n_context]
    cdef Py_ssize_t n_context
    cdef int* targets  # by edge: the site that it leads to
    cdef list owners
    cdef list classifiers
    cdef Py_ssize_t widest  # the most options at one site
    cdef object table  # [4][edges]: `source`, `target`, `step` and `action`; None until one is asked for
    cdef tuple values  # `actions`, made with the table

    cdef readonly Py_ssize_t steps  # of the longest path
    cdef readonly bint has_oracle  # the reference had an opinion somewhere
    cdef readonly object is_gold  # by edge: the reference takes it, or has no opinion; None without labels
    cdef readonly object losses  # by edge; None unless they were asked for

    cdef object edge_table(self)
    cdef Classifier load(self, Py_ssize_t site, Query decision)
    cdef const double[::1] checked(self, by_edge)
