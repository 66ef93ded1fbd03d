cimport cython
from libc.stdint cimport uint64_t

from l2s.learners.interface cimport Query
from l2s.learners.classifiers cimport Classifier
from l2s.search.search cimport Search


cdef enum:
    SILENT = -1  # the reference has no opinion
    UNREAD = -2


@cython.final
@cython.no_gc
cdef class Record(Query):
    cdef Classifier classifier
    cdef readonly Py_ssize_t step
    cdef Py_ssize_t number  # its place in the graph; -1 for a node that is not kept
    cdef uint64_t key  # of the promised state; 0 if nothing is promised
    cdef uint64_t successor_prefix  # `Search.successor_prefix`, under `markov`
    cdef uint64_t path  # `Search.path` of the run that last wrote to this record
    cdef object unknown_action  # as in Search

    # Places in `Graph.edges`, or -1. Most nodes are only ever left one way, and need no array.
    cdef Py_ssize_t first_option
    cdef Py_ssize_t first_edge
    cdef int* edges  # [size], or NULL

    # Each of these is read from a call only when a guide needs it.
    cdef Py_ssize_t room  # bytes allocated at `context`, which `scores` shares
    cdef uint64_t checksum  # of the features as they were passed, where runs may merge; 0 if they have none
    cdef int n_merges  # runs that came by another path, if there is no checksum
    cdef Py_ssize_t oracle  # the first option that the reference likes, SILENT or UNREAD
    cdef object given  # the oracle as it was passed, if that is one immutable action
    cdef list good  # all the options that the reference likes, if there are several; else None
    cdef bint forbidden  # the oracle named actions, but no allowed one
    cdef readonly list costs  # the task's `costs` by option; None if it gave none, or they are unread

    cdef int read_features(self, Search search) except -1
    cdef int read_oracle(self, Search search) except -1
    cdef int read_for_search(self, Search search, bint reads_oracle) except -1
    cdef int read_costs(self, Search search) except -1
    cdef Py_ssize_t option_of(self, Search search, action) except -2
    cdef const float* score(self) except NULL
    cdef Py_ssize_t option_like(self, Record other, Py_ssize_t option) noexcept
    cpdef bint likes(self, Py_ssize_t option) except -1
    cpdef object action(self, Py_ssize_t option)
    cpdef Py_ssize_t option(self, action, bint grow=*) except -2
    cpdef learn(self, list costs)
    cpdef imitate(self)

    cdef inline void reset(self, Search search) noexcept:
        """Become the record of the call being served, with nothing read yet."""
        self.classifier, self.options, self.unknown_action = search.classifier, search.options, search.unknown_action
        self.size, self.step, self.path = search.size, search.step, search.path
        self.weight = search.weight * search.program.usual_weight.inverse
        self.number, self.key, self.first_option = -1, 0, -1
        self.digest, self.scored, self.oracle, self.costs = 0, False, UNREAD, None

    cdef inline Py_ssize_t edge(self, Py_ssize_t option) noexcept:
        """The place in `Graph.edges` of an option's edge, or -1 if it is not recorded."""
        if option == self.first_option:
            return self.first_edge
        return self.edges[option] if self.edges else -1
