"""The linear learner: AdaGrad steps to learn, and an average to predict."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memset

from l2s._util.csrc cimport fold, l2s_duel, l2s_regression, l2s_table_find, to_key, uniform
from l2s.features.hashing cimport BIAS
from l2s.learners.interface cimport candidate
from l2s.learners.linear.scoring cimport ThinnedScoring
from l2s._util.memory cimport resized

from l2s.learners.linear import serialize

cdef float DROPOUT_SLACK = 6  # how much of its lead a decision may lose to dropout
cdef float FIRST_LAYER = 4  # of a weighted regret: see `update`


@cython.final
cdef class LinearScorer(Scorer):
    """Scores with the average of some weights."""

    def __cinit__(self, Weights weights not None):
        self.scoring, self.adds_history = AveragedScoring(weights), True

    def state(self, resumable):
        return {"weights": serialize.state_of(self.scoring.weights.copy(False)), "unit": ([], 0)}

    cdef int score(self, Query decision, float* scores) except -1:
        return self.scoring.score(decision, scores)

    cdef int expect(self, PyObject** features, Py_ssize_t size) except -1:
        return self.scoring.expect(features, size)

    cdef list contributions(self, Query decision, Py_ssize_t option):
        return self.scoring.contributions(decision, option)

    cdef int nudge(self, Query decision, Py_ssize_t option, float amount) except -1:
        cdef bint chooses = decision.options is None
        cdef Example example = <Example>decision.candidates[option] if chooses else decision.example
        cdef l2s_features features = self.scoring.gather(example, example.n_bags, NULL, 0)[0]
        return self.scoring.weights.nudge(features, 0 if chooses else decision.options.indices[option], amount)


@cython.final
cdef class LinearLearner(Learner):
    """The learner that `Linear` describes.

    If it `adds_candidates`, a decision's candidates are the parts of one sum. They share one step, and since they
    are of any kind they are neither centred nor held to one width.
    """

    def __cinit__(self, settings, Weights weights not None, unit=([], 0), bint adds_candidates=False):
        self.settings, self.rate, self.margin = settings, settings.rate, settings.margin
        self.damping, self.admission, self.adds_candidates = settings.damping, settings.admission, adds_candidates
        self.loss = l2s_regression if settings.loss == "regression" else l2s_duel
        self.weights, self.scoring, self.average = weights, Scoring(weights), LinearScorer(weights)
        self.pushed = Gradient(weights)
        gaps, self.lessons = unit
        if type(gaps) is float:  # formats 1 and 2 hold the gaps' sum
            gaps = [(gaps / max(1, self.lessons), self.lessons)]
        self.gap, self.adds_history = Unit(gaps), True
        self.training_scoring = self.scoring
        if settings.dropout:
            self.training_scoring = ThinnedScoring(weights)
            (<ThinnedScoring>self.training_scoring).threshold = int(settings.dropout * 2.0**64)

    def __dealloc__(self):
        PyMem_Free(self.buffer)
        PyMem_Free(self.by_action)

    def averaged(self):
        return self.average

    def snapshot(self):
        return LinearScorer(self.weights.frozen())

    def go_online(self):
        # With no inertia at all, the noise of the first few steps would go straight into the predictions.
        self.weights.go_online(min(self.lessons // 100, 2000))

    def end_pass(self):
        if (self.settings.l1 or self.settings.l2) and self.n_examples:
            rate = self.rate / sqrt(max(1, self.n_features / self.n_examples + (not self.weights.table.ranks)))
            self.weights.penalise(self.settings.l1, self.settings.l2, rate, self.damping)
        self.n_features = self.n_examples = 0

    def copy(self):
        unit = self.gap.state(), self.lessons
        return LinearLearner(self.settings, self.weights.copy(True), unit, self.adds_candidates)

    def state(self, resumable):
        weights = self.weights if resumable else self.weights.copy(False)
        return {"weights": serialize.state_of(weights), "unit": (self.gap.state(), self.lessons)}

    def changes(self, LinearLearner base not None):
        unit = self.gap.state(base.gap), self.lessons - base.lessons
        return {"weights": serialize.state_of(self.weights, base.weights), "unit": unit}

    def absorb(self, changes):
        serialize.absorb(self.weights, changes["weights"])
        self.gap.absorb(changes["unit"][0])
        self.lessons += changes["unit"][1]

    cdef int score(self, Query decision, float* scores) except -1:
        return self.scoring.score(decision, scores)

    cdef int expect(self, PyObject** features, Py_ssize_t size) except -1:
        return self.scoring.expect(features, size)

    cdef int learn(self, Query decision, const double* costs) except -1:
        return self.update(decision, costs)

    cdef int update(self, Query decision, const double* costs) except -1 nogil:
        """A huge gradient would freeze AdaGrad for good. So a duel's regrets are cut into layers, each twice as thick
        as the last, whose gradients sum to the whole. Once the dear options are out of the running, the rest is idle.
        """
        cdef Py_ssize_t i, size = decision.size
        self.make_room(decision)
        cdef float* regrets = self.buffer
        cdef float* layer = regrets + size
        cdef float* scores = layer + size
        cdef float* gradient = scores + size
        cdef float weight = min(decision.weight, 1e6), left = self.measure(costs, size, regrets) if weight else 0
        if left == 0:
            return 0
        # Most decisions were right by a wide margin when they were made, and need no second look.
        cdef float wide = self.margin + (DROPOUT_SLACK if self.training_scoring is not self.scoring else 0)
        cdef bint worthwhile = not decision.scored or self.loss(decision.scores, regrets, size, wide, gradient)
        cdef float thickness = FIRST_LAYER / weight if self.loss == l2s_duel else left
        if worthwhile:
            self.thinned_scores(decision, scores)
        self.weights.tick()
        while worthwhile:
            for i in range(size):
                layer[i] = min(regrets[i], thickness)
                regrets[i] -= layer[i]
            if not self.loss(scores, layer, size, self.margin, gradient):
                break
            for i in range(size):
                gradient[i] *= weight
            self.step(decision, gradient)
            left, thickness = left - thickness, 2 * thickness
            worthwhile = left > 0
            if worthwhile:
                self.training_scoring.score(decision, scores)
        return 0

    cdef double per_cost(self, double gap) noexcept:
        self.gap.add(gap, 1)
        return self.gap.inverse

    cdef int training_scores(self, Query decision, float* scores) except -1:
        return self.thinned_scores(decision, scores)

    cdef int thinned_scores(self, Query decision, float* scores) except -1 nogil:
        self.draw_mask(self.weights.ticks)
        return self.training_scoring.score(decision, scores)

    cdef void draw_mask(self, double ticks) noexcept nogil:
        """Choose the features that dropout leaves out of the update that follows so many ticks."""
        if self.training_scoring is not self.scoring:
            (<ThinnedScoring>self.training_scoring).seed = to_key(fold(BIAS, <uint64_t>ticks))

    cdef int begin(self) except -1:
        self.lessons += 1
        self.weights.tick()
        self.pushed.clear()  # of an update that an exception cut short
        return 0

    cdef int push(self, Query decision, const float* gradient) except -1:
        """For `predict`, a decision without a context stands for its example alone, and one without an example for
        its context alone: the history keys, then the bias.
        """
        self.make_room(decision)
        if self.adds_candidates and decision.options is None:
            return self.step(decision, gradient)
        return self.pushed.add(decision, gradient)

    cdef int commit(self) except -1:
        cdef Gradient pushed = self.pushed
        cdef Example example
        cdef l2s_features features
        cdef Py_ssize_t pool
        pushed.drop_faint()
        # The means move first: equal values must still be equal once they are centred, or they would not cancel.
        for pool in range(pushed.n_pools):
            if pushed.has_example(pool):
                self.observe(<Example>pushed.pools[pool].example)
        self.draw_mask(self.weights.ticks - 1)
        for pool in range(pushed.n_pools):
            if pushed.has_example(pool):
                example = <Example>pushed.pools[pool].example
                features = self.training_scoring.gather(example, example.n_bags, NULL, 0)[0]
                pushed.add_features(pool, self.admitted(features) if self.admission < 1 else features)
        pushed.descend(self.rate, self.damping)
        pushed.clear()
        return 0

    cdef int make_room(self, Query decision) except -1 nogil:
        if self.weights.table.buckets.size:
            self.weights.thaw()
        self.weights.table.ranks = decision.options is None
        if decision.options is not None:
            self.weights.cover(decision.options.indices[decision.size - 1] + 1)
        return self.fit_buffers(decision) if self.lanes != self.weights.lanes or decision.size > self.room else 0

    cdef int fit_buffers(self, Query decision) except -1 with gil:
        if self.lanes != self.weights.lanes:
            self.by_action = <float*>resized(self.by_action, self.weights.lanes * sizeof(float))
            self.lanes = self.weights.lanes
        if decision.size > self.room:
            self.buffer, self.room = <float*>resized(self.buffer, 4 * decision.size * sizeof(float)), decision.size
        return 0

    cdef float measure(self, const double* costs, Py_ssize_t size, float* regrets) noexcept nogil:
        """Fill in each option's excess over the least cost, and return the largest: 0 if all tie."""
        cdef double regret, least = costs[0], gap = INFINITY
        cdef Py_ssize_t i
        for i in range(size):
            least = min(least, costs[i])
        cdef double rounding = 1e-12 * fabs(least)  # equal losses, summed in another order
        for i in range(size):
            regret = costs[i] - least
            gap = min(gap, regret if regret > rounding else INFINITY)
        if gap == INFINITY:
            return 0
        self.gap.add(gap, 1)
        self.lessons += 1
        cdef float largest = 0
        for i in range(size):
            regret = costs[i] - least
            regrets[i] = <float>min(regret * self.gap.inverse, 1e6) if regret > rounding else 0
            largest = max(largest, regrets[i])
        return largest

    cdef void spread(self, Query decision, const float* gradient) noexcept nogil:
        cdef Py_ssize_t i
        memset(self.by_action, 0, self.lanes * sizeof(float))
        for i in range(decision.size):
            self.by_action[decision.options.indices[i]] = gradient[i]

    cdef int step(self, Query decision, const float* gradient) except -1 nogil:
        """Step against a gradient by option."""
        if decision.options is not None:
            self.spread(decision, gradient)
            return self.step_example(decision.example, decision.context, decision.n_context, self.by_action)
        cdef Py_ssize_t i
        memset(self.by_action, 0, self.lanes * sizeof(float))
        for i in range(decision.size):
            self.by_action[0] = gradient[i]
            if self.adds_candidates:
                self.step_part(<Example>candidate(decision, i), self.rate / sqrt(decision.size))
            elif gradient[i] != 0:
                self.step_example(<Example>candidate(decision, i), NULL, 0, self.by_action)
        return 0

    cdef int step_part(self, Example part, float rate) except -1 nogil:
        return self.weights.step(self.scoring.gather(part, part.n_bags, NULL, 0)[0], self.by_action, rate, self.damping)

    cdef int step_example(self, Example example, const uint64_t* more, int n_more, const float* slope) except -1 nogil:
        self.observe(example)
        cdef l2s_features features = self.training_scoring.gather(example, example.n_bags, more, n_more)[0]
        if self.admission < 1:
            features = self.admitted(features)
        return self.weights.step(features, slope, self.rate, self.damping)

    cdef int observe(self, Example example) except -1 nogil:
        cdef Py_ssize_t b
        self.n_features, self.n_examples = self.n_features + example.size, self.n_examples + 1
        for b in range(example.n_bags):
            self.n_features += example.bags[b].size
        self.weights.width = self.weights.width or example.width
        return self.weights.centre.observe(l2s_features(example.keys, example.values, example.size))

    cdef l2s_features admitted(self, l2s_features features) noexcept nogil:
        """The gathered features, less those that have no row and do not win one now."""
        cdef size_t i, kept = 0
        cdef uint64_t key
        for i in range(features.size):
            key = self.training_scoring.keys[kept] = features.keys[i]
            if features.values:
                self.training_scoring.values[kept] = features.values[i]
            kept += l2s_table_find(&self.weights.table, key).key != 0 or uniform(self.lessons, key) < self.admission
        features.size = kept
        return features
