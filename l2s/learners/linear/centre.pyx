"""Running means of the numeric features that nearly every example has.

The kernels make a feature's unit irrelevant, but not its origin: a year that runs from 1990 to
2020 would look like a second bias. A feature that is often absent has 0 in its range already, and
is left alone, so sparse input stays sparse.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs

from l2s._util.csrc cimport is_outlying, track
from l2s._util.memory cimport resized

cdef enum:
    PROBATION = 16  # examples after which the features that were mostly absent are dropped
    RESTART = 4  # outliers in a row, which show that it is the mean that is astray


@cython.final
cdef class Centre:
    """The candidates for centring are the valued features of the first example that has any."""

    def __cinit__(self, seen=0, means=()):
        self.places, self.seen = IntMap(), seen
        for key, value, present, *rest in means:
            count, last, spread, n_differences, n_outliers = rest or (seen, value, 0, 0, 0)
            self.append(Mean(key | 1, value, present, count, last, fabs(spread), fabs(n_differences), n_outliers, 0))

    def __dealloc__(self):
        PyMem_Free(self.means)

    def state(self):
        """The arguments that make an equal `Centre`."""
        return self.seen, [
            (m.key, m.value, m.present, m.count, m.last, m.spread, m.n_differences, m.n_outliers)
            for m in self.means[:self.size]
        ]

    cdef int append(self, Mean mean) except -1 with gil:
        if self.size & (self.size - 1) == 0:
            self.means = <Mean*>resized(self.means, (2 * self.size + 1) * sizeof(Mean))
        self.places.put(mean.key, self.size)
        self.means[self.size] = mean
        self.size += 1
        return 0

    cdef int observe(self, l2s_features features) except -1 nogil:
        cdef Py_ssize_t i, place
        if self.seen == 0:
            if features.values == NULL:
                return 0
            for i in range(<Py_ssize_t>features.size):
                if features.values[i] != 1 and self.places.get(features.keys[i]) < 0:
                    self.append(Mean(features.keys[i], 0, 0, 0, features.values[i], 0, 0, 0, 0))
        self.seen += 1
        if self.size == 0:
            return 0
        for i in range(<Py_ssize_t>features.size):
            place = self.places.get(features.keys[i])
            if place >= 0:
                self.means[place].current += features.values[i] if features.values else 1
                self.means[place].present += 1
        for i in range(self.size):
            take_in(&self.means[i])
        return self.drop_absent() if self.seen == PROBATION else 0

    cdef int drop_absent(self) except -1 with gil:
        cdef Centre kept = Centre(self.seen, [mean for mean in self.state()[1] if 2 * mean[2] > PROBATION])
        self.means, kept.means = kept.means, self.means
        self.size, self.places = kept.size, kept.places
        return 0

    cdef size_t subtract(self, uint64_t* keys, float* values, size_t size) noexcept nogil:
        """Centre features in place, and return their number. The arrays have room for `self.size` more."""
        cdef Py_ssize_t place
        cdef size_t i, kept = 0
        for place in range(self.size):
            keys[size + place], values[size + place] = self.means[place].key, <float>-self.means[place].value
        for i in range(size):
            place = self.places.get(keys[i])
            if place >= 0:
                values[size + place] += values[i]
                values[i] = 0
        for i in range(size + self.size):
            keys[kept], values[kept] = keys[i], values[i]
            kept += not -1e-30 < values[i] < 1e-30
        return kept


cdef inline void take_in(Mean* mean) noexcept nogil:
    """Let the current value count in the mean, unless it is an outlier."""
    cdef bint outlying = is_outlying(fabs(mean.current - mean.value), mean.spread, mean.n_differences)
    mean.n_outliers = mean.n_outliers + 1 if outlying else 0
    if mean.n_outliers >= RESTART:
        mean.count = mean.n_outliers = 0
    if mean.n_outliers == 0:
        mean.count += 1
        mean.value += (mean.current - mean.value) / mean.count
    if mean.current != mean.last:
        track(fabs(mean.current - mean.last), &mean.spread, &mean.n_differences)
    mean.last, mean.current = mean.current, 0
