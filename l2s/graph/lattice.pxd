cimport cython
from cpython.object cimport PyObject

from l2s.graph.layers cimport Step
from l2s.learners.interface cimport Query
from l2s.learners.classifiers cimport Classifier


# A node of the function's own graph, cut down to what scoring needs. The objects are kept alive by `Lattice.owners`.
cdef struct Site:
    PyObject* options  # None for `choose`
    PyObject* features  # an Example, a list of them, or the lone action of a forced decision
    int classifier  # its place in `Lattice.classifiers`
    int first  # the place of its first option in `Lattice.regrets`
    int size
    float weight


@cython.final
cdef class Lattice:
    cdef Step* stages  # [steps + 1]; the last has only the counts
    cdef Site* sites
    cdef float* regrets  # by site and option, as `Teacher.regrets` has them; NULL without labels
    cdef double* own_losses  # likewise; NULL unless they were asked for
    cdef list owners
    cdef list classifiers
    cdef Py_ssize_t n_context  # keys, for a state
    cdef Py_ssize_t table_size
    cdef Py_ssize_t widest  # the most options at one site
    cdef Py_ssize_t largest  # the most edges at one step
    cdef Py_ssize_t n_options  # of all sites
    cdef double least_regret  # of those that are known and not 0; 0 if there are none
    cdef Py_ssize_t size  # in bytes, roughly
    cdef object table  # [4][edges]: `source`, `target`, `step` and `action`; None until one is asked for
    cdef tuple values  # `actions`, made with the table

    cdef readonly Py_ssize_t steps  # of the longest path
    cdef readonly bint has_oracle  # the reference had an opinion somewhere
    cdef readonly bint has_mistakes  # some edge is not gold

    cdef tuple sums(self, scores, mask)
    cdef tuple maxima(self, scores, mask)
    cdef int normalise(self, double* scores) except -1
    cdef object by_edge(self, const float* regrets, const double* losses, double per_cost)
    cdef object edge_table(self)
    cdef int look_ahead(self, Py_ssize_t step) except -1
    cdef Classifier load(self, Py_ssize_t site, Query decision)
    cdef list actions_at(self, Py_ssize_t site)
    cdef object checked(self, by_edge)
    cdef object checked_mask(self, mask)
