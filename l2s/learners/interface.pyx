"""What the driver and a learner know of each other: decisions, scores and costs."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject

from l2s.features.example cimport as_example
from l2s._util.memory cimport resized


@cython.final
@cython.no_gc
cdef class Options:
    """The actions that one decision allows. Immutable once made."""

    def __dealloc__(self):
        PyMem_Free(self.indices)

    cdef Py_ssize_t position(self, Py_ssize_t index) noexcept:
        """Which option an action is, or -1."""
        if 0 <= index < self.size and self.indices[index] == index:
            return index
        cdef Py_ssize_t middle, low = 0, high = self.size
        while low < high:
            middle = (low + high) // 2
            if self.indices[middle] < index:
                low = middle + 1
            else:
                high = middle
        return low if low < self.size and self.indices[low] == index else -1


cdef Options every_option(int size):
    cdef Options options = Options.__new__(Options)
    cdef int index
    options.indices, options.size = <int*>resized(NULL, (size + 1) * sizeof(int)), size
    for index in range(size):
        options.indices[index] = index
    return options


@cython.no_gc
cdef class Query:
    """One choice among options, as a learner sees it."""


cdef class Scorer:
    """Scores decisions: the higher an option's score, the better."""

    def state(self, resumable):
        """Numbers and arrays that restore a learner with these scores; with its optimiser if `resumable`."""
        raise NotImplementedError

    cdef Example read(self, features):
        """What this scorer keeps of the features that a task passed."""
        return as_example(features)

    cdef bint agrees(self, Query one, Query other) except -1:
        """Whether two decisions have the same features."""
        return one.digest == other.digest

    cdef int score(self, Query decision, float* scores) except -1:
        raise NotImplementedError

    cdef int expect(self, PyObject** features, Py_ssize_t size) except -1:
        """A hint that these will soon be scored. Scoring waits mostly on memory, and a batch waits only once."""
        return 0

    cdef list contributions(self, Query decision, Py_ssize_t option):
        """What each feature adds to an option's score, as (key, amount), if the score is such a sum."""
        return []

    cdef int nudge(self, Query decision, Py_ssize_t option, float amount) except -1:
        """Add up to `amount` to an option's score, as far as that can be done with little effect on other decisions."""
        return 0


cdef class Learner(Scorer):
    """A scorer that learns online. It scores with its current weights."""

    cdef int learn(self, Query decision, const double* costs) except -1:
        """Learn from each option's cost."""
        raise NotImplementedError

    cdef int training_scores(self, Query decision, float* scores) except -1:
        """Score for the sake of an update, with any noise that training adds."""
        return self.score(decision, scores)

    cdef int begin(self) except -1:
        """Start an update."""
        raise NotImplementedError

    cdef int push(self, Query decision, const float* gradient) except -1:
        """Add the gradient of one decision's scores. Decisions of one step should come together."""
        raise NotImplementedError

    cdef int commit(self) except -1:
        """Finish the update."""
        raise NotImplementedError

    cdef double per_cost(self, double gap) noexcept:
        """What to multiply costs by, so that a usual mistake costs 1. It counts `gap`, if positive, as one more."""
        return 1

    def averaged(self):
        """The `Scorer` to predict with. It follows this learner as it learns."""
        raise NotImplementedError

    def snapshot(self):
        """A `Scorer` like `averaged()` that stays as it is now."""
        raise NotImplementedError

    def go_online(self):
        """Get ready for lessons that come once, which the average of a whole `fit` would drown."""

    def end_pass(self):
        """Called after each pass over the data."""

    def changes(self, base):
        """What this learner, once a copy of `base`, has learned since."""
        raise NotImplementedError

    def absorb(self, changes):
        """Add `changes`, or a mix of several."""
        raise NotImplementedError

    def copy(self):
        """An independent learner in the same state."""
        raise NotImplementedError
