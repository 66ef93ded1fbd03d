cimport cython

from l2s.graph.records cimport Records


# One step of a way through the graph. Each leg points to the one before it.
cdef struct Leg:
    Py_ssize_t previous  # -1 for the first
    Py_ssize_t node  # the number of the node that it reaches, or END
    Py_ssize_t option  # taken at the previous leg's node


@cython.final
cdef class Suspended:
    cdef Records graph
    cdef bint reads_oracle  # new nodes' oracles and costs are read too
    cdef list runs  # all of them
    cdef dict waiting  # by node number: runs at the nodes that are being left
    cdef dict arrived  # likewise, at the nodes one step on
    cdef object idle  # a deque of the runs that were left behind, the furthest first
    cdef Leg* route  # [room], by step: the node there and the option to take, on the way that a run is sent
    cdef Py_ssize_t room

    # Under `search.loop`, by node number; else None.
    cdef dict checkpoints  # the latest on a way to each node that is being left
    cdef dict ahead  # likewise for the nodes one step on; or the number of the node before, if no run has come

    cdef Py_ssize_t follow(self, const Leg* legs, Py_ssize_t leg, Py_ssize_t option) except -2
    cdef int next_step(self) except -1
    cdef int close(self) except -1
