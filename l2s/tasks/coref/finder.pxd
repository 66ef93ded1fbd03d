# C types for finder.py.
cimport cython


@cython.locals(place=Py_ssize_t, child=Py_ssize_t, last=Py_ssize_t, options=list, children=list)
cdef list edges(item, Py_ssize_t head, int side)


@cython.locals(place=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t, kept=list, is_free=bint, is_fence=bint)
cdef list uncrossed(list options, list found, Py_ssize_t other, int side)
