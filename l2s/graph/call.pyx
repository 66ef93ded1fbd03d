"""What the function said in one decision: its features, allowed actions, oracle and costs."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.ref cimport Py_REFCNT
from libc.math cimport NAN, isnan

from l2s._util.csrc cimport fold, to_key
from l2s._util.memory cimport resized
from l2s.features.checksum cimport checksum
from l2s.features.example cimport Example
from l2s.learners.interface cimport EXPECTED, PySequence_Fast_ITEMS, Scorer
from l2s.learners.actions cimport in_order, plain
from l2s.search.search cimport finite

from collections.abc import Mapping

import numpy as np

from l2s.errors import L2SError

cdef object ndarray = np.ndarray


@cython.final
@cython.no_gc
cdef class Call(Query):
    """Its options are numbered from 0, in the order of their actions' indices. It knows nothing of history."""

    def __dealloc__(self):
        PyMem_Free(self.costs)

    cdef int read_features(self, Search search) except -1:
        if self.digest:
            return 0
        self.path = search.path
        if self.merges and type(search.features) is not Example:
            self.checksum = checksum(search.features)
        cdef uint64_t digest = 0
        if self.options is None:
            self.candidates = [self.classifier.scorer.read(features) for features in search.candidates()]
            for candidate in self.candidates:
                digest = fold(digest, (<Example>candidate).digest)
            self.digest = to_key(digest)
            return 0
        self.example = self.classifier.scorer.read(search.features)
        if search.is_first and self.step % EXPECTED == 0:
            look_ahead(self.classifier.scorer, search.examples, self.step, self.example)
        self.digest = self.example.digest
        return 0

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
            self.forbidden = False
            return follow_costs(self)
        if self.given is None and (isinstance(oracle, (list, set, frozenset, range)) or isinstance(oracle, ndarray)):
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
        if reads_oracle:
            self.read_oracle(search)
            self.read_costs(search)
        return 0

    cdef int read_costs(self, Search search) except -1:
        if self.is_priced or search.costs is None:
            return 0
        given = search.costs() if callable(search.costs) else search.costs
        if given is None:
            self.has_costs = False
            return 0
        if type(given) is not dict:
            if self.options is None and not isinstance(given, Mapping) and hasattr(given, "__iter__"):
                given = enumerate(given)
            elif not isinstance(given, Mapping):
                raise L2SError(f"`costs` is {given!r:.60}; it must map each allowed action to its cost")
            given = dict(given)
        cdef Py_ssize_t option
        self.costs = <double*>resized(self.costs, self.size * sizeof(double) + 1)
        for option in range(self.size):
            self.costs[option] = NAN
        for action, cost in (<dict>given).items():
            option = self.option_of(search, action)
            if option != SILENT:
                self.costs[option] = finite(cost, "a cost")
        for option in range(self.size):
            if isnan(self.costs[option]):
                raise L2SError(f"`costs` has no entry for {self.action(option)!r}, which is allowed")
        self.is_priced, self.path = True, search.path
        return 0

    cdef Py_ssize_t option_of(self, Search search, action) except -2:
        """The option that the reference means by `action`, or SILENT if it is not allowed."""
        if self.options is None and type(plain(action)) is not int:
            raise L2SError(f"the reference of `choose` gives candidates' indices, not {plain(action)!r:.60}")
        return self.option(action, search.program.classifiers.factory is not None)

    cdef object action(self, Py_ssize_t option):
        """The user's value for an option."""
        if not 0 <= option < self.size:
            raise IndexError(option)
        if self.options is None:
            return option
        if self.unknown_action is not None:
            return self.unknown_action
        return self.classifier.actions.values[self.options.indices[option]]

    cdef Py_ssize_t option(self, action, bint grow) except -2:
        """The option that takes an action, or -1 if it is not allowed. If `grow`, a new action joins the classifier."""
        if self.options is None:
            action = plain(action)
            return action if type(action) is int and 0 <= action < self.size else -1
        if self.unknown_action is not None:
            return 0 if repr(plain(action)) == repr(self.unknown_action) else -1
        return self.options.position(self.classifier.actions.index(action, grow))

    cdef Py_ssize_t option_like(self, Call other, Py_ssize_t option) noexcept:
        """The option here that does what `option` does at another call, or -1."""
        if self.classifier is other.classifier and self.options is not None:
            return self.options.position(other.options.indices[option])
        return option if option < self.size else -1

    cdef Py_ssize_t footprint(self) except -1:
        """Roughly the bytes of its features, with those of the strings that they were made from."""
        cdef Py_ssize_t total = 0
        cdef Example example
        for example in () if not self.digest else self.candidates if self.options is None else (self.example,):
            total += 150 + 12 * example.room + 80 * example.size * (Py_REFCNT(example.source) <= 2)
        return total


cdef int follow_costs(Call call) except -1:
    """Make the cheapest options the oracle's, if there are costs."""
    cdef Py_ssize_t option, ties = 0
    call.oracle = 0 if call.is_priced and call.size else SILENT
    for option in range(1, call.size * call.is_priced):
        ties += call.costs[option] == call.costs[call.oracle]
        if call.costs[option] < call.costs[call.oracle]:
            call.oracle, ties = option, 0
    if ties:
        call.good = [option for option in range(call.size) if call.costs[option] == call.costs[call.oracle]]
    return 0


cdef int look_ahead(Scorer scorer, examples, Py_ssize_t step, Example current) except -1:
    """If the function is going through a list of examples in order, have the next ones scored together."""
    for each in <tuple>examples if isinstance(examples, tuple) and len(examples) <= EXPECTED else (examples,):
        if type(each) is list and step < len(<list>each) and (<list>each)[step] is current:
            return scorer.expect(PySequence_Fast_ITEMS(each) + step, len(<list>each) - step)
    return 0
