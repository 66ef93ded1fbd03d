"""The weights of a linear learner: the C table and its average."""

cimport cython
from libc.stdint cimport uint32_t

from l2s.csrc cimport (
    LANES, SEGMENTS, l2s_table_add_state, l2s_table_copy, l2s_table_free, l2s_table_init,
    l2s_table_widen, l2s_variant,
)
from l2s.memory cimport succeed


def variants():
    """The names of the kernel variants that this processor can run, the fastest last."""
    names = []
    while l2s_variant(len(names)):
        names.append(l2s_variant(len(names)).name.decode())
    return names


def use_variant(name):
    """Run the named variant from now on. All give the same results; the fastest is the default."""
    global kernels
    kernels = l2s_variant(variants().index(name))


use_variant(variants().pop())


cdef inline double clock(double ticks) noexcept nogil:
    # In the average, the weights after tick t count in proportion to t: early ones are soon forgotten.
    return ticks * ticks


@cython.final
cdef class Weights:
    """One row of per-action weights for every feature that has had an update."""

    def __cinit__(self):
        succeed(l2s_table_init(&self.table, 1))
        self.lanes, self.centre = LANES, Centre()

    def __dealloc__(self):
        l2s_table_free(&self.table)

    cdef void tick(self) noexcept nogil:
        self.ticks += 1
        self.version += 1

    cdef float lag(self) noexcept nogil:
        """What `add_rows` needs to read the averaged weights."""
        return <float>(1 / clock(self.ticks)) if self.table.state and self.ticks else 0

    cdef void add_rows(self, l2s_features features, float lag, float* scores) noexcept nogil:
        kernels.add_rows(&self.table, features, lag, scores, self.lanes)

    cdef int step(self, l2s_features features, const float* gradient, float rate, float damping) except -1 nogil:
        """One step against a gradient of `lanes` entries, as part of the latest tick."""
        cdef Py_ssize_t s, lane, segment = self.table.span * LANES
        cdef uint32_t mask = 0
        for s in range(self.lanes // segment):
            for lane in range(s * segment, (s + 1) * segment):
                mask |= <uint32_t>(gradient[lane] != 0) << s
        if mask == 0:
            return 0
        self.version += 1
        # Weights loaded without their optimiser go on as if they had seen a few steps.
        succeed(l2s_table_add_state(&self.table, 4))
        return succeed(kernels.step(&self.table, features, gradient, mask, rate, damping, clock(self.ticks - 1)))

    cdef int cover(self, Py_ssize_t actions) except -1 nogil:
        """Let rows hold this many actions."""
        if actions <= self.lanes:
            return 0
        while actions > SEGMENTS * self.table.span * LANES:
            succeed(l2s_table_widen(&self.table))
        cdef Py_ssize_t segment = self.table.span * LANES
        self.lanes = (actions + segment - 1) // segment * segment
        return 0

    def copy(self, bint resumable):
        """A copy with the optimiser's state or, if not `resumable`, of the averaged weights alone."""
        cdef Weights copy = Weights()
        l2s_table_free(&copy.table)
        succeed(l2s_table_copy(&copy.table, &self.table, resumable, self.lag()))
        copy.lanes, copy.width, copy.centre = self.lanes, self.width, Centre(*self.centre.state())
        copy.ticks = self.ticks if resumable else 0
        return copy
