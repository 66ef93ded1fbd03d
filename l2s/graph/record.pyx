"""A node of the search graph: a call of the function's, and the history with which a path came to it."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, exp, log

from l2s._util.csrc cimport argmax
from l2s.graph.call cimport SILENT, UNREAD
from l2s.learners.interface cimport Learner
from l2s._util.memory cimport resized
from l2s.learners.actions cimport new_options
from l2s.learners.classifiers cimport Classifiers
from l2s.search.search cimport finite

import numpy as np


@cython.final
@cython.no_gc
cdef class Record:
    """One decision of one path. Its options are numbered from 0, in the order of their actions' indices."""

    def __dealloc__(self):
        PyMem_Free(self.history.keys)
        PyMem_Free(self.scores)

    def __init__(self):
        raise TypeError("records come from a graph")

    @property
    def size(self):
        """How many options there are."""
        return self.call.size

    @property
    def step(self):
        return self.call.step

    @property
    def state(self):
        """Equal for records of one graph that have the same future and the same scores."""
        return self.number, self.history.digest

    @property
    def merges(self):
        """Whether the task promised a state here."""
        return self.call.merges

    @property
    def costs(self):
        """The task's `costs` by option; None if it gave none, or they are unread."""
        return self.call.listed_costs()

    @property
    def has_oracle(self):
        """Whether the reference has an opinion here."""
        return self.call.oracle >= 0

    @property
    def good_options(self):
        """Those that the reference would take; None if the oracle was not read."""
        cdef Call call = self.call
        return None if call.oracle == UNREAD else [] if call.oracle == SILENT else list(call.good or [call.oracle])

    @property
    def learner(self):
        """The `learner=` name."""
        return self.call.classifier.name

    @property
    def features(self):
        """The Example or, for `choose`, the list of them; None if they were not read."""
        cdef Call call = self.call
        return None if not call.digest else call.candidates if call.options is None else call.example

    @property
    def fingerprint(self):
        """A hash of the features; 0 if they were not read."""
        return self.call.digest

    @property
    def context_keys(self):
        """The keys of the history features, the shortest n-gram first, and then of the bias."""
        cdef Query query = self.query()
        return [key for key in query.context[:query.n_context]] if query.digest and query.options is not None else []

    @property
    def importance(self):
        """How much the decision counts in learning: at first, its `weight=` over the usual one."""
        return self.weight

    @importance.setter
    def importance(self, double weight):
        self.weight = weight

    def likes(self, Py_ssize_t option):
        """Whether the reference would take this option."""
        return self.call.likes(option)

    def action(self, Py_ssize_t option):
        """The user's value for an option."""
        return self.call.action(option)

    def option(self, action):
        """The option that takes an action, or -1 if it is not allowed."""
        return self.call.option(action, False)

    def label(self, Py_ssize_t option):
        """What an option has in common with those of other decisions: its action or, for `choose`, None."""
        return None if self.call.options is None else self.call.action(option)

    def option_scores(self, bint anew=False):
        """Each option's score, as it was last computed unless `anew`. A lone option scores 0."""
        self.scored &= not anew
        return [score for score in self.score()[:self.call.size]] if self.call.size > 1 else [0.0]

    def contributions(self, Py_ssize_t option):
        """What each feature adds to an option's score, as (key, amount)."""
        if not (self.call.digest and 0 <= option < self.call.size):
            return []
        return self.call.classifier.scorer.contributions(self.query(), option)

    def nudge(self, Py_ssize_t option, float amount):
        """Add up to `amount` to an option's score, as far as that can be done with little effect on other decisions."""
        if self.call.digest and 0 <= option < self.call.size:
            self.call.classifier.scorer.nudge(self.query(), option, amount)

    def lead(self):
        """By how much the best-scoring option leads the next; 0 if the reference would not take it."""
        cdef Call call = self.call
        cdef const float* scores = self.score()
        cdef Py_ssize_t option, best = argmax(scores, call.size)
        cdef double second = -INFINITY
        if call.oracle >= 0 and not call.likes(best):
            return 0.0
        for option in range(call.size):
            if option != best and not (call.good is not None and option in call.good):
                second = max(second, scores[option])
        return scores[best] - second

    def log_odds(self, Py_ssize_t option, double sharpness):
        """Of an option against all others, under a softmax of the scores times `sharpness`."""
        if self.call.size < 2 or not 0 <= option < self.call.size:
            return INFINITY
        cdef const float* scores = self.score()
        cdef Py_ssize_t other
        cdef double total = 0, top = -INFINITY
        for other in range(self.call.size):
            top = top if other == option else max(top, scores[other])
        for other in range(self.call.size):
            total += 0 if other == option else exp(sharpness * (scores[other] - top))
        return sharpness * (scores[option] - top) - log(total)

    def leaders(self, Py_ssize_t count):
        """The `count` best-scoring options, best first, and then as many of those that the reference likes."""
        cdef const float* scores = self.score()
        cdef Py_ssize_t option, place
        cdef list best = []
        cdef float bar = -INFINITY
        for option in range(self.call.size if count > 0 else 0):
            if scores[option] > bar:
                place = len(best)
                while place and scores[<Py_ssize_t>best[place - 1]] < scores[option]:
                    place -= 1
                best.insert(place, option)
                if len(best) >= count:
                    del best[count:]
                    bar = scores[<Py_ssize_t>best[count - 1]]
        return best + (self.good_options or [])[:count]

    def update(self, dict costs not None, Classifiers classifiers not None):
        """Update this decision's classifier, of those given, on the costs of some options. The rest play no part."""
        if len(costs) < 2:
            return
        cdef list options = sorted(costs)
        if not (self.call.digest and 0 <= options[0] and max(options) < self.call.size):
            raise ValueError("learning needs a node whose features were read, and costs by option")
        cdef double[::1] given = np.array([finite(costs[option], "a cost") for option in options])
        cdef Query part = Query.__new__(Query), whole = self.query()
        part.size, part.digest, part.weight = len(options), whole.digest, whole.weight
        if whole.options is None:
            part.candidates = [whole.candidates[option] for option in options]
        else:
            part.options = new_options([whole.options.indices[option] for option in options])
            part.example, part.context, part.n_context = whole.example, whole.context, whole.n_context
        (<Learner?>classifiers.get(self.learner, whole.options is None).scorer).learn(part, &given[0])

    cpdef imitate(self, double cost=1, dict costs=None):
        """Update the learner to agree with the reference. A mistake has this `cost`, unless `costs` has the option."""
        cdef Call call = self.call
        if (call.oracle < 0 and costs is None) or not call.digest:
            return
        cdef double* by_option = <double*>resized(NULL, call.size * sizeof(double))
        cdef Py_ssize_t option
        try:
            for option in range(call.size):
                by_option[option] = 0 if option == call.oracle else cost
            for option in call.good or ():
                by_option[option] = 0
            for option in costs or ():
                if not 0 <= option < call.size:
                    raise IndexError(option)
                by_option[option] = costs[option]
            self.learn(by_option)
        finally:
            PyMem_Free(by_option)

    cdef int learn(self, const double* costs) except -1:
        return (<Learner?>self.call.classifier.scorer).learn(self.query(), costs)

    cdef Record copy(self):
        cdef Record copy = Record.__new__(Record)
        copy.become(self)
        return copy

    cdef float* buffer(self) except NULL:
        """`scores`, with room for the call's options, to be overwritten."""
        if self.call.size > self.room:
            self.scores, self.room = <float*>resized(self.scores, self.call.size * sizeof(float)), self.call.size
        self.scored = False
        return self.scores

    cdef const float* score(self) except NULL:
        if not self.scored:
            if not self.call.digest:
                raise ValueError("the node's features were not read")
            self.buffer()
            self.call.classifier.scorer.score(self.query(), self.scores)
            self.scored = True
        return self.scores
