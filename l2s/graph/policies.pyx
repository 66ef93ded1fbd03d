"""Policies. Each is a function of the node alone, so runs that merge go on alike."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport argmax, uniform
from l2s._util.memory cimport resized
from l2s.learners.classifiers cimport Classifier, Classifiers
from l2s.graph.record cimport SILENT
from l2s.graph.scores cimport softmax

from itertools import accumulate

from l2s.errors import L2SError, TaskError
from l2s.search.search import Abort


class NoActions(TaskError):
    """A decision was due before any action was known."""

    def __init__(self, message="no action is known: nothing has named one in `oracle`, `allowed` or `actions`"):
        super().__init__(message)


cdef Py_ssize_t learned_option(Search search, Record node) except -1:
    if node.size == 0:
        raise NoActions()
    if node.size == 1:
        return 0
    node.read_features(search)
    return argmax(node.score(), node.size)


cdef Py_ssize_t reference_option(Search search, Record node) except -1:
    node.read_oracle(search)
    if node.oracle == SILENT:
        return learned_option(search, node)
    if node.good is None:
        return node.oracle
    node.read_features(search)
    cdef const float* scores = node.score()
    cdef Py_ssize_t option, best = node.oracle
    for option in node.good:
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


LEARNED = Learned()
"""The option that scores highest; the first of them in a tie."""

REFERENCE = Reference()
"""The oracle. The learned policy breaks its ties, and acts where it has no opinion."""


@cython.final
cdef class Earlier(Policy):
    """The learned policy of other classifiers: a snapshot from earlier in training."""

    cdef Classifiers classifiers
    cdef Record node  # holds the scores, which are not those of the graph's node

    def __cinit__(self, Classifiers classifiers not None):
        self.classifiers, self.node = classifiers, Record.__new__(Record)

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        if node.classifier.number >= len(self.classifiers.members):
            return learned_option(search, node)
        self.node.reset(search)
        self.node.classifier = <Classifier>self.classifiers.members[node.classifier.number]
        self.node.options, self.node.size = node.options, node.size
        return learned_option(search, self.node)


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
        cdef double draw = uniform(self.seed, node.step)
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
        if node.size == 1:
            return best
        cdef float* chances = <float*>resized(NULL, node.size * sizeof(float))
        cdef double draw = uniform(self.seed, node.step)
        softmax(node.scores, node.size, self.temperature, chances)
        for option in range(node.size):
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
        if node.size == 0:
            raise NoActions()
        return <Py_ssize_t>(uniform(self.seed, node.step) * node.size)


@cython.final
cdef class Scripted(Policy):
    """Takes the given options at the first steps, then follows another policy."""

    cdef list options
    cdef Policy then

    def __cinit__(self, options, Policy then not None):
        self.options, self.then = list(options), then

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        if node.step >= len(self.options):
            return self.then.act(search, node)
        cdef Py_ssize_t option = self.options[node.step]
        if not 0 <= option < node.size:
            raise L2SError("the allowed actions changed, though the actions so far did not. Is the function random?")
        return option


@cython.final
cdef class Steered(Policy):
    """Asks `steer(record)` for the option at the steps in `steps`, or at all if that is None, and else follows `then`.

    Scores are computed anew. The run is cut short at step `last`, if there is one.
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
        if node is self.node:
            node.read_oracle(self.search)

    cdef Py_ssize_t act(self, Search search, Record node) except -1:
        if node.size == 0:
            raise NoActions()
        if node.step == self.last:
            raise Abort()
        node.scored = False
        if self.steps is not None and node.step not in self.steps:
            return self.then.act(search, node)
        cdef Py_ssize_t option
        self.search, self.node = search, node
        try:
            option = self.steer(node)
        finally:
            self.search = self.node = None
        if not 0 <= option < node.size:
            raise IndexError(option)
        return option
