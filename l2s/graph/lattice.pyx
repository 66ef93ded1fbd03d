"""A whole search graph in flat arrays, and the sums and maxima over its paths.

It does not depend on the weights, so it can be kept from epoch to epoch. Whatever belongs to the edges
(scores, losses, probabilities, gradients) is a numpy array by edge.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from cpython.ref cimport Py_REFCNT
from libc.math cimport INFINITY, exp, fabs, log
from libc.string cimport memset

from l2s.features.example cimport Example
from l2s.learners.interface cimport Learner, Options
from l2s.graph.scores cimport log_partition

import numpy as np


# A semiring whose product is the sum of scores. Both functions work in place on the `size` ways out of one site.
cdef struct Semiring:
    # The sum of the ways' scores, of which `top` is the largest. It may leave in them what `split` needs.
    double (*add)(double* ways, Py_ssize_t size, double top) noexcept
    # Share out an amount among the ways, by the derivative of that sum.
    void (*split)(double* ways, Py_ssize_t size, double total, double amount) noexcept


cdef double max_add(double* _ways, Py_ssize_t _size, double top) noexcept:
    return top


cdef void max_split(double* ways, Py_ssize_t size, double total, double amount) noexcept:
    cdef Py_ssize_t best = 0
    while best < size - 1 and ways[best] != total:
        best += 1
    memset(ways, 0, size * sizeof(double))
    ways[best] = amount


cdef double log_add(double* ways, Py_ssize_t size, double top) noexcept:
    cdef double gap, total = 0
    for i in range(size):
        gap = ways[i] - top
        ways[i] = 1 if gap == 0 else exp(gap) if gap > -40 else 0
        total += ways[i]
    for i in range(size if total else 0):
        ways[i] /= total
    return top if total == 1 else top + log(total)


cdef void log_split(double* ways, Py_ssize_t size, double _total, double amount) noexcept:
    for i in range(size):
        ways[i] *= amount


@cython.final
cdef class Lattice:
    """Every decision that an item can lead to. `build_lattice` makes one.

    Its decisions, or sites, are numbered by step from 0, and the number after the last is the end. Edges are numbered
    by site and then by option. A `mask` is a boolean array by edge: paths take only the edges where it is true.
    """

    def __dealloc__(self):
        PyMem_Free(self.sites)
        PyMem_Free(self.contexts)
        PyMem_Free(self.targets)

    def __len__(self):
        """The number of edges."""
        return self.sites[self.size].first if self.sites else 0

    @property
    def source(self):
        """By edge, the site that it leaves."""
        return self.edge_table()[0]

    @property
    def target(self):
        """By edge, the site that it leads to."""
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
    def has_choice(self):
        """Whether some decision has more than one option."""
        return self.widest > 1

    @property
    def nbytes(self):
        """Roughly the memory that it takes, features included."""
        examples = [each for owner in self.owners for each in (owner if type(owner) is list else [owner])]
        features = sum([footprint(<Example>each) for each in examples if type(each) is Example])
        edges = len(self) * (5 if self.losses is None else 13) + (0 if self.table is None else self.table.nbytes)
        return self.size * (sizeof(Site) + 8 * self.n_context) + edges + features

    def bind(self, classifiers):
        """Use other classifiers from now on, which have the same actions in the same order."""
        cdef list bound = [<Classifier?>classifier for classifier in classifiers]
        if len(bound) < len(self.classifiers):
            raise ValueError("some classifiers are missing")
        self.classifiers = bound

    def scores(self, bint normalised=False):
        """Each edge's score: its log-probability if `normalised`. Classifiers in training score as for an update."""
        scores = np.zeros(len(self))
        cdef double[::1] out = scores
        cdef float[::1] found = np.empty(self.widest + 1, np.float32)
        cdef Query decision = Query()
        cdef Py_ssize_t site, option
        cdef double offset
        for site in range(self.size):
            if site & 1023 == 1023:
                PyErr_CheckSignals()
            scorer = self.load(site, decision).scorer
            if decision.size == 1:
                continue
            if isinstance(scorer, Learner):
                (<Learner>scorer).training_scores(decision, &found[0])
            else:
                scorer.score(decision, &found[0])
            offset = log_partition(&found[0], decision.size) if normalised else 0
            for option in range(decision.size):
                out[self.sites[site].first + option] = found[option] - offset
        return scores

    def forward_backward(self, scores, semiring="log", mask=None):
        """By site, the sum of the paths from there to the end; and by edge, its share of the sum from the start.

        In the "log" semiring a sum is the log of the sum of exp(score), and a share is a probability. In "max" it is
        the best score, and the edges of the first best path have a share of 1. If the mask leaves no path, the sum is
        -inf and every share is 0.
        """
        if semiring not in ("log", "max"):
            raise ValueError(f"semiring is {semiring!r}; it must be 'log' or 'max'")
        cdef Semiring ring = Semiring(log_add, log_split) if semiring == "log" else Semiring(max_add, max_split)
        cdef const double[::1] by_edge = self.checked(scores)
        cdef const unsigned char[::1] allowed = None if mask is None else np.ascontiguousarray(mask, bool).view("B")
        if mask is not None and allowed.shape[0] != len(self):
            raise ValueError(f"the lattice has {len(self)} edges, but the mask {allowed.shape[0]}")
        sums, shares = np.zeros(self.size + 1), np.empty(len(self))
        cdef double[::1] to_go = sums, share = shares, reached = np.zeros(self.size + 1)
        cdef Py_ssize_t site, edge, first, end
        cdef double way, top
        for site in range(self.size - 1, -1, -1):
            first, end, top = self.sites[site].first, self.sites[site + 1].first, -INFINITY
            for edge in range(first, end):
                way = by_edge[edge] + to_go[self.targets[edge]] if mask is None or allowed[edge] else -INFINITY
                share[edge], top = way, max(top, way)
            to_go[site] = ring.add(&share[first], end - first, top)
        reached[0] = mask is None or to_go[0] > -INFINITY
        for site in range(self.size):
            first, end = self.sites[site].first, self.sites[site + 1].first
            if reached[site] == 0:
                memset(&share[first], 0, (end - first) * sizeof(double))
                continue
            ring.split(&share[first], end - first, to_go[site], reached[site])
            for edge in range(first, end):
                reached[self.targets[edge]] += share[edge]
        return sums, shares

    def marginals(self, scores, mask=None):
        """The log of the sum of exp(score) over all paths, and each edge's share of that sum."""
        to_go, shares = self.forward_backward(scores, "log", mask)
        return to_go.item(0), shares

    def best_path(self, scores, mask=None):
        """The score of the best path (Viterbi), its edges and its options. It has none if the mask leaves no path."""
        to_go, shares = self.forward_backward(scores, "max", mask)
        cdef const double[::1] share = shares
        cdef Py_ssize_t edge = 0, site = 0
        cdef list edges = [], options = []
        while edge < share.shape[0]:
            if share[edge]:
                edges.append(edge)
                options.append(edge - self.sites[site].first)
                site = self.targets[edge]
                edge = self.sites[site].first
            else:
                edge += 1
        return to_go.item(0), edges, options

    def learn(self, gradient):
        """Update the learners against a gradient of the edges' scores."""
        cdef const double[::1] by_edge = self.checked(gradient)
        cdef float[::1] by_option = np.empty(self.widest + 1, np.float32)
        cdef Query decision = Query()
        cdef Py_ssize_t site, edge, first
        cdef double largest
        for classifier in self.classifiers:
            (<Classifier>classifier).learner().begin()
        for site in range(self.size):
            if site & 1023 == 1023:
                PyErr_CheckSignals()
            first, largest = self.sites[site].first, 0
            for edge in range(first, self.sites[site + 1].first):
                by_option[edge - first] = by_edge[edge] * self.sites[site].weight
                largest = max(largest, fabs(by_option[edge - first]))
            if largest > 1e-3 * min(1, self.sites[site].weight) and self.sites[site + 1].first > first + 1:
                (<Learner>self.load(site, decision).scorer).push(decision, &by_option[0])
        for classifier in self.classifiers:
            (<Learner>classifier.scorer).commit()

    def by_action(self, amounts):
        """For each step, the sum of the edges' amounts by action."""
        cdef const double[::1] by_edge = self.checked(amounts)
        cdef double[::1] sums = np.zeros(self.widest + 1)
        cdef list steps = [{} for _ in range(self.steps)]
        cdef Py_ssize_t site, option, first
        for site in range(self.size):
            first = self.sites[site].first
            for option in range(self.sites[site + 1].first - first):
                sums[option] += by_edge[first + option]
            if site + 1 == self.size or not alike(&self.sites[site]):
                step, exits = self.exits(site)
                for option, (_, action, _) in enumerate(exits):
                    steps[step][action] = steps[step].get(action, 0.0) + sums[option]
                    sums[option] = 0
        return steps

    def exits(self, Py_ssize_t site):
        """A site's step and, by option, its edges as (edge, action, next site). The end has none."""
        if not 0 <= site < self.size:
            return self.steps, []
        cdef Query decision = Query()
        cdef Classifier classifier = self.load(site, decision)
        cdef Py_ssize_t i, first = self.sites[site].first
        if decision.size == 1:
            actions = [<object>self.sites[site].features]
        elif decision.options is None:
            actions = range(decision.size)
        else:
            actions = [classifier.actions.values[decision.options.indices[i]] for i in range(decision.size)]
        return self.sites[site].step, [(first + i, actions[i], self.targets[first + i]) for i in range(decision.size)]

    cdef object edge_table(self):
        if self.table is not None:
            return self.table
        table = np.empty((4, len(self)), np.intp)
        cdef Py_ssize_t[:, ::1] out = table
        cdef Py_ssize_t site, edge, first
        cdef dict known = {}  # by `repr`, under which True and 1 differ: each action's place, and the action
        cdef list places = []
        for site in range(self.size):
            if site == 0 or not alike(&self.sites[site - 1]):
                places = [known.setdefault(repr(each), (len(known), each))[0] for _, each, _ in self.exits(site)[1]]
            first = self.sites[site].first
            for edge in range(first, self.sites[site + 1].first):
                out[0, edge], out[1, edge] = site, self.targets[edge]
                out[2, edge], out[3, edge] = self.sites[site].step, places[edge - first]
        table.flags.writeable = False
        self.values, self.table = tuple([each for _, each in known.values()]), table
        return table

    cdef Classifier load(self, Py_ssize_t site, Query decision):
        """Make `decision` stand for a site, and return the site's classifier."""
        decision.size = self.sites[site + 1].first - self.sites[site].first
        decision.options, decision.weight = <Options>self.sites[site].options, self.sites[site].weight
        if decision.size > 1 and decision.options is None:
            decision.candidates = <list>self.sites[site].features
        elif decision.size > 1:
            decision.example = <Example>self.sites[site].features
        decision.context, decision.n_context = self.contexts + site * self.n_context, self.n_context
        return <Classifier>self.classifiers[self.sites[site].classifier]

    cdef const double[::1] checked(self, by_edge):
        if len(by_edge) != len(self):
            raise ValueError(f"the lattice has {len(self)} edges, not {len(by_edge)}")
        return np.ascontiguousarray(by_edge, np.float64)


cdef Py_ssize_t footprint(Example example):
    """An example's bytes, with those of the strings that it was made from if nothing else holds them."""
    return 150 + 12 * example.room + 80 * example.size * (Py_REFCNT(example.source) <= 2)


cdef inline bint alike(const Site* site) noexcept:
    """Whether a site and the next are at one step and have the same actions to choose from."""
    cdef int size = site[1].first - site[0].first
    return (
        size > 1 and size == site[2].first - site[1].first and site[0].step == site[1].step
        and site[0].classifier == site[1].classifier and site[0].options == site[1].options
    )
