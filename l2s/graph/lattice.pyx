"""A whole search graph, with arrays by edge.

It holds the function's own graph and, for each step, the layer that multiplies in the history. It does not depend on
the weights, so it can be kept from epoch to epoch.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs, isnan
from libc.string cimport memset

from l2s.features.example cimport Example
from l2s.graph.layers cimport Layer
from l2s.graph.passes cimport backward, best_edges, forward, place, stake
from l2s.learners.interface cimport EXPECTED, Learner, Options, Scorer
from l2s.learners.linear.weights cimport kernels

import numpy as np

from l2s.graph import teacher

cdef object empty = np.empty, zeros = np.zeros, as_contiguous = np.ascontiguousarray
cdef float FAINT = 1e-3  # a smaller gradient, relative to its decision's weight, is not worth passing on
cdef double LARGEST_STAKE = teacher.LARGEST_STAKE


@cython.final
cdef class Lattice:
    """Every decision that an item can lead to. `build_lattice` makes one.

    Its states are numbered by step from 0, and the number after the last is the end. Edges are numbered by state and
    then by option. A `mask` is a boolean array by edge: paths take only the edges where it is true.
    """

    def __dealloc__(self):
        PyMem_Free(self.stages)
        PyMem_Free(self.sites)
        PyMem_Free(self.regrets)
        PyMem_Free(self.own_losses)

    def __init__(self):
        raise TypeError("lattices come from a graph")

    def __len__(self):
        """The number of edges."""
        return self.stages[self.steps].edge

    @property
    def source(self):
        """By edge, the state that it leaves."""
        return self.edge_table()[0]

    @property
    def target(self):
        """By edge, the state that it leads to."""
        return self.edge_table()[1]

    @property
    def step(self):
        """By edge, the step of its source."""
        return self.edge_table()[2]

    @property
    def action(self):
        """By edge, its action's place in `actions`."""
        return self.edge_table()[3]

    @property
    def actions(self):
        """The edges' distinct actions. Those of `choose` are the candidates' indices."""
        self.edge_table()
        return self.values

    @property
    def is_gold(self):
        """By edge, whether it is no mistake; None without labels."""
        return frozen(self.by_edge(self.regrets, NULL, 1) == 0) if self.regrets else None

    @property
    def losses(self):
        """By edge; None unless they were asked for."""
        return frozen(self.by_edge(NULL, self.own_losses, 1)) if self.own_losses else None

    @property
    def has_choice(self):
        """Whether some decision has more than one option."""
        return self.widest > 1

    def shrink(self):
        """Free what can be made again. Return roughly how many bytes are left, features included."""
        self.table = None
        return self.size

    def bind(self, program):
        """Use another program's classifiers from now on, which have the same actions in the same order."""
        cdef list bound = [<Classifier?>classifier for classifier in program.classifiers]
        if len(bound) < len(self.classifiers):
            raise ValueError("some classifiers are missing")
        self.classifiers = bound

    def scores(self, bint normalised=False, double sharpness=1):
        """Each edge's score times `sharpness`, and then its log-probability if `normalised`.

        Classifiers in training score as for an update.
        """
        scores = empty(len(self))
        cdef float[::1] floats = empty(self.table_size + self.widest + 1, np.float32)
        cdef float* own = &floats[self.table_size]
        cdef double* out = data(scores)
        cdef Query decision = Query()
        cdef Py_ssize_t step, i, site, state, edge, option, filled = 0
        cdef Layer layer
        for step in range(self.steps):
            if step & 255 == 255:
                PyErr_CheckSignals()
            layer = <Layer>self.stages[step].layer
            is_new = self.stages[step].table >= filled
            self.look_ahead(step)
            for i in range(layer.n_sites):
                site = self.stages[step].site + i
                scorer = self.load(site, decision).scorer
                edge = layer.edges.first[layer.first_state[i]]
                if decision.size > 1 and decision.options is not None and not scorer.adds_history:
                    for state in range(layer.first_state[i], layer.first_state[i + 1]):
                        decision.context, decision.n_context = layer.contexts + state * self.n_context, self.n_context
                        score(scorer, decision, own)
                        for option in range(decision.size):
                            out[self.stages[step].edge + layer.edges.first[state] + option] = own[option]
                    continue
                score(scorer, decision, own)
                for state in range(layer.first_state[i], layer.first_state[i + 1] if is_new else 0):
                    decision.context, decision.n_context = layer.contexts + state * self.n_context, self.n_context
                    decision.example = None
                    score_history(scorer, decision, &floats[self.stages[step].table + layer.edges.first[state]])
                kernels.layers.add_to_rows(
                    own, &floats[self.stages[step].table + edge], layer.first_state[i + 1] - layer.first_state[i],
                    decision.size, out + self.stages[step].edge + edge,
                )
            filled = max(filled, self.stages[step].table + layer.n_edges)
        if sharpness != 1:
            scores *= sharpness
        if normalised:
            self.normalise(out)
        return scores

    def forward_backward(self, scores, semiring="log", mask=None):
        """By state, the sum of the paths from there to the end; and by edge, its share of the sum from the start.

        In the "log" semiring a sum is the log of the sum of exp(score), and a share is a probability. In "max" it is
        the best score, and the edges of the first best path have a share of 1. If the mask leaves no path, the sum is
        -inf and every share is 0.
        """
        if semiring not in ("log", "max"):
            raise ValueError(f"semiring is {semiring!r}; it must be 'log' or 'max'")
        if semiring == "log":
            to_go, shares = self.sums(scores, mask)
        else:
            to_go, edges, _ = self.maxima(scores, mask)
            shares = zeros(len(self))
            shares[edges] = 1
        return np.delete(to_go, [place(self.stages, step) - 1 for step in range(self.steps + 1)]), shares

    def marginals(self, scores, mask=None):
        """The log of the sum of exp(score) over all paths, and each edge's share of that sum."""
        to_go, shares = self.sums(scores, mask)
        return to_go.item(1), shares

    def best_path(self, scores, mask=None):
        """The score of the best path (Viterbi), its edges and its options. It has none if the mask leaves no path."""
        to_go, edges, options = self.maxima(scores, mask)
        return to_go.item(1), edges, options

    def stakes(self):
        """By edge, what its mistake costs, as a multiple of a usual mistake in training; 0 if it is none."""
        if not self.regrets:
            raise ValueError("the lattice was read without labels")
        cdef Learner learner = (<Classifier>self.classifiers[0]).learner() if self.classifiers else Learner()
        return self.by_edge(self.regrets, NULL, learner.per_cost(self.least_regret))

    def gold_path(self):
        """The edges of the path that makes no mistake, or None unless there is just one."""
        cdef Py_ssize_t step, site, option, taken, state = 0
        cdef const Site* here
        cdef Layer layer
        cdef list edges = []
        for step in range(self.steps if self.regrets else 0):
            layer, site, taken = <Layer>self.stages[step].layer, 0, -1
            while layer.first_state[site + 1] <= state:
                site += 1
            here = &self.sites[self.stages[step].site + site]
            for option in range(here.size):
                if self.regrets[here.first + option] == 0:
                    taken = option if taken == -1 else -2
            if taken < 0:
                return None
            edges.append(self.stages[step].edge + layer.edges.first[state] + taken)
            state = layer.edges.targets[layer.edges.first[state] + taken]
            if state < 0:
                return edges
        return None

    def contrast(self, rival, good, stakes):
        """The gradient `rival - good` of two flows by edge, where each mistake and its wake count by its stake."""
        rival, good, stakes, gradient = self.checked(rival), self.checked(good), self.checked(stakes), empty(len(self))
        stake(self.stages, self.steps, data(rival), data(good), data(stakes), data(gradient))
        return gradient

    def learn(self, gradient):
        """Update the learners against a gradient of the edges' scores."""
        gradient = self.checked(gradient)
        cdef const double* by_edge = data(gradient)
        cdef float[::1] floats = zeros(self.table_size + self.widest + 1, np.float32)
        cdef float* own = &floats[self.table_size]
        cdef float* table
        cdef const double* slopes
        cdef Query decision = Query()
        cdef Py_ssize_t step, i, state, option, filled = 0
        cdef Layer layer
        cdef Learner learner
        cdef bint is_apart
        for classifier in self.classifiers:
            (<Classifier>classifier).learner().begin()
        # What the states of a site share is summed here, and so is what the steps of a layer share.
        for step in range(self.steps):
            if step & 255 == 255:
                PyErr_CheckSignals()
            layer = <Layer>self.stages[step].layer
            if is_faint(by_edge + self.stages[step].edge, layer.n_edges):
                continue
            for i in range(layer.n_sites):
                learner = <Learner>self.load(self.stages[step].site + i, decision).scorer
                is_apart = decision.options is not None and not learner.adds_history
                memset(own, 0, decision.size * sizeof(float))
                for state in range(layer.first_state[i], layer.first_state[i + 1] * (decision.size > 1)):
                    slopes = by_edge + self.stages[step].edge + layer.edges.first[state]
                    table = &floats[self.stages[step].table + layer.edges.first[state]]
                    for option in range(decision.size):
                        own[option] += <float>(slopes[option] * decision.weight)
                        table[option] += <float>(slopes[option] * decision.weight)
                    if is_apart:
                        decision.context, decision.n_context = layer.contexts + state * self.n_context, self.n_context
                        push(learner, decision, own)
                        memset(own, 0, decision.size * sizeof(float))
                push(learner, decision, own)
        for step in range(self.steps):
            layer = <Layer>self.stages[step].layer
            for i in range(layer.n_sites if self.stages[step].table >= filled else 0):
                learner = <Learner>self.load(self.stages[step].site + i, decision).scorer
                decision.example, decision.n_context = None, self.n_context
                for state in range(layer.first_state[i], layer.first_state[i + 1]):
                    decision.context = layer.contexts + state * self.n_context
                    if decision.options is not None and learner.adds_history:
                        push(learner, decision, &floats[self.stages[step].table + layer.edges.first[state]])
            filled = max(filled, self.stages[step].table + layer.n_edges)
        for classifier in self.classifiers:
            (<Learner>classifier.scorer).commit()

    def by_action(self, amounts):
        """For each step, the sum of the edges' amounts by action."""
        amounts = self.checked(amounts)
        cdef double[::1] sums = empty(self.widest + 1)
        cdef const double* by_option = data(amounts)
        cdef list found = [], actions = []
        cdef dict totals, blank = {}
        cdef Py_ssize_t step, i, site, option, size
        cdef Layer layer
        for step in range(self.steps):
            layer = <Layer>self.stages[step].layer
            for i in range(layer.n_sites):
                site, size = self.stages[step].site + i, self.sites[self.stages[step].site + i].size
                sums[:size] = 0
                for _ in range(layer.first_state[i + 1] - layer.first_state[i]):
                    for option in range(size):
                        sums[option] += by_option[option]
                    by_option += size
                if site == 0 or not alike(&self.sites[site - 1], &self.sites[site]):
                    actions = self.actions_at(site)
                    blank = dict.fromkeys(actions, 0.0)
                if i == 0:
                    found.append(totals := blank.copy())
                for option in range(size):
                    totals[actions[option]] = sums[option] + (<double>totals.get(actions[option], 0.0) if i else 0)
        return found

    def exits(self, Py_ssize_t state):
        """A state's step and, by option, its edges as (edge, action, next state). The end has none."""
        cdef Py_ssize_t i, middle, step = 0, high = self.steps, end = self.stages[self.steps].state
        if not 0 <= state < end:
            return self.steps, []
        while high - step > 1:
            middle = (step + high) // 2
            step, high = (middle, high) if self.stages[middle].state <= state else (step, middle)
        cdef Layer layer = <Layer>self.stages[step].layer
        cdef Py_ssize_t site = 0, local = state - self.stages[step].state, first = layer.edges.first[local]
        while layer.first_state[site + 1] <= local:
            site += 1
        cdef list actions = self.actions_at(self.stages[step].site + site), exits = []
        for i in range(len(actions)):
            target = layer.edges.targets[first + i]
            target = end if target < 0 else self.stages[step + 1].state + target
            exits.append((self.stages[step].edge + first + i, actions[i], target))
        return step, exits

    cdef tuple sums(self, scores, mask):
        """The log semiring's sums by state, as `place` has them, and its shares."""
        scores, mask, shares = self.checked(scores), self.checked_mask(mask), empty(len(self))
        cdef Py_ssize_t size = place(self.stages, self.steps) + 1
        to_go = zeros(2 * size)
        backward(self.stages, self.steps, data(scores), bits(mask), data(to_go), data(shares))
        forward(self.stages, self.steps, data(shares), data(to_go) + size)
        return to_go[:size], shares

    cdef tuple maxima(self, scores, mask):
        """The best scores by state, likewise, and the best path's edges and options."""
        scores, mask = self.checked(scores), self.checked_mask(mask)
        to_go, options = zeros(place(self.stages, self.steps) + 1), []
        backward(self.stages, self.steps, data(scores), bits(mask), data(to_go), NULL)
        return to_go, best_edges(self.stages, self.steps, data(scores), bits(mask), data(to_go), options), options

    cdef int normalise(self, double* scores) except -1:
        """Take from each edge's score the log-sum over its source's."""
        cdef double[::1] room = zeros(3 * self.largest + 2)
        cdef double* ways = &room[self.largest + 1]
        cdef double* sums = ways + self.largest
        cdef Py_ssize_t step, state, edge
        cdef Layer layer
        for step in range(self.steps):
            layer = <Layer>self.stages[step].layer
            kernels.layers.extend(&layer.edges, scores, NULL, &room[1], ways, sums)
            kernels.layers.soften(&layer.edges, ways, sums)
            for state in range(<Py_ssize_t>layer.edges.states):
                for edge in range(layer.edges.first[state], layer.edges.first[state + 1]):
                    scores[edge] -= sums[state]
            scores += layer.n_edges
        return 0

    cdef object by_edge(self, const float* regrets, const double* losses, double per_cost):
        """One of the two arrays by site and option, spread over each site's states. Regrets become stakes."""
        spread = empty(len(self))
        cdef double* out = data(spread)
        cdef Py_ssize_t step, i, option, size, first
        cdef Layer layer
        for step in range(self.steps):
            layer = <Layer>self.stages[step].layer
            for i in range(layer.n_sites):
                first, size = self.sites[self.stages[step].site + i].first, self.sites[self.stages[step].site + i].size
                for option in range(size):
                    if losses:
                        out[option] = losses[first + option]
                    else:
                        out[option] = 1 if isnan(regrets[first + option]) else (
                            min(regrets[first + option] * per_cost, LARGEST_STAKE)
                        )
                for option in range(size, size * (layer.first_state[i + 1] - layer.first_state[i])):
                    out[option] = out[option - size]
                out += size * (layer.first_state[i + 1] - layer.first_state[i])
        return spread

    cdef object edge_table(self):
        if self.table is not None:
            return self.table
        table = empty((4, len(self)), np.intp)
        cdef Py_ssize_t[:, ::1] out = table
        cdef Py_ssize_t step, i, site, state, option, target, edge = 0, end = self.stages[self.steps].state
        cdef dict known = {}  # by `repr`, under which True and 1 differ: each action's place, and the action
        cdef dict by_kind = {}  # of site: the places of its actions
        cdef list places = []
        cdef Layer layer
        for step in range(self.steps):
            layer = <Layer>self.stages[step].layer
            for i in range(layer.n_sites):
                site = self.stages[step].site + i
                kind = self.sites[site].classifier, <object>self.sites[site].options, self.sites[site].size
                if self.sites[site].size == 1 or (places := by_kind.get(kind)) is None:
                    places = [known.setdefault(repr(each), (len(known), each))[0] for each in self.actions_at(site)]
                    by_kind[kind] = places
                for state in range(layer.first_state[i], layer.first_state[i + 1]):
                    for option in range(len(places)):
                        target = layer.edges.targets[edge - self.stages[step].edge]
                        out[0, edge] = self.stages[step].state + state
                        out[1, edge] = self.stages[step + 1].state + target if target >= 0 else end
                        out[2, edge], out[3, edge] = step, places[option]
                        edge += 1
        self.values, self.table = tuple([each for _, each in known.values()]), frozen(table)
        return table

    cdef int look_ahead(self, Py_ssize_t step) except -1:
        """Now and then, have the next steps' examples scored together."""
        if step % EXPECTED:
            return 0
        cdef PyObject* features[EXPECTED]
        cdef const Site* site
        cdef Py_ssize_t later, size = 0, classifier = self.sites[self.stages[step].site].classifier
        for later in range(step, min(self.steps, step + EXPECTED)):
            site = &self.sites[self.stages[later].site]
            if site.classifier == classifier and site.size > 1:
                features[size], size = <PyObject*>site.features, size + 1
        return (<Classifier>self.classifiers[classifier]).scorer.expect(features, size)

    cdef Classifier load(self, Py_ssize_t site, Query decision):
        """Make `decision` stand for a site's features, with no context, and return the site's classifier."""
        decision.size, decision.n_context = self.sites[site].size, 0
        decision.options, decision.weight = <Options>self.sites[site].options, self.sites[site].weight
        if decision.size > 1 and decision.options is None:
            decision.candidates = <list>self.sites[site].features
        elif decision.size > 1:
            decision.example = <Example>self.sites[site].features
        return <Classifier>self.classifiers[self.sites[site].classifier]

    cdef list actions_at(self, Py_ssize_t site):
        cdef Options options = <Options>self.sites[site].options
        if self.sites[site].size == 1:
            return [<object>self.sites[site].features]
        if options is None:
            return list(range(self.sites[site].size))
        cdef list values = (<Classifier>self.classifiers[self.sites[site].classifier]).actions.values
        return [values[index] for index in options.indices[:self.sites[site].size]]

    cdef object checked(self, by_edge):
        by_edge = as_contiguous(by_edge, np.float64)
        if by_edge.shape != (len(self),):
            raise ValueError(f"the lattice has {len(self)} edges, but the array's shape is {by_edge.shape}")
        return by_edge

    cdef object checked_mask(self, mask):
        if mask is not None and (mask := as_contiguous(mask, bool)).shape != (len(self),):
            raise ValueError(f"the lattice has {len(self)} edges, but the mask's shape is {mask.shape}")
        return mask


cdef inline int score(Scorer scorer, Query decision, float* scores) except -1:
    if decision.size == 1:
        scores[0] = 0
    elif isinstance(scorer, Learner):
        (<Learner>scorer).training_scores(decision, scores)
    else:
        scorer.score(decision, scores)
    return 0


cdef inline int score_history(Scorer scorer, Query decision, float* scores) except -1:
    if decision.options is None:
        memset(scores, 0, decision.size * sizeof(float))
        return 0
    return score(scorer, decision, scores)


cdef inline bint is_faint(const double* gradient, Py_ssize_t size) noexcept:
    cdef Py_ssize_t i
    for i in range(size):
        if fabs(gradient[i]) > FAINT:
            return False
    return True


cdef inline int push(Learner learner, Query decision, const float* gradient) except -1:
    cdef Py_ssize_t option
    for option in range(decision.size):
        if fabs(gradient[option]) > FAINT * min(1, decision.weight):
            return learner.push(decision, gradient)
    return 0


cdef inline bint alike(const Site* one, const Site* other) noexcept:
    """Whether two sites have the same actions to choose from."""
    return one.size == other.size > 1 and one.classifier == other.classifier and one.options == other.options


cdef inline object frozen(array):
    array.flags.writeable = False
    return array


cdef inline void* address(array) except? NULL:
    """Of a contiguous array's numbers. It lasts as long as the array."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)
    return view.buf


cdef inline double* data(array) except? NULL:
    return <double*>address(array)


cdef inline unsigned char* bits(mask) except? NULL:
    return NULL if mask is None else <unsigned char*>address(mask)
