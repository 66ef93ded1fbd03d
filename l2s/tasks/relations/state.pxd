# C types for state.py.
cimport cython

cdef int DIGIT


@cython.final
cdef class State:
    cdef readonly Py_ssize_t n_typed
    cdef readonly tuple typed  # (the latest type, those before it likewise), or None
    cdef readonly list types  # by mention; None until all are typed
    cdef readonly dict counts  # of each type, from then on
    cdef readonly Py_ssize_t first, second  # the pair whose turn it is
    cdef readonly Py_ssize_t n_found  # relations
    cdef Py_ssize_t height  # of the trie, whose leaves are the mentions' `Ties`
    cdef tuple trie

    @cython.locals(twin=State)
    cpdef State copy(self)
    cpdef add_type(self, kind)
    cpdef next_pair(self)

    @cython.locals(level=Py_ssize_t)
    cpdef tuple ties(self, Py_ssize_t mention)
    cpdef add_relation(self, Py_ssize_t head, Py_ssize_t tail, kind)


cdef Py_ssize_t branch(Py_ssize_t mention, Py_ssize_t level) noexcept
cdef tuple replaced(tuple node, Py_ssize_t height, Py_ssize_t mention, tuple ties)
