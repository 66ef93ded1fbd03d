cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport l2s_layer
from l2s._util.intmap cimport IntMap
from l2s.search.history cimport History


# One step of a lattice.
cdef struct Step:
    PyObject* layer  # which the lattice keeps alive
    int site, state, edge  # the numbers of its first
    int table  # where its edges' history features have their scores. Steps with one layer share the place.


# The states of one step: each of its sites, with every history that can come there.
@cython.final
cdef class States:
    cdef History* histories  # [size], by site
    cdef Py_ssize_t size
    cdef int* first  # [n_sites + 1]: each site's first state
    cdef Py_ssize_t n_sites
    cdef uint64_t digest


@cython.final
cdef class Layer:
    cdef l2s_layer edges  # by state, and then by option
    cdef Py_ssize_t n_edges, n_sites
    cdef int* first_state  # [n_sites + 1]
    cdef uint64_t* contexts  # [states][history + 1]: the keys of each state's history features and of the bias
    cdef States following


@cython.final
cdef class Layers:
    cdef IntMap places  # in `known`, by a hash of all that a layer is made from
    cdef list known
    cdef Py_ssize_t n_edges  # of those
    cdef States start

    cdef Layer get(self, States states, PyObject** calls, const int* targets, Py_ssize_t n_targets, bint* is_new)
