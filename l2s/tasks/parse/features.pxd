# C types for features.py.
cimport cython

from l2s.tasks.parse.transitions cimport Arc, Stack, State, Tree


@cython.locals(s0=Stack, s1=Stack, b=Py_ssize_t, bl=Arc)
cpdef move_features(State state, tokens)


@cython.locals(top=Stack, hl=Arc, hr=Arc)
cpdef label_features(State state, tokens, Py_ssize_t head)


@cython.locals(head=Py_ssize_t, each=Arc)
cpdef list host_features(Tree tree, tokens, Py_ssize_t word, Py_ssize_t host)
cdef arc_features(tokens, Py_ssize_t h, Py_ssize_t d, Py_ssize_t b, Arc dl, Arc dr, Arc hl, Arc hr)
cdef Py_ssize_t gap(Py_ssize_t word, Py_ssize_t head) noexcept


@cython.locals(steps=Py_ssize_t)
cdef Py_ssize_t distance(Py_ssize_t left, Py_ssize_t right) noexcept
