"""Scores as sums of the rows that a decision's features lead to."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from libc.string cimport memcpy

from l2s._util.csrc cimport LANES, RUN_KEYS, l2s_run, l2s_table_expect, prefetch, to_key
from l2s.features.example cimport Bag, Vector
from l2s.learners.interface cimport EXPECTED, candidate
from l2s.learners.linear.score_cache cimport claim, holds
from l2s.learners.linear.weights cimport kernels
from l2s._util.memory cimport resized

from l2s._util import limits
from l2s.errors import L2SError

cdef Py_ssize_t MOST_CONTEXT = limits.HISTORY + 1

cdef enum:
    BAGS_AT_ONCE = 16


# Sums that are due, to be made together.
cdef struct Batch:
    uint64_t keys[RUN_KEYS]
    l2s_run runs[RUN_KEYS]
    size_t n_keys
    size_t n_runs


cdef inline bint begin_run(Batch* batch, size_t size, float* sums) noexcept:
    """Add a run of so many keys, which must then be appended. False if there is no room for it."""
    if batch.n_keys + size > RUN_KEYS or batch.n_runs == RUN_KEYS:
        return False
    batch.runs[batch.n_runs] = l2s_run(sums, size)
    batch.n_runs += 1
    return True


cdef inline void append(Batch* batch, const uint64_t* keys, size_t size) noexcept:
    cdef size_t i, start = batch.n_keys
    for i in range(size):
        batch.keys[start + i] = keys[i]
    batch.n_keys = start + size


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
        self.weights.add_rows(self.gather(example, example.n_bags, NULL, 0)[0], 0, NULL, sums)
        return 0

    cdef int score(self, Query decision, float* scores) except -1 nogil:
        cdef Py_ssize_t i, lanes = self.weights.lanes
        self.fit_to_weights()
        if decision.options is None:
            return self.score_candidates(decision, scores)
        cdef const float* start = NULL
        if decision.example is not None:
            start = self.example_sums(decision.example)
        self.weights.add_rows(l2s_features(decision.context, NULL, decision.n_context), self.lag(), start, self.sums)
        cdef const int* indices = decision.options.indices
        if decision.size <= lanes and indices[decision.size - 1] == decision.size - 1:
            memcpy(scores, self.sums, decision.size * sizeof(float))
        else:
            for i in range(decision.size):
                scores[i] = self.sums[indices[i]] if indices[i] < lanes else 0
        return 0

    cdef int score_candidates(self, Query decision, float* scores) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(decision.size):
            scores[i] = self.example_sums(<Example>candidate(decision, i))[0]
        return 0

    cdef int expect(self, PyObject** features, Py_ssize_t size) except -1:
        """Cache the sums of those that are examples with no numbers in them."""
        if self.weights.centre.size or not self.weights.table.count:
            return 0
        self.fit_to_weights()
        cdef PyObject* due[EXPECTED]
        cdef Py_ssize_t i, n_due = 0
        size = min(size, EXPECTED, <Py_ssize_t>self.examples.mask // 4)  # more would evict one another
        for i in range(size):
            prefetch(features[i])
            prefetch(<char*>features[i] + 64)
            prefetch(<char*>features[i] + 128)
        for i in range(size):
            if type(<object>features[i]) is Example and self.can_batch(<Example>features[i]):
                if not holds(self.row_of(<Example>features[i]), self.tag((<Example>features[i]).digest)):
                    due[n_due], n_due = features[i], n_due + 1
        return self.sum_batch(due, n_due)

    cdef bint can_batch(self, Example example) noexcept nogil:
        return has_no_numbers(example) and example.n_vectors == 0

    cdef int sum_batch(self, PyObject** examples, Py_ssize_t size) except -1:
        cdef Batch batch
        cdef Example example
        cdef Py_ssize_t i, b, n_keys
        batch.n_keys = batch.n_runs = 0
        for i in range(size):
            example = <Example>examples[i]
            prefetch(example.keys)
            for b in range(example.n_bags):
                prefetch(example.bags[b])
        for i in range(size):
            example = <Example>examples[i]
            for b in range(example.n_bags):
                prefetch(example.bags[b].keys)
        for i in range(size):
            example = <Example>examples[i]
            n_keys = example.size
            for b in range(example.n_bags):
                n_keys += example.bags[b].size
            if begin_run(&batch, n_keys, self.row_of(example)):
                claim(self.row_of(example), self.tag(example.digest))
                append(&batch, example.keys, example.size)
                for b in range(example.n_bags):
                    append(&batch, example.bags[b].keys, example.bags[b].size)
        kernels.sum_runs(&self.weights.table, batch.keys, batch.runs, batch.n_runs, 0, self.weights.lanes)
        return 0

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
            one.keys, one.size = found.keys + i, 1
            one.values = found.values + i if found.values else NULL
            self.weights.add_rows(one, self.lag(), NULL, self.sums)
            (<float*><char*>amounts)[i] = self.sums[lane]
        return list(zip(memoryview(keys).cast("Q"), memoryview(amounts).cast("f")))

    cdef const float* example_sums(self, Example example) except NULL nogil:
        if example.width and example.width != self.weights.width and self.weights.width:
            refuse_width(example.width, self.weights.width)
        cdef float* sums = self.row_of(example)
        cdef uint64_t tag = self.tag(example.digest)
        if not holds(sums, tag):
            claim(sums, 0)  # in case the sum fails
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


cdef inline bint has_no_numbers(Example example) noexcept nogil:
    return example.values == NULL and example.width == 0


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
    """Adds up the averaged weights' rows. These seldom change, so a bag's or a vector's sum is worth keeping."""

    cdef int fit_buffers(self) except -1 with gil:
        self.bags = ScoreCache(self.weights.lanes, min(<size_t>1 << 24, 1024 * self.weights.table.count))
        self.vectors = ScoreCache(self.weights.lanes, min(<size_t>1 << 24, <size_t>100_000 * self.weights.lanes))
        return Scoring.fit_buffers(self)

    cdef float lag(self) noexcept nogil:
        return self.weights.lag()

    cdef bint can_batch(self, Example example) noexcept nogil:
        return has_no_numbers(example)

    cdef int sum_batch(self, PyObject** examples, Py_ssize_t size) except -1:
        cdef Batch batch
        cdef Example example
        cdef const Bag* bag
        cdef float* row
        cdef Py_ssize_t i, b, lane, lanes = self.weights.lanes
        cdef float lag = self.weights.lag()
        batch.n_keys = batch.n_runs = 0
        for i in range(size):
            example = <Example>examples[i]
            if not begin_run(&batch, example.size, self.row_of(example)):
                size = i
                break
            claim(self.row_of(example), <uint64_t>examples[i])  # even, and so no tag: the bags are yet to be added
            append(&batch, example.keys, example.size)
            for b in range(example.n_bags):
                row = self.bags.row(example.bags[b].serial)
                for lane in range(0, lanes + LANES, 16):
                    prefetch(row - LANES + lane)
            for b in range(example.n_vectors):
                prefetch(self.vectors.row(to_key(example.vectors[b].digest) >> 32))
        l2s_table_expect(&self.weights.table, batch.keys, batch.n_keys)
        for i in range(size):
            example = <Example>examples[i]
            for b in range(example.n_bags):
                bag = example.bags[b]
                row = self.bags.row(bag.serial)
                if not holds(row, self.tag(bag.digest)) and begin_run(&batch, bag.size, row):
                    claim(row, self.tag(bag.digest))
                    append(&batch, bag.keys, bag.size)
        kernels.sum_runs(&self.weights.table, batch.keys, batch.runs, batch.n_runs, lag, lanes)
        for i in range(size):
            example = <Example>examples[i]
            if holds(self.row_of(example), <uint64_t>examples[i]):
                self.add_bags(example, lag, self.row_of(example))
                self.add_vectors(example, lag, self.row_of(example))
                claim(self.row_of(example), self.tag(example.digest))
        return 0

    cdef int add_example(self, Example example, float* sums) except -1 nogil:
        cdef float lag = self.weights.lag()
        cdef l2s_features own = l2s_features(example.keys, NULL, example.size)
        cdef bint has_numbers = self.weights.centre.size or not has_no_numbers(example)
        self.weights.add_rows(self.gather(example, 0, NULL, 0)[0] if has_numbers else own, lag, NULL, sums)
        self.add_bags(example, lag, sums)
        return 0 if has_numbers else self.add_vectors(example, lag, sums)

    cdef inline int add_vectors(self, Example example, float lag, float* sums) except -1 nogil:
        cdef Vector vector
        cdef float* row
        cdef Py_ssize_t v, i
        for v in range(example.n_vectors):
            vector = example.vectors[v]
            row = self.vectors.row(to_key(vector.digest) >> 32)
            if not holds(row, self.tag(vector.digest)):
                if vector.size > self.room:
                    self.make_room(vector.size)
                for i in range(vector.size):
                    self.values[i] = vector.levels[i] + <float>0.5
                claim(row, self.tag(vector.digest))
                self.weights.add_rows(l2s_features(vector.keys, self.values, vector.size), lag, NULL, row)
            kernels.add_sums(&row, 1, sums, self.weights.lanes)
        return 0

    cdef inline void add_bags(self, Example example, float lag, float* sums) noexcept nogil:
        cdef float* rows[BAGS_AT_ONCE]
        cdef float* row
        cdef const Bag* bag
        cdef Py_ssize_t b, size = 0
        for b in range(example.n_bags):
            bag = example.bags[b]
            row = self.bags.row(bag.serial)
            if size == BAGS_AT_ONCE or not holds(row, self.tag(bag.digest)):
                kernels.add_sums(rows, size, sums, self.weights.lanes)  # now, since the new sum may evict one of these
                size = 0
                claim(row, self.tag(bag.digest))
                self.weights.add_rows(l2s_features(bag.keys, NULL, bag.size), lag, NULL, row)
            rows[size], size = row, size + 1
        if size:
            kernels.add_sums(rows, size, sums, self.weights.lanes)
