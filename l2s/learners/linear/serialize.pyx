"""Weights as a sparse matrix, which does not depend on the table's layout: for files, and for workers.

docs/model-file.md describes its arrays.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from l2s._util.csrc cimport (
    FROZEN_ACTIONS, LANES, SETTLED, l2s_block_of, l2s_raise_scale, l2s_scale, l2s_slot, l2s_table,
    l2s_table_add_buckets, l2s_table_add_evidence, l2s_table_add_scales, l2s_table_add_state, l2s_table_claim,
    l2s_table_claim_frozen, l2s_table_find, l2s_table_reserve, l2s_table_reserve_blocks, prefetch,
)
from l2s.learners.linear.centre cimport Centre
from l2s.learners.linear.weights cimport Weights
from l2s._util.memory cimport succeed

import numpy as np

from l2s._util import limits


def state_of(Weights weights not None, Weights base=None):
    """Numbers and arrays for `absorb`: all of the weights, or how they have changed since they were `base`."""
    rows = changed_rows(thawed(weights), thawed(base or Weights()))
    state = {"rows": rows, "centre": weights.centre.state(), "width": weights.width, "ticks": weights.ticks}
    return state | {"is_online": weights.is_online}


def restored(state):
    """The inverse of `state_of`."""
    weights = Weights()
    absorb(weights, state)
    return weights


def absorb(Weights weights not None, state):
    """Add the rows of a state to the weights, which take on the rest of it."""
    add_rows(weights, state["rows"])
    weights.centre, weights.width, weights.ticks = Centre(*state["centre"]), state["width"], state["ticks"]
    weights.is_online, weights.version = state.get("is_online", False), weights.version + 1


cdef Weights thawed(Weights weights):
    return weights.copy(True) if weights.table.buckets.size else weights


# A weight, its summed squared gradients and its clock-weighted changes.
cdef struct Cell:
    float weight
    float squares
    float changes


cdef inline Cell cell(const l2s_table* table, Py_ssize_t at) noexcept:
    if table.state == NULL:
        return Cell(table.weights[at], 0, 0)
    return Cell(table.weights[at], table.state[at + (at & -LANES)], table.state[at + (at & -LANES) + LANES])


cdef inline Py_ssize_t place(const l2s_table* table, const l2s_slot* slot, int action) noexcept:
    """Where a row's weight for an action is. If it has none, a place in the block of zeros."""
    cdef int segment = action >> segment_bits(table)
    if segment >= 32 or not slot.mask >> segment & 1:
        return 0
    return l2s_block_of(table, slot, segment) * LANES + (action & (table.span * LANES - 1))


cdef extern from *:
    int trailing_zeros "__builtin_ctz"(unsigned int) noexcept


cdef inline int segment_bits(const l2s_table* table) noexcept:
    return trailing_zeros(table.span * LANES)


cdef dict changed_rows(Weights weights, Weights base):
    cdef const l2s_table* table = &weights.table
    slots = np.asarray(<uint64_t[:table.capacity, :2]><uint64_t*>table.slots)[:, 0]
    used = np.flatnonzero(slots)
    used = used[np.argsort(slots[used], kind="stable")]  # they are all but in order
    cdef const Py_ssize_t[::1] order = used
    cdef uint16_t[::1] counts = np.empty(len(used), np.uint16), actions = np.empty(table.used * LANES, np.uint16)
    cdef float[:, ::1] entries = np.empty((3 if table.state else 1, table.used * LANES), np.float32)
    cdef Py_ssize_t i, at, was_at, lane, start, size = 0, segment = table.span * LANES
    cdef const l2s_slot* slot
    cdef const l2s_slot* before
    cdef uint32_t rest
    cdef Cell now, was
    cdef float ratio
    cdef int action
    for i in range(order.shape[0]):
        if i + 8 < order.shape[0]:
            at = <Py_ssize_t>table.slots[order[i + 8]].offset * LANES
            prefetch(table.weights + at)
            prefetch(table.state + 2 * at if table.state else table.weights)
        slot, start, ratio = &table.slots[order[i]], size, 1
        before, rest = l2s_table_find(&base.table, slot.key), slot.mask
        if base.table.scales and base.table.scales[before - base.table.slots].largest:
            ratio = base.table.scales[before - base.table.slots].largest / table.scales[order[i]].largest
        while rest:
            for action in range(trailing_zeros(rest) * segment, (trailing_zeros(rest) + 1) * segment, LANES):
                at, was_at = place(table, slot, action), place(&base.table, before, action)
                for lane in range(LANES):
                    now, was = cell(table, at + lane), cell(&base.table, was_at + lane)
                    actions[size], entries[0, size] = action + lane, now.weight - was.weight * ratio
                    if table.state:
                        entries[1, size] = now.squares - was.squares * (ratio * ratio)
                        entries[2, size] = now.changes - was.changes * ratio
                    size += entries[0, size] != 0 or (table.state != NULL and entries[1, size] != 0)
            rest &= rest - 1
        counts[i] = size - start
    kept = np.asarray(counts) > 0 if base.table.count else slice(None)
    rows = {"keys": slots[used[kept]], "counts": np.asarray(counts)[kept], "actions": np.array(actions[:size])}
    rows["entries"] = np.array(entries[:, :size])
    if table.evidence:
        rows["evidence"] = np.asarray(<uint8_t[:table.capacity]>table.evidence)[used[kept]]
    if table.scales:
        scales = np.asarray(<float[:table.capacity, :3]><float*>table.scales)[used[kept]]
        rows |= {"scales": scales[:, 0].copy(), "typical": scales[:, 1:].copy()}
    return rows


cdef int add_rows(Weights weights, dict rows) except -1:
    cdef const uint64_t[::1] keys = rows["keys"]
    cdef const uint16_t[::1] counts = rows["counts"], actions = rows["actions"]
    cdef const float[:, ::1] entries = rows["entries"]
    cdef const float[::1] scales = rows.get("scales")
    cdef const float[:, ::1] typical = rows.get("typical")
    cdef const uint8_t[::1] evidence = rows.get("evidence") if weights.table.count == 0 else None
    cdef Py_ssize_t n_actions = int(rows["actions"].max(initial=0)) + 1
    if not (
        keys.shape[0] == counts.shape[0] == len(rows.get("scales", keys)) == len(rows.get("evidence", keys))
        and (typical is None or (rows["typical"].shape == (keys.shape[0], 2) and (rows["typical"] >= 0).all()))
        and rows["counts"].sum() == actions.shape[0] == entries.shape[1]
        and entries.shape[0] in (1, 3)
        and n_actions <= limits.ACTIONS
        and (rows["keys"] & 1).all()
        and np.isfinite(rows["entries"]).all()
    ):
        raise ValueError("the weights' arrays do not fit together")
    cdef l2s_table* table = &weights.table
    weights.thaw()
    weights.cover(n_actions)
    if evidence is not None and scales is None and entries.shape[0] == 1 and n_actions <= FROZEN_ACTIONS:
        if table.state == NULL and table.evidence == NULL and table.scales == NULL and table.span == 1:
            return add_frozen_rows(table, keys, counts, actions, entries[0], evidence)
    if table.count == 0:
        # Memory costs nothing until it is touched, and a segment holds at least one entry.
        succeed(l2s_table_reserve_blocks(table, min(actions.shape[0] * table.span, 1 << 26) // 2))
    if entries.shape[0] == 3 or (table.evidence and keys.shape[0]):
        succeed(l2s_table_add_state(table))
    succeed(l2s_table_reserve(table, keys.shape[0]))
    if evidence is not None and not table.state:
        succeed(l2s_table_add_evidence(table))
    if scales is not None:
        succeed(l2s_table_add_scales(table))
    cdef Py_ssize_t i, j, at, start = 0
    cdef int bits = segment_bits(table)
    cdef uint32_t mask
    cdef l2s_slot* slot
    cdef l2s_scale* scale
    for i in range(keys.shape[0]):
        mask = 0
        for j in range(start, start + counts[i]):
            mask |= (<uint32_t>1) << (actions[j] >> bits)
        slot = l2s_table_claim(table, keys[i], mask or 1)
        succeed(slot == NULL)
        if evidence is not None and table.evidence:
            table.evidence[slot - table.slots] = evidence[i]
        if scales is not None:
            scale = &table.scales[slot - table.slots]
            if table.state:
                l2s_raise_scale(table, slot, scales[i])
            else:
                scale.largest = scales[i]
            if typical is not None:
                scale.typical, scale.count = typical[i, 0], typical[i, 1]
            elif scale.largest and not scale.count:
                scale.typical, scale.count = scale.largest, SETTLED
        for j in range(start, start + counts[i]):
            at = place(table, slot, actions[j])
            table.weights[at] += entries[0, j]
            if entries.shape[0] == 3:
                at += at & -LANES
                table.state[at] += entries[1, j]
                table.state[at + LANES] += entries[2, j]
        start += counts[i]
    return 0


cdef int add_frozen_rows(
    l2s_table* table, const uint64_t[::1] keys, const uint16_t[::1] counts, const uint16_t[::1] actions,
    const float[::1] entries, const uint8_t[::1] evidence,
) except -1:
    succeed(l2s_table_add_buckets(table, keys.shape[0]))
    cdef Py_ssize_t i, j, start = 0
    cdef float* row
    for i in range(keys.shape[0]):
        row = l2s_table_claim_frozen(table, keys[i], evidence[i])
        for j in range(start, start + counts[i]):
            row[actions[j]] += entries[j]
        start += counts[i]
    return 0
