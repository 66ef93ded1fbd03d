# C types for task.py.
cimport cython

from l2s.tasks.parse.transitions cimport Gold, State, Tree


@cython.locals(state=State, moves=tuple, word=Py_ssize_t, head=Py_ssize_t)
cdef list build_tree(search, for_moves, for_labels, tags, Gold gold)
cdef lower(search, State state, Tree tree, tokens)
