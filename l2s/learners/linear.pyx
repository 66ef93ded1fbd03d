"""The linear learner: sums of rows to score, AdaGrad steps to learn, and an average to predict."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from l2s.csrc cimport (
    LANES, fold, l2s_duel, l2s_features, l2s_loss, l2s_regression, l2s_table_expect, l2s_table_expect_rows, prefetch,
    l2s_table_find, to_key, uniform,
)
from l2s.features.example cimport Bag, Example
from l2s.features.hashing cimport BIAS
from l2s.learners.interface cimport Decision, Learner, Scorer
from l2s.learners.memo cimport Memo, claim, holds
from l2s.learners.weights cimport Weights
from l2s.memory cimport resized

from l2s import limits
from l2s.errors import L2SError

cdef Py_ssize_t MOST_CONTEXT = limits.HISTORY + 1
cdef float DROPOUT_SLACK = 6  # how much of its lead a decision may lose to dropout


@cython.internal
cdef class Sums:
    """Adds up the current weights' rows. No method calls Python, so threads can share the buffers."""

    cdef Weights weights
    cdef Memo examples  # recent examples' sums, so that a revisit adds only its history's rows
    cdef float* sums  # [examples.lanes]
    cdef uint64_t* keys  # [room], what `gather` returns
    cdef float* values
    cdef Py_ssize_t room

    def __cinit__(self, Weights weights not None):
        self.weights = weights

    def __dealloc__(self):
        PyMem_Free(self.sums)
        PyMem_Free(self.keys)
        PyMem_Free(self.values)

    cdef int fit_buffers(self) except -1:
        self.sums = <float*>resized(self.sums, self.weights.lanes * sizeof(float))
        self.examples = Memo(self.weights.lanes, 1 << 17)
        return 0

    cdef float lag(self) noexcept:
        return 0

    cdef int add_example(self, Example example, float* sums) except -1:
        self.weights.add_rows(self.gather(example, example.n_bags, NULL, 0), 0, sums)
        return 0

    cdef int score(self, Decision decision, float* scores) except -1:
        cdef Py_ssize_t i, lanes = self.weights.lanes
        if self.examples is None or self.examples.lanes != lanes:
            self.fit_buffers()
        if decision.options is None:
            for i in range(decision.size):
                scores[i] = self.example_sums(<Example>decision.candidates[i])[0]
            return 0
        memcpy(self.sums, self.example_sums(decision.example), lanes * sizeof(float))
        self.weights.add_rows(l2s_features(decision.context, NULL, decision.n_context), self.lag(), self.sums)
        cdef const int* indices = decision.options.indices
        for i in range(decision.size):
            scores[i] = self.sums[indices[i]] if indices[i] < lanes else 0
        return 0

    cdef void expect(self, Example near, Example far) noexcept:
        cdef Py_ssize_t b
        for b in range(far.n_bags):
            prefetch(far.bags[b].keys)

    cdef inline const float* example_sums(self, Example example) except NULL:
        if example.width and example.width != self.weights.width and self.weights.width:
            raise L2SError(
                f"the features are {example.width} columns wide, but this learner was trained on "
                f"{self.weights.width}; give decisions of another kind their own `learner=`"
            )
        cdef float* sums = self.examples.row(example.digest >> 32)
        cdef uint64_t tag = self.tag(example.digest)
        if not holds(sums, tag):
            claim(sums, 0)  # in case the sum fails
            memset(sums, 0, self.weights.lanes * sizeof(float))
            self.add_example(example, sums)
            claim(sums, tag)
        return sums

    cdef inline uint64_t tag(self, uint64_t digest) noexcept:
        return fold(digest, self.weights.version) | 1

    cdef l2s_features gather(self, Example example, int n_bags, const uint64_t* more, int n_more) except *:
        """An example's own features, its first `n_bags` bags and some more keys, centred."""
        cdef Py_ssize_t b, i, size = example.size, room = size + MOST_CONTEXT + self.weights.centre.size
        for b in range(n_bags):
            room += example.bags[b].size
        if room > self.room:
            self.keys = <uint64_t*>resized(self.keys, 2 * room * sizeof(uint64_t))
            self.values = <float*>resized(self.values, 2 * room * sizeof(float))
            self.room = 2 * room
        cdef uint64_t* keys = self.keys
        for i in range(size):
            keys[i] = example.keys[i]
        for b in range(n_bags):
            for i in range(example.bags[b].size):
                keys[size + i] = example.bags[b].keys[i]
            size += example.bags[b].size
        for i in range(n_more):
            keys[size + i] = more[i]
        size += n_more
        if example.values == NULL and self.weights.centre.size == 0:
            return l2s_features(keys, NULL, size)
        for i in range(size):
            self.values[i] = example.values[i] if example.values and i < example.size else 1
        if self.weights.centre.size:
            size = self.weights.centre.subtract(keys, self.values, size)
        return l2s_features(keys, self.values, size)


@cython.final
@cython.internal
cdef class ThinnedSums(Sums):
    """Adds up the current weights' rows, less a random share of each example's features."""

    cdef uint64_t threshold  # a feature is left out if its draw is below this
    cdef uint64_t seed

    cdef l2s_features gather(self, Example example, int n_bags, const uint64_t* more, int n_more) except *:
        cdef l2s_features features = Sums.gather(self, example, n_bags, NULL, 0)
        cdef size_t i, kept = 0
        for i in range(features.size):
            self.keys[kept] = self.keys[i]
            if features.values:
                self.values[kept] = self.values[i]
            kept += fold(self.keys[i], self.seed) >= self.threshold
        for i in range(<size_t>n_more):
            self.keys[kept + i], self.values[kept + i] = more[i], 1
        features.size = kept + n_more
        return features


@cython.final
@cython.internal
cdef class AveragedSums(Sums):
    """Adds up the averaged weights' rows. These seldom change, so a bag's sum is worth keeping."""

    cdef Memo bags

    cdef int fit_buffers(self) except -1:
        self.bags = Memo(self.weights.lanes, min(<size_t>1 << 24, 1024 * self.weights.table.count))
        return Sums.fit_buffers(self)

    cdef float lag(self) noexcept:
        return self.weights.lag()

    cdef void expect(self, Example near, Example far) noexcept:
        cdef Py_ssize_t b
        cdef float* row
        l2s_table_expect(&self.weights.table, far.keys, far.size)
        l2s_table_expect_rows(&self.weights.table, near.keys, near.size)
        if self.bags is None:
            return
        for b in range(near.n_bags):
            if not holds(self.bags.row(near.bags[b].serial), self.tag(near.bags[b].digest)):
                l2s_table_expect(&self.weights.table, near.bags[b].keys, near.bags[b].size)
        for b in range(far.n_bags):
            row = self.bags.row(far.bags[b].serial)
            prefetch(row - LANES)
            prefetch(row + LANES)

    cdef int add_example(self, Example example, float* sums) except -1:
        cdef Py_ssize_t b, lane, lanes = self.weights.lanes
        cdef float lag = self.weights.lag()
        cdef const Bag* bag
        cdef float* row
        self.weights.add_rows(self.gather(example, 0, NULL, 0), lag, sums)
        for b in range(example.n_bags):
            bag = example.bags[b]
            row = self.bags.row(bag.serial)
            if not holds(row, self.tag(bag.digest)):
                claim(row, self.tag(bag.digest))
                memset(row, 0, lanes * sizeof(float))
                self.weights.add_rows(l2s_features(bag.keys, NULL, bag.size), lag, row)
            for lane in range(lanes):
                sums[lane] += row[lane]
        return 0


@cython.final
cdef class LinearScorer(Scorer):
    """Scores with the average of some weights."""

    cdef AveragedSums sums

    def __cinit__(self, Weights weights not None):
        self.sums = AveragedSums(weights)

    def state(self, resumable):
        return {"weights": self.sums.weights.copy(False).state(), "unit": (0.0, 0)}

    cdef int score(self, Decision decision, float* scores) except -1:
        return self.sums.score(decision, scores)

    cdef void expect(self, Example near, Example far) noexcept:
        self.sums.expect(near, far)


@cython.final
cdef class LinearLearner(Learner):
    """The learner that `Linear` describes."""

    cdef object settings
    cdef l2s_loss loss
    cdef float rate, margin, damping, admission
    cdef Weights weights
    cdef Sums sums
    cdef Sums practice  # what steps are based on: `sums`, or with dropout a ThinnedSums
    cdef LinearScorer average
    # Costs are measured in the mean gap between the best and the next cost, so their unit does not matter.
    cdef double gap_total
    cdef float* buffer  # [room]
    cdef Py_ssize_t room

    def __cinit__(self, settings, Weights weights not None, unit=(0.0, 0)):
        self.settings, self.rate, self.margin = settings, settings.rate, settings.margin
        self.damping, self.admission = settings.damping, settings.admission
        self.loss = l2s_regression if settings.loss == "regression" else l2s_duel
        self.weights, self.sums, self.average = weights, Sums(weights), LinearScorer(weights)
        self.gap_total, self.lessons = unit
        self.practice = self.sums
        if settings.dropout:
            self.practice = ThinnedSums(weights)
            (<ThinnedSums>self.practice).threshold = int(settings.dropout * 2.0**64)

    def __dealloc__(self):
        PyMem_Free(self.buffer)

    def averaged(self):
        return self.average

    def snapshot(self):
        return LinearScorer(self.weights.copy(False))

    def copy(self):
        return LinearLearner(self.settings, self.weights.copy(True), (self.gap_total, self.lessons))

    def state(self, resumable):
        weights = self.weights if resumable else self.weights.copy(False)
        return {"weights": weights.state(), "unit": (self.gap_total, self.lessons)}

    cdef int score(self, Decision decision, float* scores) except -1:
        return self.sums.score(decision, scores)

    cdef void expect(self, Example near, Example far) noexcept:
        self.sums.expect(near, far)

    cdef int learn(self, Decision decision, const double* costs) except -1:
        cdef Py_ssize_t i, size = decision.size
        if decision.options is not None:
            self.weights.cover(decision.options.indices[size - 1] + 1)
        if 3 * size + self.weights.lanes > self.room:
            self.buffer = <float*>resized(self.buffer, (3 * size + self.weights.lanes) * sizeof(float))
            self.room = 3 * size + self.weights.lanes
        cdef float* regrets = self.buffer
        cdef float* scores = regrets + size
        cdef float* gradient = scores + size
        cdef double weight = self.measure(costs, size, decision.weight, regrets)
        if weight == 0:
            return 0
        # Most decisions were right by a wide margin when they were made, and need no second look.
        cdef float wide = self.margin
        if self.practice is not self.sums:
            (<ThinnedSums>self.practice).seed, wide = to_key(fold(BIAS, self.lessons)), wide + DROPOUT_SLACK
        cdef bint worthwhile = not decision.scored or self.loss(decision.scores, regrets, size, wide, gradient)
        if worthwhile:
            self.practice.score(decision, scores)
            worthwhile = self.loss(scores, regrets, size, self.margin, gradient)
        self.weights.tick()
        if worthwhile:
            for i in range(size):
                gradient[i] *= weight
            self.step(decision, gradient, gradient + size)
        return 0

    cdef double measure(self, const double* costs, Py_ssize_t size, double weight, float* regrets) noexcept:
        """Fill in each option's excess over the least cost. Return the weight to give them, 0 if all tie."""
        cdef double regret, least = costs[0], gap = INFINITY
        cdef Py_ssize_t i
        for i in range(size):
            least = min(least, costs[i])
        cdef double rounding = 1e-12 * fabs(least)  # equal losses, summed in another order
        for i in range(size):
            regret = costs[i] - least
            gap = min(gap, regret if regret > rounding else INFINITY)
        if gap == INFINITY or weight == 0:
            return 0
        self.gap_total += gap
        self.lessons += 1
        cdef double scale = self.lessons / self.gap_total
        for i in range(size):
            regret = costs[i] - least
            regrets[i] = <float>min(regret * scale, 1e6) if regret > rounding else 0
        return min(weight, 1e6)

    cdef int step(self, Decision decision, const float* gradient, float* by_action) except -1:
        """Step against a gradient by option. `by_action` is room for `weights.lanes` floats."""
        cdef Py_ssize_t i
        memset(by_action, 0, self.weights.lanes * sizeof(float))
        if decision.options is not None:
            for i in range(decision.size):
                by_action[decision.options.indices[i]] = gradient[i]
            return self.step_example(decision.example, decision.context, decision.n_context, by_action)
        for i in range(decision.size):
            if gradient[i] != 0:
                by_action[0] = gradient[i]
                self.step_example(<Example>decision.candidates[i], NULL, 0, by_action)
        return 0

    cdef int step_example(self, Example example, const uint64_t* more, int n_more, const float* gradient) except -1:
        self.weights.width = self.weights.width or example.width
        self.weights.centre.observe(l2s_features(example.keys, example.values, example.size))
        cdef l2s_features features = self.practice.gather(example, example.n_bags, more, n_more)
        if self.admission < 1:
            features = self.admitted(features)
        return self.weights.step(features, gradient, self.rate, self.damping)

    cdef l2s_features admitted(self, l2s_features features) noexcept:
        """The gathered features, less those that have no row and do not win one now."""
        cdef size_t i, kept = 0
        cdef uint64_t key
        for i in range(features.size):
            key = self.practice.keys[kept] = features.keys[i]
            if features.values:
                self.practice.values[kept] = features.values[i]
            kept += l2s_table_find(&self.weights.table, key).key != 0 or uniform(self.lessons, key) < self.admission
        features.size = kept
        return features
