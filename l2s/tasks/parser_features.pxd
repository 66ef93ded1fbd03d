# C types for parser_features.py.
cimport cython

from l2s.tasks.transitions cimport State


@cython.locals(s0=Py_ssize_t, s1=Py_ssize_t, b=Py_ssize_t, depth=Py_ssize_t)
cpdef move_features(State state, tokens)
cpdef label_features(State state, tokens, Py_ssize_t head)


@cython.locals(children=tuple, labels=cython.longlong, child=Py_ssize_t)
cdef (Py_ssize_t, Py_ssize_t, long long) outermost(State state, list side, Py_ssize_t word) except *
cdef label(State state, Py_ssize_t word)
cdef Py_ssize_t distance(Py_ssize_t left, Py_ssize_t right) noexcept
