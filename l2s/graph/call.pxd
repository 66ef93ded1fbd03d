cimport cython
from libc.stdint cimport uint64_t

from l2s.learners.actions cimport code_of
from l2s.learners.interface cimport Query
from l2s.learners.classifiers cimport Classifier
from l2s.search.search cimport Search


cdef enum:
    SILENT = -1  # the reference has no opinion
    UNREAD = -2


# Of `Query`, the context, the scores and the weight are those of whichever `Record` last made a query of it.
@cython.final
@cython.no_gc
cdef class Call(Query):
    cdef Classifier classifier
    cdef Py_ssize_t step
    cdef double importance  # its `weight=` over the usual one
    cdef uint64_t path  # `Search.path` of the run that last wrote to this record
    cdef object unknown_action  # as in Search
    cdef bint is_greedy  # likewise

    # Each of these is read only when a guide needs it.
    cdef uint64_t checksum  # of the features as they were passed, where runs may merge; 0 if they have none
    cdef int n_merges  # runs that came by another path, if there is no checksum
    cdef bint merges  # the task promised a state here
    cdef bint has_costs  # it has `costs`, which may be unread
    cdef bint forbidden  # the oracle named actions, but no allowed one
    cdef int oracle  # the first option that the reference likes, SILENT or UNREAD
    cdef object given  # the oracle as it was passed, if that is one immutable action
    cdef list good  # all the options that the reference likes, if there are several; else None
    cdef bint is_priced  # they are read
    cdef double* costs  # [size], if they are

    cdef int read_features(self, Search search) except -1
    cdef int read_oracle(self, Search search) except -1
    cdef int read_costs(self, Search search) except -1
    cdef int read_for_search(self, Search search, bint reads_oracle) except -1
    cdef Py_ssize_t option_of(self, Search search, action) except -2
    cdef Py_ssize_t option(self, action, bint grow) except -2
    cdef object action(self, Py_ssize_t option)
    cdef Py_ssize_t option_like(self, Call other, Py_ssize_t option) noexcept
    cdef Py_ssize_t footprint(self) except -1

    cdef inline void reset(self, Search search) noexcept:
        """Become the record of the call being served, with nothing read yet."""
        self.classifier, self.options, self.unknown_action = search.classifier, search.options, search.unknown_action
        self.size, self.step, self.path = search.size, search.step, search.path
        self.importance = search.weight * search.program.usual_weight.inverse
        self.digest, self.oracle, self.is_priced = 0, UNREAD, False
        self.has_costs, self.is_greedy = search.costs is not None, search.is_greedy

    cdef inline bint is_read(self, bint with_oracle) noexcept:
        """Whether `read_for_search` has nothing left to do."""
        if self.size != 1 and not self.digest:
            return False
        return not with_oracle or (self.oracle != UNREAD and (self.is_priced or not self.has_costs))

    cdef inline list listed_costs(self):
        return [cost for cost in self.costs[:self.size]] if self.is_priced else None

    cdef inline bint branches(self) noexcept:
        """Whether a beam tries more options than one."""
        return self.size > 1 and not self.is_greedy

    cdef inline void forget_features(self) noexcept:
        self.digest, self.example, self.candidates = 0, None, None

    cdef inline bint likes(self, Py_ssize_t option) except -1:
        """Whether the reference would take this option."""
        return option == self.oracle or (self.good is not None and option in self.good)

    cdef inline uint64_t code(self, Py_ssize_t option) except? 0:
        """A hash of an option's action."""
        if self.options is None:
            return option
        if self.unknown_action is not None:
            return code_of(self.unknown_action)
        return self.classifier.actions.codes[self.options.indices[option]]
