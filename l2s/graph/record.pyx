"""A node of the search graph: the record of one decision."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY

from l2s._util.csrc cimport argmax, fold, prefetch, to_key
from l2s.features.checksum cimport checksum
from l2s.features.example cimport Example
from l2s.features.hashing cimport BIAS
from l2s.learners.interface cimport Learner, Scorer
from l2s._util.memory cimport resized
from l2s.learners.actions cimport in_order, new_options, plain
from l2s.learners.classifiers cimport Classifiers
from l2s.search.search cimport finite

from collections.abc import Mapping

import numpy as np

from l2s.errors import L2SError

cdef object ndarray = np.ndarray


@cython.final
@cython.no_gc
cdef class Record(Query):
    """One decision of one item. Its options are numbered from 0, in the order of their actions' indices."""

    def __dealloc__(self):
        PyMem_Free(self.context)
        PyMem_Free(self.edges)

    @property
    def merges(self):
        """Whether the task promised a state here."""
        return self.key != 0

    @property
    def has_oracle(self):
        """Whether the reference has an opinion here."""
        return self.oracle >= 0

    cpdef bint likes(self, Py_ssize_t option) except -1:
        """Whether the reference would take this option."""
        return option == self.oracle or (self.good is not None and option in self.good)

    cpdef object action(self, Py_ssize_t option):
        """The user's value for an option."""
        if not 0 <= option < self.size:
            raise IndexError(option)
        if self.options is None:
            return option
        if self.unknown_action is not None:
            return self.unknown_action
        return self.classifier.actions.values[self.options.indices[option]]

    cpdef Py_ssize_t option(self, action, bint grow=False) except -2:
        """The option that takes an action, or -1 if it is not allowed. If `grow`, a new action joins the classifier."""
        if self.options is None:
            action = plain(action)
            return action if type(action) is int and 0 <= action < self.size else -1
        if self.unknown_action is not None:
            return 0 if repr(plain(action)) == repr(self.unknown_action) else -1
        return self.options.position(self.classifier.actions.index(action, grow))

    @property
    def good_options(self):
        """Those that the reference would take; None if the oracle was not read."""
        return None if self.oracle == UNREAD else [] if self.oracle == SILENT else list(self.good or [self.oracle])

    cdef Py_ssize_t option_like(self, Record other, Py_ssize_t option) noexcept:
        """The option here that does what `option` does at another node, or -1."""
        if self.classifier is other.classifier and self.options is not None:
            return self.options.position(other.options.indices[option])
        return option if option < self.size else -1

    def option_scores(self, bint anew=False):
        """Each option's score, as it was last computed unless `anew`. A lone option scores 0."""
        self.scored &= not anew
        return [score for score in self.score()[:self.size]] if self.size > 1 else [0.0]

    @property
    def learner(self):
        """The `learner=` name."""
        return self.classifier.name

    @property
    def features(self):
        """The Example or, for `choose`, the list of them; None if they were not read."""
        return None if not self.digest else self.candidates if self.options is None else self.example

    @property
    def fingerprint(self):
        """A hash of the features; 0 if they were not read."""
        return self.digest

    @property
    def context_keys(self):
        """The keys of the history features, the shortest n-gram first, and then of the bias."""
        return [key for key in self.context[:self.n_context]] if self.digest and self.options is not None else []

    @property
    def importance(self):
        """How much the decision counts in learning: at first, its `weight=` over the usual one."""
        return self.weight

    @importance.setter
    def importance(self, double weight):
        self.weight = weight

    def contributions(self, Py_ssize_t option):
        """What each feature adds to an option's score, as (key, amount)."""
        return self.classifier.scorer.contributions(self, option) if self.digest and 0 <= option < self.size else []

    def nudge(self, Py_ssize_t option, float amount):
        """Add up to `amount` to an option's score, as far as that can be done with little effect on other decisions."""
        if self.digest and 0 <= option < self.size:
            self.classifier.scorer.nudge(self, option, amount)

    def lead(self):
        """By how much the best-scoring option leads the next; 0 if the reference would not take it."""
        cdef const float* scores = self.score()
        cdef Py_ssize_t option, best = argmax(scores, self.size)
        cdef double second = -INFINITY
        if self.oracle >= 0 and not self.likes(best):
            return 0.0
        for option in range(self.size):
            if option != best and not (self.good is not None and option in self.good):
                second = max(second, scores[option])
        return scores[best] - second

    def leaders(self, Py_ssize_t count):
        """The `count` best-scoring options, best first, and then as many of those that the reference likes."""
        cdef const float* scores = self.score()
        cdef Py_ssize_t option, place
        cdef list best = []
        cdef float bar = -INFINITY
        for option in range(self.size if count > 0 else 0):
            if scores[option] > bar:
                place = len(best)
                while place and scores[<Py_ssize_t>best[place - 1]] < scores[option]:
                    place -= 1
                best.insert(place, option)
                if len(best) >= count:
                    del best[count:]
                    bar = scores[<Py_ssize_t>best[count - 1]]
        return best + ([] if self.oracle < 0 else (self.good or [self.oracle])[:count])

    cpdef learn(self, list costs):
        """Update the learner on each option's cost."""
        if len(costs) != self.size or not self.digest:
            raise ValueError("learning needs a node whose features were read, and one cost per option")
        cdef double* given = <double*>resized(NULL, self.size * sizeof(double))
        cdef Py_ssize_t option
        try:
            for option in range(self.size):
                given[option] = costs[option]
            (<Learner?>self.classifier.scorer).learn(self, given)
        finally:
            PyMem_Free(given)

    def update(self, dict costs not None, Classifiers classifiers not None):
        """Update this decision's classifier, of those given, on the costs of some options. The rest play no part."""
        if len(costs) < 2:
            return
        cdef list options = sorted(costs)
        if not (self.digest and 0 <= options[0] and max(options) < self.size):
            raise ValueError("learning needs a node whose features were read, and costs by option")
        cdef double[::1] given = np.array([finite(costs[option], "a cost") for option in options])
        cdef Query query = Query.__new__(Query)
        query.size, query.digest, query.weight = len(options), self.digest, self.weight
        if self.options is None:
            query.candidates = [self.candidates[option] for option in options]
        else:
            query.options = new_options([self.options.indices[option] for option in options])
            query.example, query.context, query.n_context = self.example, self.context, self.n_context
        (<Learner?>classifiers.get(self.classifier.name, self.options is None).scorer).learn(query, &given[0])

    cpdef imitate(self):
        """Update the learner to agree with the reference, if that has an opinion."""
        if self.oracle < 0 or not self.digest:
            return
        cdef double* costs = <double*>resized(NULL, self.size * sizeof(double))
        cdef Py_ssize_t option
        try:
            for option in range(self.size):
                costs[option] = option != self.oracle
            for option in self.good or ():
                costs[option] = 0
            (<Learner?>self.classifier.scorer).learn(self, costs)
        finally:
            PyMem_Free(costs)

    cdef int read_features(self, Search search) except -1:
        if self.digest:
            return 0
        cdef Py_ssize_t n, history = search.program.history
        cdef Py_ssize_t room = (history + 1) * sizeof(uint64_t) + self.size * sizeof(float)
        if room > self.room:
            self.context, self.room = <uint64_t*>resized(self.context, room), room
        self.scores, self.path = <float*>(self.context + history + 1), search.path
        if self.key and type(search.features) is not Example:
            self.checksum = checksum(search.features)
        cdef uint64_t digest = 0
        if self.options is None:
            self.candidates = [self.classifier.scorer.read(features) for features in search.candidates()]
            for candidate in self.candidates:
                digest = fold(digest, (<Example>candidate).digest)
            self.digest = to_key(digest)
            return 0
        self.example = self.classifier.scorer.read(search.features)
        if type(search.examples) is list:
            look_ahead(self.classifier.scorer, <list>search.examples, self.step, self.example)
        cdef const uint64_t* ngrams = search.ngrams_of(self.classifier.number + 1)
        for n in range(history):
            self.context[n] = to_key(ngrams[n])
        self.context[history] = to_key(BIAS)
        self.n_context, self.digest = history + 1, self.example.digest
        return 0

    cdef const float* score(self) except NULL:
        if not self.digest:
            raise ValueError("the node's features were not read")
        if not self.scored:
            self.classifier.scorer.score(self, self.scores)
            self.scored = True
        return self.scores

    cdef int read_oracle(self, Search search) except -1:
        if self.oracle != UNREAD:
            return 0
        cdef list good
        oracle = search.oracle
        self.given, self.good, self.path = None, None, search.path
        if type(oracle) is str or type(oracle) is int:
            self.given = oracle
        elif callable(oracle):
            oracle = oracle()
        if oracle is None:
            self.read_costs(search)
            good, self.forbidden = cheapest(self.costs) if self.costs else [], False
        elif self.given is None and (isinstance(oracle, (list, set, frozenset, range)) or isinstance(oracle, ndarray)):
            actions = in_order(oracle)
            good = sorted({self.option_of(search, action) for action in actions} - {SILENT})
            self.forbidden = len(actions) > 0 and not good
        else:
            self.oracle = self.option_of(search, oracle)
            self.forbidden = self.oracle == SILENT
            return 0
        self.oracle = good[0] if good else SILENT
        self.good = good if len(good) > 1 else None
        return 0

    cdef int read_for_search(self, Search search, bint reads_oracle) except -1:
        """Read all that a search will want of this node once the run has moved on."""
        if self.size == 0:
            raise L2SError("no action is known for this learner")
        if self.size > 1:
            self.read_features(search)
        return self.read_oracle(search) if reads_oracle else 0

    cdef int read_costs(self, Search search) except -1:
        if self.costs is not None or search.costs is None:
            return 0
        given = search.costs() if callable(search.costs) else search.costs
        if given is None:
            return 0
        if type(given) is not dict:
            if self.options is None and not isinstance(given, Mapping) and hasattr(given, "__iter__"):
                given = enumerate(given)
            elif not isinstance(given, Mapping):
                raise L2SError(f"`costs` is {given!r:.60}; it must map each allowed action to its cost")
            given = dict(given)
        cdef list costs = [None] * self.size
        cdef Py_ssize_t option
        cdef double number
        for action, cost in (<dict>given).items():
            option = self.option_of(search, action)
            if option != SILENT:
                number = finite(cost, "a cost")
                costs[option] = cost if type(cost) is float else number
        for option in range(self.size):
            if costs[option] is None:
                raise L2SError(f"`costs` has no entry for {self.action(option)!r}, which is allowed")
        self.costs, self.path = costs, search.path
        return 0

    cdef Py_ssize_t option_of(self, Search search, action) except -2:
        """The option that the reference means by `action`, or SILENT if it is not allowed."""
        if self.options is None and type(plain(action)) is not int:
            raise L2SError(f"the reference of `choose` gives candidates' indices, not {plain(action)!r:.60}")
        return self.option(action, search.program.classifiers.factory is not None)


cdef list cheapest(list costs):
    cdef Py_ssize_t option
    cdef double cost, least = costs[0]
    for cost in costs:
        least = min(least, cost)
    return [option for option in range(len(costs)) if <double>costs[option] == least]


cdef inline void look_ahead(Scorer scorer, list examples, Py_ssize_t step, Example current) noexcept:
    """If the function is going through its examples in order, start to load the next ones."""
    if step + 2 >= len(examples) or examples[step] is not current:
        return
    if type(examples[step + 1]) is Example and type(examples[step + 2]) is Example:
        scorer.expect(<Example>examples[step + 1], <Example>examples[step + 2])
    if step + 3 < len(examples):
        prefetch(<void*>examples[step + 3])
        prefetch(<char*><void*>examples[step + 3] + 64)
