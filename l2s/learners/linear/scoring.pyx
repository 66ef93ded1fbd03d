"""Scores as sums of the rows that a decision's features lead to."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.string cimport memcpy, memset

from l2s._util.csrc cimport LANES, l2s_table_expect, l2s_table_expect_rows, prefetch
from l2s.features.example cimport Bag, Vector
from l2s.learners.interface cimport candidate
from l2s.learners.linear.score_cache cimport claim, holds
from l2s._util.memory cimport resized

from l2s._util import limits
from l2s.errors import L2SError

cdef Py_ssize_t MOST_CONTEXT = limits.HISTORY + 1


cdef class Scoring:
    """Adds up the current weights' rows. No method calls Python, so threads can share the buffers."""

    def __cinit__(self, Weights weights not None):
        self.weights = weights

    def __dealloc__(self):
        PyMem_Free(self.sums)
        PyMem_Free(self.keys)
        PyMem_Free(self.values)

    cdef int fit_buffers(self) except -1 with gil:
        self.sums = <float*>resized(self.sums, self.weights.lanes * sizeof(float))
        self.examples = ScoreCache(self.weights.lanes, 1 << 17)
        return 0

    cdef int make_room(self, Py_ssize_t room) except -1 with gil:
        self.keys = <uint64_t*>resized(self.keys, 2 * room * sizeof(uint64_t))
        self.values = <float*>resized(self.values, 2 * room * sizeof(float))
        self.room = 2 * room
        return 0

    cdef float lag(self) noexcept nogil:
        return 0

    cdef int add_example(self, Example example, float* sums) except -1 nogil:
        self.weights.add_rows(self.gather(example, example.n_bags, NULL, 0)[0], 0, sums)
        return 0

    cdef int score(self, Query decision, float* scores) except -1 nogil:
        cdef Py_ssize_t i, lanes = self.weights.lanes
        self.fit_to_weights()
        if decision.options is None:
            for i in range(decision.size):
                scores[i] = self.example_sums(<Example>candidate(decision, i))[0]
            return 0
        if decision.example is None:
            memset(self.sums, 0, lanes * sizeof(float))
        else:
            memcpy(self.sums, self.example_sums(decision.example), lanes * sizeof(float))
        self.weights.add_rows(l2s_features(decision.context, NULL, decision.n_context), self.lag(), self.sums)
        cdef const int* indices = decision.options.indices
        if decision.size <= lanes and indices[decision.size - 1] == decision.size - 1:
            memcpy(scores, self.sums, decision.size * sizeof(float))
        else:
            for i in range(decision.size):
                scores[i] = self.sums[indices[i]] if indices[i] < lanes else 0
        return 0

    cdef void expect(self, Example near, Example far) noexcept:
        cdef Py_ssize_t b
        for b in range(far.n_bags):
            prefetch(far.bags[b])
        l2s_table_expect(&self.weights.table, near.keys, near.size)
        for b in range(near.n_bags):
            prefetch(near.bags[b].keys)

    cdef list contributions(self, Query decision, Py_ssize_t option):
        cdef bint chooses = decision.options is None
        cdef Example example = <Example>decision.candidates[option] if chooses else decision.example
        cdef Py_ssize_t lane = 0 if chooses else decision.options.indices[option]
        if lane >= self.weights.lanes:
            return []
        self.fit_to_weights()
        cdef l2s_features one, found = self.gather(
            example, example.n_bags, decision.context, 0 if chooses else decision.n_context
        )[0]
        keys = (<char*>found.keys)[:found.size * sizeof(uint64_t)]
        amounts = bytearray(found.size * sizeof(float))
        cdef size_t i
        for i in range(found.size):
            memset(self.sums, 0, self.weights.lanes * sizeof(float))
            one.keys, one.size = found.keys + i, 1
            one.values = found.values + i if found.values else NULL
            self.weights.add_rows(one, self.lag(), self.sums)
            (<float*><char*>amounts)[i] = self.sums[lane]
        return list(zip(memoryview(keys).cast("Q"), memoryview(amounts).cast("f")))

    cdef const float* example_sums(self, Example example) except NULL nogil:
        if example.width and example.width != self.weights.width and self.weights.width:
            refuse_width(example.width, self.weights.width)
        cdef float* sums = self.examples.row(example.digest >> 32)
        cdef uint64_t tag = self.tag(example.digest)
        if not holds(sums, tag):
            claim(sums, 0)  # in case the sum fails
            memset(sums, 0, self.weights.lanes * sizeof(float))
            self.add_example(example, sums)
            claim(sums, tag)
        return sums

    cdef l2s_features* gather(self, Example example, int n_bags, const uint64_t* more, int n_more) except NULL nogil:
        """An example's own features, its first `n_bags` bags and some more keys, centred."""
        cdef Py_ssize_t b, i, size = example.size, room = size + MOST_CONTEXT + self.weights.centre.size
        for b in range(n_bags):
            room += example.bags[b].size
        for b in range(example.n_vectors):
            room += example.vectors[b].size
        if room > self.room:
            self.make_room(room)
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
        self.gathered = l2s_features(keys, NULL, size)
        if example.values == NULL and example.n_vectors == 0 and self.weights.centre.size == 0:
            return &self.gathered
        for i in range(size):
            self.values[i] = example.values[i] if example.values and i < example.size else 1
        cdef float* values = self.values
        cdef Vector vector
        for b in range(example.n_vectors):
            vector = example.vectors[b]
            memcpy(keys + size, vector.keys, vector.size * sizeof(uint64_t))
            for i in range(vector.size):
                values[size + i] = vector.levels[i] + <float>0.5
            size += vector.size
        if self.weights.centre.size:
            size = self.weights.centre.subtract(keys, self.values, size)
        self.gathered = l2s_features(keys, self.values, size)
        return &self.gathered


cdef int refuse_width(Py_ssize_t width, Py_ssize_t trained) except -1 with gil:
    raise L2SError(
        f"the features are {width} columns wide, but this learner was trained on {trained}; "
        "give decisions of another kind their own `learner=`"
    )


@cython.final
cdef class ThinnedScoring(Scoring):
    """Adds up the current weights' rows, less a random share of each example's features."""

    cdef l2s_features* gather(self, Example example, int n_bags, const uint64_t* more, int n_more) except NULL nogil:
        cdef l2s_features* features = Scoring.gather(self, example, n_bags, NULL, 0)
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
cdef class AveragedScoring(Scoring):
    """Adds up the averaged weights' rows. These seldom change, so a bag's sum is worth keeping."""

    cdef int fit_buffers(self) except -1 with gil:
        self.bags = ScoreCache(self.weights.lanes, min(<size_t>1 << 24, 1024 * self.weights.table.count))
        return Scoring.fit_buffers(self)

    cdef float lag(self) noexcept nogil:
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

    cdef int add_example(self, Example example, float* sums) except -1 nogil:
        cdef Py_ssize_t b, lane, lanes = self.weights.lanes
        cdef float lag = self.weights.lag()
        cdef const Bag* bag
        cdef float* row
        self.weights.add_rows(self.gather(example, 0, NULL, 0)[0], lag, sums)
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
