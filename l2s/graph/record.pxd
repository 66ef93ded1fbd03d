cimport cython

from l2s.graph.call cimport Call
from l2s.learners.interface cimport Query
from l2s.search.history cimport History, assign, keys_of, push


@cython.final
@cython.no_gc
cdef class Record:
    cdef Call call
    cdef Py_ssize_t number  # of its node in the function's own graph; -1 for one that is not kept
    cdef History history  # a row for each classifier
    cdef double weight  # how much the decision counts in learning
    cdef float* scores  # [room], valid if `scored`
    cdef Py_ssize_t room
    cdef bint scored

    cdef Record copy(self)
    cdef float* buffer(self) except NULL
    cdef const float* score(self) except NULL
    cdef int learn(self, const double* costs) except -1
    cpdef imitate(self, double cost=*, dict costs=*)

    cdef inline void arrive(self, Call call, Py_ssize_t number) noexcept:
        """Stand for another node, with the same history."""
        self.call, self.number, self.weight, self.scored = call, number, call.importance, False

    cdef inline int take(self, Py_ssize_t option) except -1:
        """Add an option to the history. The record must then `arrive` somewhere."""
        if self.history.length == 0 or self.call.options is None:
            return 0
        return push(&self.history, self.call.classifier.number, self.call.code(option))

    cdef inline int become(self, Record other) except -1:
        self.arrive(other.call, other.number)
        return assign(&self.history, &other.history)

    cdef inline Query query(self):
        """The decision as a learner sees it, until another record of the same call is asked."""
        if self.call.options is not None:
            self.call.context = keys_of(&self.history, self.call.classifier.number)
            self.call.n_context = self.history.length + 1
        self.call.scores, self.call.scored, self.call.weight = self.scores, self.scored, self.weight
        return self.call
