# C types for transitions.py.
cimport cython


@cython.final
cdef class Gold:
    cdef readonly list heads, labels, children


@cython.final
cdef class State:
    cdef readonly Py_ssize_t root, next
    cdef readonly list stack, heads, labels, bits, lefts, rights

    cpdef tuple moves(self)
    cpdef Py_ssize_t head_after(self, move) except? -1
    cpdef shift(self)
    cpdef attach(self, Py_ssize_t head, label, bit)

    @cython.locals(word=Py_ssize_t, head=Py_ssize_t, child=Py_ssize_t, lost=Py_ssize_t)
    cpdef Py_ssize_t cost(self, move, Gold gold) except -1
