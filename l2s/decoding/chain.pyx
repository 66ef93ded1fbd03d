"""Exact search for a function that labels a list of examples in order (Viterbi, 1967), with no graph to read."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY

from l2s._util.csrc cimport l2s_layer
from l2s._util.memory cimport resized, zeros
from l2s.features.example cimport Example
from l2s.learners.classifiers cimport Classifier
from l2s.learners.interface cimport EXPECTED, Options, PySequence_Fast_ITEMS, Query
from l2s.learners.linear.weights cimport kernels
from l2s.search.history cimport History, keys_of, push
from l2s.search.search cimport NOTHING, Guide, Program, Search

from l2s.errors import L2SError

BROKEN = "the function broke the promise of `follows`: one `predict` for each example, in order, among those actions"


@cython.final
cdef class Chain:
    """A state is the last action's index, and the one after those is the start."""

    cdef Program program
    cdef Classifier classifier
    cdef list allowed  # Options, by state
    cdef Py_ssize_t size  # of the action set
    cdef float* transitions  # [size + 1][size]: the history's part of each score; -inf where it is not allowed
    cdef l2s_layer layer

    def __init__(self):
        raise TypeError("chains come from `chain_of`")

    def __dealloc__(self):
        PyMem_Free(self.transitions)
        PyMem_Free(<int*>self.layer.first)

    def best(self, examples, Py_ssize_t item, list options=None):
        """What the function returns along the best path, whose options are added to any `options`."""
        if self.program is None or type(examples) is not list or any(type(each) is not Example for each in examples):
            raise L2SError(f"item {item}: {BROKEN}")
        cdef Follower guide = Follower.__new__(Follower)
        guide.chain, guide.examples, guide.state, guide.options = self, tuple(examples), self.size, options
        guide.path = <int*>resized(NULL, len(examples) * sizeof(int) + 1)
        self.search(guide.examples, guide.path)
        return self.program.execute(examples, item, guide, NOTHING, False)

    cdef int search(self, tuple examples, int* path) except -1:
        """It adds up as a `Lattice` does, and so breaks ties alike."""
        cdef Py_ssize_t step, action, state = self.size, size = self.size, steps = len(examples)
        cdef double* to_go = <double*>zeros((size + 1) * (steps + 1 + size) * sizeof(double) + 4 * size * steps)
        cdef double* edges = to_go + (size + 1) * (steps + 1)
        cdef float* own = <float*>(edges + (size + 1) * size)
        cdef double way, top
        cdef Query decision = Query()
        decision.options, decision.size = self.classifier.actions.all(), size
        try:
            for step in range(steps):
                if step % EXPECTED == 0:
                    PyErr_CheckSignals()
                    self.classifier.scorer.expect(PySequence_Fast_ITEMS(examples) + step, steps - step)
                decision.example = <Example>examples[step]
                self.classifier.scorer.score(decision, own + step * size)
            for step in range(steps - 1, 0, -1):
                kernels.layers.add_to_rows(own + step * size, self.transitions, size, size, edges)
                kernels.layers.extend(&self.layer, edges, NULL, to_go + (step + 1) * size, NULL, to_go + step * size)
            for step in range(steps):
                kernels.layers.add_to_rows(own + step * size, self.transitions + state * size, 1, size, edges)
                top, state = -INFINITY, (<Options>self.allowed[state]).indices[0]
                for action in range(size):
                    way = edges[action] + to_go[(step + 1) * size + action]
                    if way > top:
                        top, state = way, action
                path[step] = state
        finally:
            PyMem_Free(to_go)
        return 0

    cdef int lay_out(self) except -1:
        cdef Py_ssize_t i, size = self.size
        cdef int* first = <int*>zeros((size + 1) * (size + 1) * sizeof(int))
        self.layer = l2s_layer(size, first, first + 2 * size + 1, first + size + 1)
        for i in range(size + 1):
            first[i] = i * size
        for i in range(size * size):
            first[2 * size + 1 + i] = i % size
        self.transitions = <float*>resized(NULL, (size + 1) * size * sizeof(float))
        for i in range(size + 1):
            self.score_history(i, self.transitions + i * size)
        return 0

    cdef int score_history(self, Py_ssize_t state, float* scores) except -1:
        cdef History history = History(NULL, 0, 1, 0, 0)
        cdef Query decision = Query()
        cdef Py_ssize_t action
        try:
            if state < self.size:
                push(&history, 0, self.classifier.actions.codes[state])
            decision.options, decision.size = self.classifier.actions.all(), self.size
            decision.context, decision.n_context = keys_of(&history, 0), 2
            self.classifier.scorer.score(decision, scores)
        finally:
            PyMem_Free(history.keys)
        for action in range(self.size):
            if (<Options>self.allowed[state]).position(action) < 0:
                scores[action] = -INFINITY
        return 0


@cython.final
@cython.internal
cdef class Follower(Guide):
    """Takes the path, and checks the promise along it."""

    cdef Chain chain
    cdef tuple examples
    cdef int* path
    cdef list options
    cdef Py_ssize_t state

    def __dealloc__(self):
        PyMem_Free(self.path)

    cdef Py_ssize_t decide(self, Search search) except -1:
        if not (
            search.step < len(self.examples)
            and search.features is self.examples[search.step]
            and search.classifier is self.chain.classifier
            and search.options.digest == (<Options>self.chain.allowed[self.state]).digest
        ):
            raise L2SError(BROKEN)
        self.state = self.path[search.step]
        if self.options is not None:
            self.options.append(search.options.position(self.state))
        return search.options.position(self.state)

    cdef int finish(self, Search search) except -1:
        if search.step != len(self.examples):
            raise L2SError(BROKEN)
        return 0


def chain_of(Program program not None):
    """That of a program whose weights stand still, if its task promises `follows`. Else a lattice must search."""
    cdef Classifier classifier = program.classifiers.predictors.get(None)
    if (promise := program.task.description.follows) is None:
        return None
    if classifier is None or program.history != 1 or not classifier.scorer.adds_history:
        return None
    follows = promise(program.setup)
    cdef Chain chain = Chain.__new__(Chain)
    cdef list states = [*classifier.actions.values, None]
    chain.allowed = [classifier.actions.options(follows.get(last, ()), False) for last in states]
    if any([(<Options>each).size < 2 for each in chain.allowed]):  # a forced decision has no score
        return None
    chain.program, chain.classifier, chain.size = program, classifier, len(states) - 1
    chain.lay_out()
    return chain
