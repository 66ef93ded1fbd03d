"""The gradient of one update, summed by feature so that each feature takes one step.

Pushes are pooled by example and by context key, each of which has one row of actions. A feature has no row of its own:
it links to those of its pools, and they are added up just before it steps.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.math cimport INFINITY, fabsf, sqrtf
from libc.string cimport memmove, memset

from l2s._util.csrc cimport (
    LANES, is_outlying, l2s_move, l2s_slot, l2s_step_unit, l2s_table_expect, l2s_table_find, to_key, track,
)
from l2s._util.memory cimport grown, resized
from l2s.learners.interface cimport candidate

cdef enum:
    BATCH = 64  # features that step together, so that their cache misses overlap

cdef float FAINT = 0.01  # of a decision's weight: a gradient over paths that is smaller is not worth a place
cdef float ROUNDING = 1e-6  # of the magnitudes in a sum: a smaller total is what is left of terms that cancel


@cython.final
cdef class Gradient:
    """Its arrays only grow, so that an update allocates nothing once one as large has been made."""

    def __cinit__(self, Weights weights not None):
        self.weights, self.places = weights, IntMap()

    def __dealloc__(self):
        cdef Py_ssize_t p
        for p in range(self.n_pools):
            Py_XDECREF(self.pools[p].example)
        PyMem_Free(self.pools)
        PyMem_Free(self.rows)
        PyMem_Free(self.terms)
        PyMem_Free(self.features)
        PyMem_Free(self.index)
        PyMem_Free(self.sums)

    cdef void clear(self) noexcept:
        cdef Py_ssize_t p, n_pools = self.n_pools
        # Entry by entry, so that one long item does not slow all later ones. A freed entry would cut a probe short.
        for p in range(n_pools):
            self.pools[p].entry = self.places.find(name(self.pools[p].kind, self.pools[p].key))
        self.places.count = self.n_pools = self.n_terms = self.n_features = 0
        for p in range(n_pools):
            self.pools[p].entry.key = 0
            Py_XDECREF(self.pools[p].example)

    cdef int add(self, Query decision, const float* gradient) except -1:
        """Add a gradient by option. The weights must cover the decision's actions."""
        cdef Py_ssize_t i, last = decision.n_context - 1
        cdef Example example
        cdef float* row
        if self.lanes != self.weights.lanes:
            self.fit_rows()
        if decision.options is None:
            for i in range(decision.size):
                if gradient[i] != 0:
                    example = <Example>candidate(decision, i)
                    row = self.row(CANDIDATE, example.digest, example, 0, fabsf(gradient[i]), 0)
                    row[0] += gradient[i]
            return 0
        cdef float faint = FAINT * min(1, decision.weight), mass = 0
        for i in range(decision.size):
            mass = max(mass, fabsf(gradient[i]))
        if mass == 0:
            return 0
        if decision.example is not None:
            scatter(decision, gradient, self.row(EXAMPLE, decision.example.digest, decision.example, faint, mass, 0))
        for i in range(last):
            scatter(decision, gradient, self.row(HISTORY_KEY, decision.context[i], None, faint, mass, last))
        if last >= 0:
            scatter(decision, gradient, self.row(BIAS_KEY, decision.context[last], None, faint, mass, last + 1))
        return 0

    cdef int fit_rows(self) except -1:
        """Widen the rows to the weights' lanes, which may grow in the middle of an update."""
        cdef Py_ssize_t p, lanes = self.weights.lanes
        self.sums = <float*>resized(self.sums, BATCH * lanes * sizeof(float))
        self.rows = <float*>grown(self.rows, &self.row_room, (self.n_pools + 1) * lanes, sizeof(float))
        for p in reversed(range(self.n_pools)):
            memmove(self.rows + p * lanes, self.rows + p * self.lanes, self.lanes * sizeof(float))
            memset(self.rows + p * lanes + self.lanes, 0, (lanes - self.lanes) * sizeof(float))
        self.lanes = lanes
        return 0

    cdef float* row(self, Kind kind, uint64_t key, Example example, float faint, float mass, float norm) except NULL:
        """A pool's row, for one more push to add to. It is valid until the next call."""
        cdef Py_ssize_t p = self.places.get(name(kind, key))
        if p < 0:
            p = self.n_pools
            self.pools = <Pool*>grown(self.pools, &self.pool_room, p + 1, sizeof(Pool))
            self.rows = <float*>grown(self.rows, &self.row_room, (p + 1) * self.lanes, sizeof(float))
            self.places.put(name(kind, key), p)
            self.pools[p] = Pool(key, kind, NULL, NULL, faint, 0, 0, 0, False)
            if example is not None:
                self.pools[p].example = <PyObject*>example
                Py_INCREF(example)
            memset(self.rows + p * self.lanes, 0, self.lanes * sizeof(float))
            self.n_pools += 1
        self.pools[p].faint = min(self.pools[p].faint, faint)
        self.pools[p].norm = max(self.pools[p].norm, norm)
        self.pools[p].mass += mass
        return self.rows + p * self.lanes

    cdef int drop_faint(self) except -1:
        if self.lanes != self.weights.lanes:
            self.fit_rows()
        cdef Py_ssize_t p, segment = self.weights.table.span * LANES
        cdef float faint
        for p in range(self.n_pools):
            faint = max(self.pools[p].faint, ROUNDING * self.pools[p].mass)
            self.pools[p].mask = keep_above(self.rows + p * self.lanes, self.lanes, segment, faint)
        return 0

    cdef int add_features(self, Py_ssize_t pool, l2s_features features) except -1:
        """Say which features share a pool's row."""
        cdef size_t i
        self.terms = <Term*>grown(self.terms, &self.term_room, self.n_terms + features.size + 1, sizeof(Term))
        cdef Term* terms = self.terms + self.n_terms
        for i in range(features.size):
            terms[i] = Term(features.keys[i], features.values[i] if features.values else 1, pool, -1)
        self.n_terms += features.size
        l2s_table_expect(&self.weights.table, features.keys, features.size)
        self.pools[pool].is_numeric = features.values != NULL
        if self.pools[pool].example:  # the bias counts as one of its features, and `measure` adds the numeric ones
            self.pools[pool].norm = (self.pools[pool].kind == EXAMPLE) + (0 if features.values else features.size)
        return 0

    cdef int descend(self, float rate, float damping) except -1:
        """One step for each feature whose gradient does not cancel."""
        self.add_contexts()
        if self.n_terms == 0:
            return 0
        self.link()
        cdef Py_ssize_t f, size = 0
        for f in range(self.n_features):
            if self.features[f].is_numeric:
                self.measure(&self.features[f])
        self.pace_bias()
        cdef l2s_move moves[BATCH]
        cdef Feature* feature
        cdef float* total
        cdef float norm
        cdef uint32_t mask
        cdef int p
        for f in range(self.n_features):
            feature = &self.features[f]
            if feature.first == feature.last and not feature.is_numeric:
                p = self.terms[feature.first].pool
                total, mask, norm = self.rows + p * self.lanes, self.pools[p].mask, self.pools[p].norm
            else:
                total = self.sums + size * self.lanes
                mask = self.add_up(feature, total, &norm)
            moves[size] = l2s_move(feature.key, total, NULL, mask, rate / sqrtf(max(norm, <float>1)))
            if feature.is_numeric:
                moves[size].scale = &feature.scale
            size += mask != 0
            if size == BATCH:
                self.weights.step_each(moves, size, damping)
                size = 0
        return self.weights.step_each(moves, size, damping) if size else 0

    cdef int add_contexts(self) except -1:
        """Make each context key the one feature of its pool. Beside numeric features, the bias must grow as they do."""
        cdef Py_ssize_t p
        cdef bint is_numeric = False
        cdef float one = 1
        cdef float* values
        for p in range(self.n_pools):
            is_numeric |= self.pools[p].is_numeric
        for p in range(self.n_pools):
            if self.pools[p].mask and self.pools[p].example == NULL:
                values = &one if is_numeric and self.pools[p].kind == BIAS_KEY else NULL
                self.add_features(p, l2s_features(&self.pools[p].key, values, 1))
        return 0

    cdef int link(self) except -1:
        """Chain the terms of each feature."""
        cdef Py_ssize_t t, n_features = 0, capacity = 16
        while capacity < 4 * self.n_terms:
            capacity *= 2
        self.index = <int*>grown(self.index, &self.index_room, capacity, sizeof(int))
        self.features = <Feature*>grown(self.features, &self.feature_room, self.n_terms, sizeof(Feature))
        memset(self.index, -1, capacity * sizeof(int))
        cdef int* index = self.index
        cdef Term* terms = self.terms
        cdef Feature* features = self.features
        cdef Feature* feature
        cdef size_t i
        for t in range(self.n_terms):
            i = (terms[t].key >> 1) & (capacity - 1)
            while index[i] >= 0 and features[index[i]].key != terms[t].key:
                i = (i + 1) & (capacity - 1)
            if index[i] < 0:
                index[i], feature = n_features, &features[n_features]
                feature.key, feature.first, feature.is_numeric = terms[t].key, t, False
                n_features += 1
            else:
                feature = &features[index[i]]
                terms[feature.last].next = t
            feature.last = t
            feature.is_numeric |= self.pools[terms[t].pool].is_numeric
        self.n_features = n_features
        return 0

    cdef void measure(self, Feature* feature) noexcept:
        """Put a numeric feature's values into one unit. The table waits, since a feature that cancels gets no row."""
        cdef const l2s_slot* slot = l2s_table_find(&self.weights.table, feature.key)
        cdef l2s_scale scale = l2s_scale(0, 0, 0)
        if slot.key and self.weights.table.scales:
            scale = self.weights.table.scales[slot - self.weights.table.slots]
        cdef int t = feature.first
        cdef float magnitude
        while t >= 0:
            magnitude = fabsf(self.terms[t].value)
            if not is_outlying(magnitude, scale.typical, scale.count):
                scale.largest = max(scale.largest, magnitude)
            track(magnitude, &scale.typical, &scale.count)
            t = self.terms[t].next
        cdef float unit = l2s_step_unit(&scale)
        cdef Term* term
        feature.scale, t = scale, feature.first
        while t >= 0:
            term = &self.terms[t]
            term.value = 1 if term.value > unit else -1 if term.value < -unit else term.value / unit
            if self.pools[term.pool].is_numeric:
                self.pools[term.pool].norm += term.value * term.value
            t = term.next

    cdef void pace_bias(self) noexcept:
        """The bias need not have come with an example, so it takes the mean norm of the update's examples."""
        cdef Py_ssize_t p, count = 0
        cdef double total = 0
        for p in range(self.n_pools):
            if self.has_example(p):
                total, count = total + self.pools[p].norm, count + 1
        for p in range(0 if count else self.n_pools):  # they all cancelled, and were not gathered
            if self.pools[p].example:
                total, count = total + 1 + count_features(<Example>self.pools[p].example), count + 1
        for p in range(self.n_pools if count else 0):
            if self.pools[p].kind == BIAS_KEY:
                self.pools[p].norm = total / count

    cdef uint32_t add_up(self, const Feature* feature, float* total, float* norm) noexcept:
        """Fill in a feature's gradient and the largest of its pools' norms. Return the segments that are not zero."""
        cdef Py_ssize_t lane, lanes = self.lanes
        cdef int t = feature.first
        cdef float value, faint = INFINITY, mass = 0, largest = 0
        cdef const Pool* pool
        cdef const float* row
        memset(total, 0, lanes * sizeof(float))
        while t >= 0:
            pool, value = &self.pools[self.terms[t].pool], self.terms[t].value
            row = self.rows + self.terms[t].pool * lanes
            for lane in range(lanes):
                total[lane] += row[lane] * value
            faint = min(faint, pool.faint * fabsf(value))
            mass += pool.mass * fabsf(value)
            largest, t = max(largest, pool.norm), self.terms[t].next
        norm[0] = largest
        return keep_above(total, lanes, self.weights.table.span * LANES, max(faint, ROUNDING * mass))


cdef inline uint64_t name(Kind kind, uint64_t key) noexcept:
    return to_key(key + <uint64_t>kind * 0x9E3779B97F4A7C15ULL)


cdef inline void scatter(Query decision, const float* gradient, float* row) noexcept:
    """Add a gradient by option to one by action."""
    cdef Py_ssize_t i, size = decision.size
    cdef const int* indices = decision.options.indices
    if indices[size - 1] == size - 1:
        for i in range(size):
            row[i] += gradient[i]
    else:
        for i in range(size):
            row[indices[i]] += gradient[i]


cdef inline uint32_t keep_above(float* row, Py_ssize_t lanes, Py_ssize_t segment, float faint) noexcept:
    """Zero the entries that are no larger than `faint`. Return the segments that have any other."""
    cdef Py_ssize_t lane, start = 0
    cdef uint32_t mask = 0, bit = 1
    cdef int kept, left
    while start < lanes:
        left = 0
        for lane in range(start, start + segment):
            kept = fabsf(row[lane]) > faint
            row[lane] = row[lane] if kept else <float>0
            left |= kept
        mask |= bit if left else 0
        start, bit = start + segment, bit << 1
    return mask


cdef Py_ssize_t count_features(Example example) noexcept:
    cdef Py_ssize_t i, count = example.size
    for i in range(example.n_bags):
        count += example.bags[i].size
    for i in range(example.n_vectors):
        count += example.vectors[i].size
    return count
