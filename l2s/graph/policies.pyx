"""Policies. Each is a function of the node alone, so runs that merge go on alike."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport argmax, uniform
from l2s._util.memory cimport resized
from l2s.learners.classifiers cimport Classifier, Classifiers
from l2s.graph.call cimport SILENT, UNREAD, Call
from l2s.graph.scores cimport softmax

from itertools import accumulate

from l2s.errors import L2SError, TaskError
from l2s.search.search import Abort


class NoActions(TaskError):
    """A decision was due before any action was known."""

    def __init__(self, message="no action is known: nothing has named one in `oracle`, `allowed` or `actions`"):
        super().__init__(message)


cdef inline bint has_features(Search search, Call call) except -1:
    if not call.digest and search is not None:
        call.read_features(search)
    return call.digest != 0 or search is not None


cdef inline Py_ssize_t oracle_of(Search search, Call call) except? -1:
    if call.oracle == UNREAD and search is not None:
        call.read_oracle(search)
    return call.oracle


cdef Py_ssize_t learned_option(Search search, Record node) except -1:
    if node.call.size == 0:
        raise NoActions()
    if node.call.size == 1:
        return 0
    return argmax(node.score(), node.call.size) if has_features(search, node.call) else UNREAD


cdef Py_ssize_t reference_option(Search search, Record node) except -1:
    cdef Py_ssize_t option, best = oracle_of(search, node.call)
    if best == SILENT:
        return learned_option(search, node)
    if best == UNREAD or node.call.good is None:
        return best
    if not has_features(search, node.call):
        return UNREAD
    cdef const float* scores = node.score()
    for option in node.call.good:
        if scores[option] > scores[best]:
            best = option
    return best


cdef class Policy:
    """A rule for which option to take."""

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        raise NotImplementedError


@cython.final
@cython.internal
cdef class Learned(Policy):
    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        return learned_option(search, node)


@cython.final
@cython.internal
cdef class Reference(Policy):
    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        return reference_option(search, node)


@cython.final
@cython.internal
cdef class Oracle(Policy):
    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        cdef Py_ssize_t option = oracle_of(search, node.call)
        if node.call.size == 0:
            raise NoActions()
        return 0 if option == SILENT else option


LEARNED = Learned()
"""The option that scores highest; the first of them in a tie."""

REFERENCE = Reference()
"""The oracle. The learned policy breaks its ties, and acts where it has no opinion."""

ORACLE = Oracle()
"""The oracle's first option, or else the first of all. No weights sway it."""


@cython.final
cdef class Earlier(Policy):
    """The learned policy of other classifiers: a snapshot from earlier in training."""

    cdef Classifiers classifiers

    def __cinit__(self, Classifiers classifiers not None):
        self.classifiers = classifiers

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        cdef Py_ssize_t number = node.call.classifier.number
        if number >= len(self.classifiers.members) or node.call.size <= 1 or not has_features(search, node.call):
            return learned_option(search, node)
        cdef float* scores = node.buffer()
        (<Classifier>self.classifiers.members[number]).scorer.score(node.query(), scores)
        return argmax(scores, node.call.size)


@cython.final
cdef class Mixture(Policy):
    """Draws one of `policies` at every step, in proportion to `shares`. The draw depends on the seed and the step."""

    cdef list policies
    cdef list bounds
    cdef uint64_t seed

    def __cinit__(self, policies, shares, uint64_t seed):
        total = sum(shares)
        self.policies, self.seed = [<Policy?>policy for policy in policies], seed
        self.bounds = [bound / total for bound in accumulate(shares)][:len(self.policies) - 1]

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        cdef double draw = uniform(self.seed, node.call.step)
        cdef Py_ssize_t drawn = 0
        while drawn < len(self.bounds) and draw >= <double>self.bounds[drawn]:
            drawn += 1
        return (<Policy>self.policies[drawn]).act(search, node)


@cython.final
cdef class Sampled(Policy):
    """Draws from the softmax of the scores over `temperature`. The draw depends on the seed and the step."""

    cdef uint64_t seed
    cdef double temperature

    def __cinit__(self, uint64_t seed, double temperature):
        self.seed, self.temperature = seed, temperature

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        cdef Py_ssize_t option, best = learned_option(search, node)
        if node.call.size == 1 or best == UNREAD:
            return best
        cdef float* chances = <float*>resized(NULL, node.call.size * sizeof(float))
        cdef double draw = uniform(self.seed, node.call.step)
        softmax(node.scores, node.call.size, self.temperature, chances)
        for option in range(node.call.size):
            draw -= chances[option]
            if draw < 0:
                best = option
                break
        PyMem_Free(chances)
        return best


@cython.final
cdef class Uniform(Policy):
    """Takes any option with equal chance. The draw depends on the seed and the step."""

    cdef uint64_t seed

    def __cinit__(self, uint64_t seed):
        self.seed = seed

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        if node.call.size == 0:
            raise NoActions()
        return <Py_ssize_t>(uniform(self.seed, node.call.step) * node.call.size)


@cython.final
cdef class Scripted(Policy):
    """Takes the given options at the first steps, then follows another policy."""

    cdef list options
    cdef Policy then

    def __cinit__(self, options, Policy then not None):
        self.options, self.then = list(options), then

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        if node.call.step >= len(self.options):
            return self.then.act(search, node)
        cdef Py_ssize_t option = self.options[node.call.step]
        if not 0 <= option < node.call.size:
            raise L2SError("the allowed actions changed, though the actions so far did not. Is the function random?")
        return option


@cython.final
cdef class Steered(Policy):
    """Asks `steer(record)` for the option at the steps in `steps`, or at all if that is None, and else follows `then`.

    The run is cut short at step `last`, if there is one.
    """

    cdef object steer
    cdef object steps
    cdef Policy then
    cdef Py_ssize_t last
    cdef Search search  # while `steer` is being asked
    cdef Record node  # likewise

    def __cinit__(self, steer, steps, Policy then not None, Py_ssize_t last=-1):
        self.steer, self.steps, self.then, self.last = steer, steps, then, last

    def read_oracle(self, Record node not None):
        """If the run is waiting at this node, read its oracle there. That spares another run."""
        if self.node is not None and node.number == self.node.number:
            self.node.call.read_oracle(self.search)

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        if node.call.size == 0:
            raise NoActions()
        if node.call.step == self.last:
            raise Abort()
        if self.steps is not None and node.call.step not in self.steps:
            return self.then.act(search, node)
        cdef Py_ssize_t option
        self.search, self.node = search, node
        try:
            option = self.steer(node)
        finally:
            self.search = self.node = None
        if not 0 <= option < node.call.size:
            raise IndexError(option)
        return option
