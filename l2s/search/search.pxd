cimport cython
from libc.stdint cimport uint64_t

from l2s.learners.interface cimport Options
from l2s.learners.unit cimport Unit
from l2s.learners.classifiers cimport Classifier, Classifiers
from l2s.search.history cimport History

cdef class Search


# How much of `search.loss` a run needs.
cdef enum Reading:
    NOTHING
    NUMBERS  # a function stays uncalled, and makes the sum NaN
    EVERYTHING


cdef class Guide:
    cdef Py_ssize_t decide(self, Search search) except -1
    cdef Py_ssize_t known_size(self) noexcept
    cdef object once(self, Search search, function)
    cdef object begin_round(self, Search search, state)
    cdef int finish(self, Search search) except -1


@cython.final
cdef class Program:
    cdef readonly object task
    cdef object function
    cdef public object setup
    cdef readonly Classifiers classifiers
    cdef readonly object state  # the algorithm's, as training has left it
    cdef readonly dict memo  # for what an algorithm or a decoder keeps from item to item, and need not save
    cdef Py_ssize_t history
    cdef readonly Py_ssize_t order  # the promised Markov order, or -1
    cdef Py_ssize_t max_steps
    cdef object stop  # None if the task has no such action
    cdef public Unit usual_weight  # of the decisions that `survey` has met; a node's weight is relative to it
    cdef public bint declared_loss  # some run has called `search.loss`
    cdef public Py_ssize_t rollouts  # how many actions have been rolled out
    cdef object layers  # those that its lattices share; None until one is built

    cdef object execute(self, examples, Py_ssize_t item, Guide guide, Reading reading, bint is_first)


@cython.final
cdef class Search:
    cdef Program program
    cdef Guide guide  # None while a call is being served, and once the run is over
    cdef object examples
    cdef Py_ssize_t item
    cdef bint is_first  # of the runs on these examples, which are then not in the processor's caches
    cdef object error  # the first that a call raised; every later call raises it again

    # The run so far.
    cdef readonly Py_ssize_t step
    cdef uint64_t path  # a hash of every option taken
    cdef History recent  # one row: the last `order` actions, whichever classifiers took them
    cdef Reading reading  # the guide may change it at each step
    cdef double declared  # the loss since the last decision
    cdef Py_ssize_t onces  # calls of `once` since then
    cdef dict shares  # of the whole run's loss, by name; None until one is named
    cdef bint narrowed  # some call has passed `state=`, if only as None
    cdef bint loops  # the function has handed over its state

    # The call being served. Guides read what they need of it, and only while it lasts.
    cdef Classifier classifier
    cdef Options options  # None for `choose`
    cdef Py_ssize_t size
    cdef object features  # for `choose`, the list of candidates, or a function that is yet to give it
    cdef object oracle
    cdef object costs
    cdef object state
    cdef double weight
    cdef bint is_greedy  # a beam does not branch here
    cdef object unknown_action  # the only option, if it is an action that the model does not know; else None

    cdef int add_share(self, name, double loss) except -1
    cdef inline Guide begin(self)
    cdef object fail(self, error, Py_ssize_t step)
    cdef list candidates(self)
    cdef int constrain(self, allowed) except -1
    cdef int enforce_limit(self, allowed) except -1
    cdef inline Py_ssize_t ask(self, Guide guide, oracle, costs, state, weight) except -1
    cdef inline int advance(self, Py_ssize_t option, uint64_t code) except -1
    cdef uint64_t successor_prefix(self) except? 0


cdef double finite(value, str what) except? -1
