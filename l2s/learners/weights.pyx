"""The weights of a linear learner: the C table, its average, and its form in a file."""

cimport cython
from libc.stdint cimport uint16_t, uint32_t

from l2s.csrc cimport (
    LANES, SEGMENTS, l2s_block_of, l2s_kernels, l2s_slot, l2s_table_add_scales, l2s_table_add_state,
    l2s_table_claim, l2s_table_copy, l2s_table_free, l2s_table_init, l2s_table_reserve, l2s_variant,
)

import numpy as np

from l2s import limits

cdef const l2s_kernels* kernels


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


cdef inline int succeed(int status) except -1:
    if status:
        raise MemoryError()
    return 0


cdef inline double clock(double ticks) noexcept:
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

    cdef void tick(self) noexcept:
        self.ticks += 1
        self.version += 1

    cdef float lag(self) noexcept:
        """What `add_rows` needs to read the averaged weights."""
        return <float>(1 / clock(self.ticks)) if self.table.state and self.ticks else 0

    cdef void add_rows(self, l2s_features features, float lag, float* scores) noexcept:
        kernels.add_rows(&self.table, features, lag, scores, self.lanes)

    cdef int step(self, l2s_features features, const float* gradient, float rate, float damping) except -1:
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

    cdef int cover(self, Py_ssize_t actions) except -1:
        """Let rows hold this many actions."""
        if actions <= self.lanes:
            return 0
        if actions > SEGMENTS * self.table.span * LANES:
            return self.set_rows(self.rows(), actions)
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

    def state(self):
        """Numbers and arrays that do not depend on how the table is laid out."""
        return {"rows": self.rows(), "centre": self.centre.state(), "width": self.width, "ticks": self.ticks}

    @staticmethod
    def restore(state):
        """The inverse of `state`."""
        cdef Weights weights = Weights()
        weights.set_rows(state["rows"], int(state["rows"]["actions"].max(initial=0)) + 1)
        weights.centre, weights.width, weights.ticks = Centre(*state["centre"]), state["width"], state["ticks"]
        return weights

    cdef dict rows(self):
        """The non-zero weights as a sparse matrix: `counts[i]` entries for `keys[i]`, by ascending key."""
        cdef const l2s_table* table = &self.table
        slots = np.asarray(<uint64_t[:table.capacity, :2]><uint64_t*>table.slots)[:, 0]
        used = np.flatnonzero(slots)
        used = used[np.argsort(slots[used])]
        cdef const Py_ssize_t[::1] order = used
        cdef uint16_t[::1] counts = np.empty(len(used), np.uint16)
        cdef uint16_t[::1] actions = np.empty(table.used * LANES, np.uint16)
        cdef float[:, ::1] entries = np.empty((3 if table.state else 1, table.used * LANES), np.float32)
        cdef Py_ssize_t i, s, lane, at, start, size = 0, segment = table.span * LANES
        cdef const l2s_slot* slot
        for i in range(order.shape[0]):
            slot, start = &table.slots[order[i]], size
            for s in range(self.lanes // segment):
                if not slot.mask >> s & 1:
                    continue
                for lane in range(segment):
                    at = l2s_block_of(table, slot, s) * LANES + lane
                    actions[size], entries[0, size] = s * segment + lane, table.weights[at]
                    if table.state:
                        at += at // LANES * LANES
                        entries[1, size], entries[2, size] = table.state[at], table.state[at + LANES]
                    size += entries[0, size] != 0 or (table.state != NULL and entries[1, size] != 0)
            counts[i] = size - start
        rows = {"keys": slots[used], "counts": np.asarray(counts), "actions": np.array(actions[:size])}
        rows["entries"] = np.array(entries[:, :size])
        if table.scales:
            rows["scales"] = np.asarray(<float[:table.capacity]>table.scales)[used]
        return rows

    cdef int set_rows(self, dict rows, Py_ssize_t n_actions) except -1:
        cdef const uint64_t[::1] keys = rows["keys"]
        cdef const uint16_t[::1] counts = rows["counts"], actions = rows["actions"]
        cdef const float[:, ::1] entries = rows["entries"]
        cdef const float[::1] scales = rows.get("scales")
        if not (
            keys.shape[0] == counts.shape[0] == len(rows.get("scales", keys))
            and rows["counts"].sum() == actions.shape[0] == entries.shape[1]
            and entries.shape[0] in (1, 3)
            and n_actions <= limits.ACTIONS
            and (rows["keys"] & 1).all()
            and np.isfinite(rows["entries"]).all()
        ):
            raise ValueError("the weights' arrays do not fit together")
        cdef Weights fresh = Weights()
        cdef l2s_table* table = &fresh.table
        while n_actions > SEGMENTS * table.span * LANES:
            table.span *= 2
        succeed(l2s_table_reserve(table, keys.shape[0]))
        if entries.shape[0] == 3:
            succeed(l2s_table_add_state(table, 0))
        if scales is not None:
            succeed(l2s_table_add_scales(table))
        cdef Py_ssize_t i, j, at, start = 0
        cdef int segment = table.span * LANES
        cdef uint32_t mask
        cdef l2s_slot* slot
        for i in range(keys.shape[0]):
            mask = 0
            for j in range(start, start + counts[i]):
                mask |= (<uint32_t>1) << (actions[j] // segment)
            slot = l2s_table_claim(table, keys[i], mask or 1)
            succeed(slot == NULL)
            for j in range(start, start + counts[i]):
                at = l2s_block_of(table, slot, actions[j] // segment) * LANES + actions[j] % segment
                table.weights[at] = entries[0, j]
                if table.state:
                    at += at // LANES * LANES
                    table.state[at], table.state[at + LANES] = entries[1, j], entries[2, j]
            if table.scales:
                table.scales[slot - table.slots] = scales[i]
            start += counts[i]
        self.table, fresh.table = fresh.table, self.table
        self.lanes = 0
        return self.cover(n_actions)
