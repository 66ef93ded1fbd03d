# C types for words.py.
cimport cython


@cython.final
cdef class Words:
    cdef readonly list bounds  # each sentence's start, and then the end of the last
    cdef readonly list text, lower, tags, fine, relations, parents, sentences

    @cython.locals(start=Py_ssize_t, size=Py_ssize_t, heads=list, fields=tuple)
    cpdef add_sentence(self, list tokens, number)

    @cython.locals(i=Py_ssize_t, found=Py_ssize_t)
    cpdef Py_ssize_t head(self, Py_ssize_t start, Py_ssize_t end, frozenset function_words) except -2
