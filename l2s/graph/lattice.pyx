"""A whole search graph in flat arrays, and the sums and maxima over its paths.

It does not depend on the weights, so it can be kept from epoch to epoch. Whatever belongs to the edges
(scores, losses, probabilities, gradients) is a numpy array by edge.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from cpython.ref cimport Py_REFCNT
from libc.math cimport INFINITY, exp, fabs, log

from l2s.features.example cimport Example
from l2s.learners.interface cimport Learner, Options
from l2s.graph.scores cimport log_partition

import numpy as np


@cython.final
cdef class Lattice:
    """Every decision that an item can lead to. `build_lattice` makes one."""

    def __dealloc__(self):
        PyMem_Free(self.sites)
        PyMem_Free(self.contexts)
        PyMem_Free(self.targets)

    def __len__(self):
        """The number of edges."""
        return self.sites[self.size].first if self.sites else 0

    @property
    def has_choice(self):
        """Whether some decision has more than one option."""
        return self.widest > 1

    @property
    def nbytes(self):
        """Roughly the memory that it takes, features included."""
        examples = [each for owner in self.owners for each in (owner if type(owner) is list else [owner])]
        features = sum([footprint(<Example>each) for each in examples if type(each) is Example])
        edges = len(self) * (5 if self.losses is None else 13)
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

    def best_to_go(self, scores):
        """By site, the score of the best way from there to the end."""
        cdef const double[::1] by_edge = self.checked(scores)
        values = np.zeros(self.size + 1)
        cdef double[::1] value = values
        cdef Py_ssize_t site, edge
        cdef double best
        for site in range(self.size - 1, -1, -1):
            best = -INFINITY
            for edge in range(self.sites[site].first, self.sites[site + 1].first):
                best = max(best, by_edge[edge] + value[self.targets[edge]])
            value[site] = best
        return values

    def best_path(self, scores):
        """The score of the best path (Viterbi), its edges and its options."""
        cdef const double[::1] by_edge = self.checked(scores), value = self.best_to_go(scores)
        cdef Py_ssize_t edge = 0, site = 0
        cdef list edges = [], options = []
        while site < self.size:
            for edge in range(self.sites[site].first, self.sites[site + 1].first):
                if by_edge[edge] + value[self.targets[edge]] == value[site]:
                    break
            edges.append(edge)
            options.append(edge - self.sites[site].first)
            site = self.targets[edge]
        return value[0], edges, options

    def marginals(self, scores):
        """The log of the sum of exp(score) over all paths, and each edge's share of that sum."""
        cdef const double[::1] by_edge = self.checked(scores)
        shares = np.zeros(len(self))
        cdef double[::1] share = shares, to_go = np.zeros(self.size + 1), reached = np.zeros(self.size + 1)
        cdef Py_ssize_t site, edge
        cdef double top, total, gap
        # Backwards, find each edge's probability given its site; forwards, multiply them out.
        for site in range(self.size - 1, -1, -1):
            top, total = -INFINITY, 0
            for edge in range(self.sites[site].first, self.sites[site + 1].first):
                top = max(top, by_edge[edge] + to_go[self.targets[edge]])
            for edge in range(self.sites[site].first, self.sites[site + 1].first):
                gap = by_edge[edge] + to_go[self.targets[edge]] - top
                share[edge] = 1 if gap == 0 else exp(gap) if gap > -40 else 0
                total += share[edge]
            to_go[site] = top if total == 1 else top + log(total)
            for edge in range(self.sites[site].first, self.sites[site + 1].first):
                share[edge] /= total if total else 1
        reached[0] = 1
        for site in range(self.size):
            for edge in range(self.sites[site].first, self.sites[site + 1].first):
                share[edge] *= reached[site]
                reached[self.targets[edge]] += share[edge]
        return to_go[0], shares

    def learn(self, gradient):
        """Update the learners against a gradient of the edges' scores."""
        cdef const double[::1] by_edge = self.checked(gradient)
        cdef float[::1] by_option = np.empty(self.widest + 1, np.float32)
        cdef Query decision = Query()
        cdef Py_ssize_t site, edge, first
        cdef double largest
        for classifier in self.classifiers:
            (<Learner?>classifier.scorer).begin()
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
        return by_edge


cdef Py_ssize_t footprint(Example example):
    """An example's bytes, with those of the strings that it was made from if nothing else holds them."""
    return 150 + 12 * example.room + 80 * example.size * (Py_REFCNT(example.source) <= 2)


cdef inline bint alike(const Site* site) noexcept:
    """Whether a site and the next are at one step and have the same actions to choose from."""
    cdef int size = site[1].first - site[0].first
    return (
        size > 1 and size == site[2].first - site[1].first
        and site[0].step == site[1].step and site[0].classifier == site[1].classifier and site[0].options == site[1].options
    )
