# C types for parser_features.py.
cimport cython

from l2s.tasks.parse.transitions cimport State


@cython.locals(s0=Py_ssize_t, s1=Py_ssize_t, b=Py_ssize_t, depth=Py_ssize_t)
cpdef move_features(State state, tokens)
cpdef label_features(State state, tokens, Py_ssize_t head)
cdef Py_ssize_t distance(Py_ssize_t left, Py_ssize_t right) noexcept
