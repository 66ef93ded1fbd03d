# C types for task.py.
cimport cython

from l2s.tasks.relations.state cimport State


@cython.locals(state=State, first=Py_ssize_t, second=Py_ssize_t)
cdef tuple _extract(search, text, gold_types, dict links)


@cython.locals(first=Py_ssize_t, second=Py_ssize_t, inner=list, features=list)
cdef list _context(State state, list types)
cdef dict _roles(State state, Py_ssize_t mention)
