# C types for transitions.py.
cimport cython


@cython.final
cdef class Gold:
    cdef readonly list heads, true_heads, labels, children


@cython.final
cdef class State:
    cdef readonly Py_ssize_t root, next
    cdef readonly list stack, heads, labels, dependents, lefts, rights

    cpdef tuple moves(self)
    cpdef Py_ssize_t head_after(self, move) except? -1
    cpdef shift(self)

    @cython.locals(sides=list, bits=cython.longlong)
    cpdef attach(self, Py_ssize_t head, label, long long number)

    @cython.locals(word=Py_ssize_t, head=Py_ssize_t, child=Py_ssize_t, lost=Py_ssize_t)
    cpdef Py_ssize_t cost(self, move, Gold gold) except -1
