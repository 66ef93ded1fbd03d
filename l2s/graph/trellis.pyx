"""A part of the product of the function's own graph with histories of any length. It grows an edge at a time."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs
from libc.string cimport memcpy, memset

from l2s._util.csrc cimport fold, log_partition, to_key
from l2s._util.memory cimport grown, resized
from l2s.features.hashing cimport BIAS, PADDING
from l2s.graph.records cimport END
from l2s.learners.classifiers cimport Classifier
from l2s.learners.interface cimport Learner
from l2s.search.history cimport shift

import numpy as np

from l2s._util import limits
from l2s._util.validation import require_integer
from l2s.errors import TaskError
from l2s.learners.scopes import scorer_of

cdef object empty = np.empty
cdef Py_ssize_t MOST_EDGES = limits.LATTICE_EDGES
cdef double FAINT = 1e-3  # a smaller gradient is not worth passing on


cdef class Trellis:
    """Some edges of an item's graph, which any scope's weights can score and learn from.

    An edge's features are those of its decision, and the n-grams of up to `order` actions before it.
    """

    def __init__(self):
        raise TypeError("make `Outputs` or a `SparseLattice`")

    def __dealloc__(self):
        PyMem_Free(self.states)
        PyMem_Free(self.arcs)
        PyMem_Free(self.ngrams)
        PyMem_Free(self.context)
        PyMem_Free(self.buffer)

    cdef int prepare(self, Records graph, Py_ssize_t order, bint losses) except -1:
        if self.graph is not None:
            raise TypeError("it has a graph already")
        if not 0 <= order <= limits.HISTORY:
            require_integer("order", order, 0, limits.HISTORY)
        self.context = <uint64_t*>resized(NULL, (order + 1) * sizeof(uint64_t))
        self.states = <State*>grown(NULL, &self.state_room, 64, sizeof(State))
        self.states[0], self.n_states = State(0, 0, -1, -1), 1
        self.graph, self.order, self.reads_loss = graph, order, losses
        self.places, self.scorers, self.known = IntMap.__new__(IntMap, 127), {}, {}
        return 0

    @property
    def n_edges(self):
        return self.n_arcs

    @property
    def step(self):
        """By edge, the step of its decision. Edge 0 comes before the first, and has -1."""
        cdef Py_ssize_t[::1] steps = empty(self.n_arcs, np.intp)
        for edge in range(self.n_arcs):
            steps[edge] = self.call(self.arcs[edge].source).step
        return np.asarray(steps)

    def action(self, Py_ssize_t edge):
        """What an edge takes."""
        if not 0 < edge < self.n_arcs:
            raise IndexError(edge)
        return self.call(self.arcs[edge].source).action(self.arcs[edge].option)

    def edge_losses(self):
        """By edge, the loss that is declared on it."""
        if not self.reads_loss:
            raise ValueError("it was read without losses")
        cdef double[::1] losses = empty(self.n_arcs)
        for edge in range(self.n_arcs):
            losses[edge] = self.graph.edge_of(self.states[self.arcs[edge].source].node, self.arcs[edge].option).loss
        return np.asarray(losses)

    def edge_scores(self, scope=None, bint averaged=False, bint normalised=False):
        """Each edge's score, or its log-probability if `normalised`. It is kept until `learn_edges`.

        In training it is as for an update, unless `averaged`.
        """
        cdef tuple weights = (scope, averaged)
        scores, earlier = empty(self.n_arcs), self.known.get((weights, normalised), ())
        cdef double[::1] out = scores
        cdef Py_ssize_t edge, state = -1
        cdef double offset = 0
        cdef Scorer scorer = None
        cdef Classifier classifier = None
        cdef Call call
        if len(earlier):
            scores[:len(earlier)] = earlier
        for edge in range(len(earlier), self.n_arcs):
            if self.arcs[edge].source != state:
                state = self.arcs[edge].source
                call = self.query(state)
                if call.size > 1 and call.classifier is not classifier:
                    classifier, scorer = call.classifier, self.scorer(call, weights)
                if call.size == 1:
                    self.buffer[0] = 0
                elif isinstance(scorer, Learner):
                    (<Learner>scorer).training_scores(call, self.buffer)
                else:
                    scorer.score(call, self.buffer)
                offset = log_partition(self.buffer, call.size) if normalised else 0
            out[edge] = self.buffer[self.arcs[edge].option] - offset
        scores.flags.writeable, self.known[weights, normalised] = False, scores
        return scores

    def learn_edges(self, gradient, scope=None):
        """Update a scope's learners against a gradient of the edges' scores."""
        cdef const double[::1] by_edge = np.ascontiguousarray(gradient, np.float64)
        if by_edge.shape[0] != self.n_arcs or not np.isfinite(by_edge).all():
            raise ValueError(f"the gradient must have a finite number for each of {self.n_arcs} edges")
        cdef dict learners = {}
        cdef Py_ssize_t state, edge
        cdef double largest
        cdef Call call
        cdef Learner learner = None
        cdef Classifier classifier = None
        for state in range(1, self.n_states):
            call, largest, edge = self.call(state), 0, self.states[state].latest
            if call.size > 1 and call.classifier is not classifier:
                classifier = call.classifier
                if classifier not in learners:
                    learners[classifier] = learner = <Learner?>self.scorer(call, (scope, False))
                    learner.begin()
                learner = <Learner>learners[classifier]
            while edge >= 0:
                largest, edge = max(largest, fabs(by_edge[edge])), self.arcs[edge].earlier
            if call.size > 1 and largest > FAINT:
                call, edge = self.query(state), self.states[state].latest
                memset(self.buffer, 0, call.size * sizeof(float))
                while edge >= 0:
                    self.buffer[self.arcs[edge].option], edge = by_edge[edge] * call.weight, self.arcs[edge].earlier
                learner.push(call, self.buffer)
        for learner in learners.values():
            learner.commit()
        self.known.clear()

    cdef Py_ssize_t add_edge(self, Py_ssize_t state, Py_ssize_t option, Py_ssize_t node) except -1:
        """A new edge, given the node that it leads to in the function's own graph."""
        cdef Py_ssize_t edge = self.n_arcs, target = END
        cdef Call call = self.call(state)
        cdef uint64_t key = 0, digest = self.states[state].digest
        if edge & 0xffff == 0xffff:
            PyErr_CheckSignals()
            if edge > MOST_EDGES:
                raise TaskError(f"item {self.graph.item}: the search has over {MOST_EDGES:,} edges; narrow it")
        self.arcs = <Arc*>grown(self.arcs, &self.arc_room, edge + 1, sizeof(Arc))
        if node != END:
            if self.order and call.options is not None:
                memcpy(self.context, self.ngrams + state * self.order, self.order * sizeof(uint64_t))
                digest -= fold(self.context[self.order - 1], call.classifier.number)
                shift(self.context, self.order, call.code(option))
                digest += fold(self.context[self.order - 1], call.classifier.number)
            key = to_key(fold(to_key(digest), node))
            target = self.places.get(key)
        self.arcs[edge] = Arc(state, option, target, self.states[state].latest)
        if node != END and target < 0:
            target = self.arcs[edge].target = add_state(self, State(digest, node, edge, -1))
            self.places.put(key, target)
        self.states[state].latest, self.n_arcs = edge, edge + 1
        return edge

    cdef Call query(self, Py_ssize_t state):
        """A state's decision as a learner sees it, until the next is asked for. `buffer` has room for its options."""
        cdef Call call = self.call(state)
        cdef Py_ssize_t n
        self.buffer = <float*>grown(self.buffer, &self.buffer_room, call.size, sizeof(float))
        if call.size > 1 and not call.digest:
            raise ValueError("the graph has forgotten its features; make the outputs after any beam search")
        if call.options is not None:
            for n in range(self.order):
                self.context[n] = to_key(self.ngrams[state * self.order + n])
            self.context[self.order] = to_key(BIAS)
            call.context, call.n_context = self.context, self.order + 1
        if state:
            call.scored, call.weight = False, call.importance
        return call

    cdef Scorer scorer(self, Call call, tuple weights):
        cdef dict scorers = self.scorers.setdefault(weights, {})
        scorer = scorers.get(call.classifier)
        if scorer is None:
            scorer = scorer_of(self.graph.program.classifiers, call.classifier.name, call.options is None, *weights)
            scorers[call.classifier] = scorer
        return <Scorer?>scorer


cdef Py_ssize_t add_state(Trellis trellis, State state) except -1:
    """Its n-grams go on from those of its classifier's latest decision on the way here."""
    cdef Py_ssize_t n, number = trellis.n_states, order = trellis.order, edge = state.via
    trellis.states = <State*>grown(trellis.states, &trellis.state_room, number + 1, sizeof(State))
    trellis.ngrams = <uint64_t*>grown(trellis.ngrams, &trellis.ngram_room, (number + 1) * order + 1, sizeof(uint64_t))
    trellis.states[number], trellis.n_states = state, number + 1
    cdef Call call = trellis.call(number)
    cdef uint64_t* ngrams = trellis.ngrams + number * order
    if order == 0 or call.options is None:
        return number
    while edge > 0 and trellis.call(trellis.arcs[edge].source).classifier is not call.classifier:
        edge = trellis.states[trellis.arcs[edge].source].via
    if edge > 0:
        memcpy(ngrams, trellis.ngrams + trellis.arcs[edge].source * order, order * sizeof(uint64_t))
        shift(ngrams, order, trellis.call(trellis.arcs[edge].source).code(trellis.arcs[edge].option))
    for n in range(0 if edge > 0 else order):
        shift(ngrams, n + 1, PADDING)
    return number
