from libc.stdint cimport uint64_t

from l2s._util.intmap cimport IntMap
from l2s.graph.call cimport Call
from l2s.graph.records cimport Records
from l2s.learners.interface cimport Scorer


cdef struct State:
    uint64_t digest  # of every classifier's last `order` actions
    int node  # of the function's own graph
    int via  # the edge by which it was first reached; -1 for the origin
    int latest  # of the edges that leave it, or -1


cdef struct Arc:
    int source, option
    int target  # a state, or END
    int earlier  # the edge that left the source before this one, or -1


cdef class Trellis:
    cdef readonly Records graph
    cdef readonly Py_ssize_t order  # how many of a classifier's last actions a state remembers
    cdef bint reads_loss

    cdef State* states  # [n_states]; state 0 is the origin, whose edge is number 0 and leads to the first decision
    cdef Arc* arcs  # [n_arcs]
    cdef uint64_t* ngrams  # [n_states][order]: the last 1, 2, ... actions of each state's own classifier
    cdef Py_ssize_t n_states, n_arcs, state_room, arc_room, ngram_room
    cdef IntMap places  # of the states, by node and digest
    cdef uint64_t* context  # [order + 1], for one query at a time
    cdef float* buffer  # [buffer_room], by option
    cdef Py_ssize_t buffer_room
    cdef dict scorers  # by scope and whether it is averaged: a dict of scorers by classifier
    cdef dict known  # likewise: the scores of the first edges

    cdef int prepare(self, Records graph, Py_ssize_t order, bint losses) except -1
    cdef Py_ssize_t add_edge(self, Py_ssize_t state, Py_ssize_t option, Py_ssize_t node) except -1
    cdef Call query(self, Py_ssize_t state)
    cdef Scorer scorer(self, Call call, tuple weights)

    cdef inline Call call(self, Py_ssize_t state):
        return <Call>self.graph.nodes[self.states[state].node].call
