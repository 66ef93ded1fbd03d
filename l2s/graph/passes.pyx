"""The passes over a lattice's steps: sums over paths from the end, and flows from the start."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY

from l2s._util.csrc cimport l2s_layer
from l2s._util.memory cimport zeros
from l2s.graph.layers cimport Layer
from l2s.learners.linear.weights cimport kernels


cdef int backward(
    const Step* steps, Py_ssize_t count, const double* scores, const unsigned char* mask, double* to_go, double* shares
) except -1:
    """Fill `to_go`, which is zeros, with each state's sum to the end.

    With `shares`, which gets each edge's share of its source's sum, that is in the log semiring; without, in the max.
    """
    cdef Py_ssize_t step, first
    cdef const l2s_layer* layer
    cdef double* ways
    for step in range(count - 1, -1, -1):
        if step & 255 == 255:
            PyErr_CheckSignals()
        layer, first = &(<Layer>steps[step].layer).edges, steps[step].edge
        ways = shares + first if shares else NULL
        kernels.layers.extend(
            layer, scores + first, mask + first if mask else NULL, to_go + place(steps, step + 1), ways,
            to_go + place(steps, step),
        )
        if shares:
            kernels.layers.soften(layer, ways, to_go + place(steps, step))
    return 0


cdef int forward(const Step* steps, Py_ssize_t count, double* shares, double* reached) except -1:
    """Turn each edge's share of its source into its share of all paths. `reached` is zeros."""
    cdef Py_ssize_t step
    reached[place(steps, 0)] = 1
    for step in range(count):
        kernels.layers.spread(
            &(<Layer>steps[step].layer).edges, reached + place(steps, step), shares + steps[step].edge,
            reached + place(steps, step + 1),
        )
    return 0


cdef list best_edges(
    const Step* steps, Py_ssize_t count, const double* scores, const unsigned char* mask, const double* to_go,
    list options,
):
    """The edges of the first best path, after a `backward` pass for the max. Its options are added to `options`."""
    cdef list edges = []
    cdef Py_ssize_t step, edge, best, first, state = 0
    cdef const l2s_layer* layer
    cdef double way, top
    for step in range(count if not mask or to_go[place(steps, 0)] > -INFINITY else 0):
        layer, first = &(<Layer>steps[step].layer).edges, steps[step].edge
        best, top = layer.first[state], -INFINITY
        for edge in range(layer.first[state], layer.first[state + 1]):
            way = scores[first + edge] + to_go[place(steps, step + 1) + layer.targets[edge]]
            if way > top and (not mask or mask[first + edge]):
                best, top = edge, way
        edges.append(first + best)
        options.append(best - layer.first[state])
        state = layer.targets[best]
        if state < 0:
            break
    return edges


# What flows into a state.
cdef struct Inflow:
    double rival
    double staked  # the same, with each path's part times its stake
    double good


cdef int stake(
    const Step* steps, Py_ssize_t count, const double* rival, const double* good, const double* stakes, double* gradient
) except -1:
    """The rival flow less the good one, where a path counts by its latest mistake's stake until it is good again.

    `stakes` is 0 for an edge that is no mistake. At each step the good flow is scaled to weigh as much as the other.
    """
    cdef Inflow* inflows = <Inflow*>zeros((place(steps, count) + 1) * sizeof(Inflow))
    cdef Inflow* source
    cdef Inflow* target
    cdef Py_ssize_t step, state, edge, first
    cdef const l2s_layer* layer
    cdef double inherited, total, ended = 0
    for step in range(count):
        layer, first, total = &(<Layer>steps[step].layer).edges, steps[step].edge, ended
        for state in range(<Py_ssize_t>layer.states):
            source = &inflows[place(steps, step) + state]
            inherited = 1 if source.good > 0 or source.rival == 0 else source.staked / source.rival
            for edge in range(first + layer.first[state], first + layer.first[state + 1]):
                gradient[edge] = rival[edge] * (stakes[edge] if stakes[edge] else inherited)
                target = &inflows[place(steps, step + 1) + layer.targets[edge - first]]
                target.rival += rival[edge]
                target.staked += gradient[edge]
                target.good += good[edge]
                total += gradient[edge]
            hedge(rival, stakes, gradient, first + layer.first[state], first + layer.first[state + 1])
        for edge in range(first, steps[step + 1].edge):
            gradient[edge] -= total * good[edge]
        ended += inflows[place(steps, step + 1) - 1].staked
    PyMem_Free(inflows)
    return 0


cdef inline void hedge(
    const double* rival, const double* stakes, double* gradient, Py_ssize_t first, Py_ssize_t end
) noexcept:
    """Against a rival's mistake, one of under half its cost gains too: in doubt, that is the best bet."""
    cdef Py_ssize_t dear, cheap
    for dear in range(first, end):
        for cheap in range(first, end if rival[dear] > 1e-3 and stakes[dear] else first):
            if 0 < 2 * stakes[cheap] < stakes[dear]:
                gradient[cheap] -= rival[dear] * (stakes[dear] - stakes[cheap])
                gradient[dear] += rival[dear] * (stakes[dear] - stakes[cheap])
