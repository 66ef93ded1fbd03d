# C types for task.py.
cimport cython


@cython.locals(i=Py_ssize_t, first=Py_ssize_t, action=str, sentence=list, sentences=list, words=tuple)
cdef list assembled(str text, list starts, list ends, list actions, rules)


@cython.locals(i=Py_ssize_t, piece=str, actions=list, options=tuple)
cdef list decided(search, list pieces, list examples)
