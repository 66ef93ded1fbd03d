"""The weights of a linear learner: the C table and its average."""

cimport cython
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint32_t

from l2s._util.csrc cimport (
    LANES, SEGMENTS, l2s_block_of, l2s_end_of, l2s_slot, l2s_squares_of, l2s_step_unit, l2s_table_add_state,
    l2s_table_claim, l2s_table_copy, l2s_table_find, l2s_table_free, l2s_table_freeze, l2s_table_init,
    l2s_table_reserve, l2s_table_settle, l2s_table_thaw, l2s_table_widen, l2s_variant,
)
from l2s._util.memory cimport succeed

cdef float FRESH = 4  # online, a weight with a smaller sum of squared gradients has no past worth averaging over
cdef float FAMILIAR = 32  # a row's sum of squared gradients, past which a nudge hardly moves it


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


cdef inline float novelty(const l2s_table* table, l2s_features features, size_t i) noexcept:
    if features.values and features.values[i] != 1:
        return 0
    cdef float evidence = 1 + l2s_squares_of(table, l2s_table_find(table, features.keys[i]))
    return 1 / (evidence * evidence)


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

    cdef int thaw(self) except -1 nogil:
        return succeed(l2s_table_thaw(&self.table))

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
        succeed(l2s_table_add_state(&self.table))
        cdef float fresh = FRESH if self.is_online else 0
        return succeed(kernels.step(&self.table, features, gradient, mask, rate, damping, clock(self.ticks - 1), fresh))

    cdef int step_each(self, const l2s_move* moves, size_t size, float damping) except -1 nogil:
        """One step for each of some features, against its own gradient, as part of the latest tick."""
        self.version += 1
        succeed(l2s_table_add_state(&self.table))
        cdef float fresh = FRESH if self.is_online else 0
        return succeed(kernels.step_each(&self.table, moves, size, damping, clock(self.ticks - 1), fresh))

    cdef int nudge(self, l2s_features features, Py_ssize_t action, float amount) except -1:
        """Add to an action's score, in the average too, through the least familiar of the features whose value is 1.

        They bear on few other decisions. If all are familiar, the score moves by far less than `amount`.
        """
        self.cover(action + 1)
        succeed(l2s_table_add_state(&self.table) or l2s_table_reserve(&self.table, features.size))
        cdef size_t i, at, segment = action // (self.table.span * LANES)
        cdef float share, total = 1 / (FAMILIAR * FAMILIAR)
        cdef l2s_slot* slot
        for i in range(features.size):
            total += novelty(&self.table, features, i)
        for i in range(features.size):
            share = novelty(&self.table, features, i) / total
            if share > 1e-3:
                slot = l2s_table_claim(&self.table, features.keys[i], <uint32_t>1 << segment)
                succeed(slot == NULL)
                at = l2s_block_of(&self.table, slot, segment) * LANES + action % (self.table.span * LANES)
                self.table.weights[at] += share * amount
        self.version += 1
        return 0

    cdef int penalise(self, float l1, float l2, float rate, float damping) except -1:
        """A proximal step on l1 |w| + l2 w², as long as each weight's own. One that reaches 0 loses its average."""
        cdef size_t i, at
        cdef int lane
        cdef float size, step, unit, kept, change
        cdef float* state
        for i in range(self.table.capacity if self.table.state else 0):
            unit = l2s_step_unit(&self.table.scales[i]) if self.table.scales else 0
            for at in range(self.table.slots[i].offset, l2s_end_of(&self.table, &self.table.slots[i])):
                state = self.table.state + 2 * at * LANES
                for lane in range(LANES):
                    size = fabsf(self.table.weights[at * LANES + lane])
                    step = rate / sqrtf(state[lane] + damping) / (unit * unit if unit else 1)
                    kept = (1 - step * l1 / size) / (1 + 2 * step * l2) if size > step * l1 else 0
                    change = (kept - 1) * self.table.weights[at * LANES + lane]
                    self.table.weights[at * LANES + lane] += change
                    state[LANES + lane] = state[LANES + lane] + <float>clock(self.ticks) * change if kept else 0
        self.version += 1
        return 0

    def go_online(self, double ticks):
        """Go on from the averaged weights, in a new average in which they have stood for so many ticks."""
        if not self.is_online:
            l2s_table_settle(&self.table, self.lag())
            self.ticks, self.version, self.is_online = ticks, self.version + 1, True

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
        copy.ticks, copy.is_online = self.ticks if resumable else 0, self.is_online and resumable
        return copy

    def frozen(self):
        """A copy of the averaged weights, in the form that predicts fastest."""
        cdef Weights copy = self.copy(False)
        succeed(l2s_table_freeze(&copy.table))
        return copy
