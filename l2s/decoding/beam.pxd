cimport cython

from l2s._util.intmap cimport IntMap
from l2s.graph.record cimport Record
from l2s.graph.records cimport Records
from l2s.graph.suspended cimport Leg, Suspended


# What a hypothesis has besides its last leg. Both are kept in arrays by the hypothesis's number.
cdef struct Standing:
    double score
    int rival  # the best of the worse hypotheses that came to the same state, or -1; each has the next
    bint favoured  # so was every option on its way


# A hypothesis's best continuation among those that have not had their turn.
cdef struct Candidate:
    double score
    double base  # the hypothesis's score, less any normaliser
    int parent  # a hypothesis
    int place  # its place in the beam
    int option  # -1 carries a finished hypothesis over
    int top  # the hypothesis's best option of all
    int left  # how many options have not had their turn


cdef class Beam:
    cdef Records graph
    cdef Suspended runs
    cdef Py_ssize_t width
    cdef Py_ssize_t most_turns  # of candidates in a step, merged ones included; -1 for any number
    cdef double cutoff  # how far a hypothesis may trail the best
    cdef double bound  # no hypothesis with a lower score can win
    cdef bint normalised  # a step scores its log-probability, and not its raw score
    cdef bint keeps_rivals  # so that it can give more paths than one to each state
    cdef bint forgets  # the features of a node in a tree, once they are scored
    cdef bint overflowed  # a hypothesis that could have won found no place

    cdef Leg* legs  # [size]; hypothesis 0 is the origin
    cdef Standing* standings  # [size]
    cdef Py_ssize_t size, leg_room, standing_room
    cdef Py_ssize_t* members  # [n_members]: the beam's hypotheses, best first, and the favourite if it has fallen out
    cdef Py_ssize_t n_members, member_room
    cdef bint is_lost  # it has
    cdef Py_ssize_t favourite  # the best favoured hypothesis
    cdef list records, spares  # by place in `members`, each one's record; and those of the step before, to be reused
    cdef Py_ssize_t steps
    cdef list finished
    cdef Candidate* heap  # [n_candidates]
    cdef Py_ssize_t n_candidates, room
    cdef IntMap occupants  # by state: the latest hypothesis that came there in this step

    cdef int prepare(self, Records graph, Py_ssize_t width, cutoff, bint reads_oracle) except -1
    cpdef bint advance(self) except -1
    cdef float* scores(self, Record node) except NULL
    cdef bint favours(self, Record node, Py_ssize_t option, Py_ssize_t top) except -1

    @cython.final
    cdef Py_ssize_t add(self, Leg leg, Standing standing) except -1

    @cython.final
    cdef list options(self, Py_ssize_t hypothesis)
