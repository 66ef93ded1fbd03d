# C types for text.py.
cimport cython

from l2s.tasks.coref.words cimport Words


@cython.final
cdef class Phrase:
    cdef readonly Py_ssize_t start, end, head, parent  # places in the document
    cdef readonly Py_ssize_t sentence
    cdef readonly Py_ssize_t text, stem, letters  # the numbers of its content words, its head's start, and its head
    cdef readonly Py_ssize_t initials  # that of its capitals; -1 unless it has several
    cdef readonly frozenset content  # those of its content words' starts
    cdef readonly bint is_pronoun, is_quoted
    cdef readonly object kind, form, relation, modifier, governor  # as in `COLUMNS`


@cython.final
cdef class Text:
    cdef readonly object discourse, encoded
    cdef readonly dict vocabulary, crossed
    cdef readonly Words words
    cdef readonly list order, phrases, rows
    cdef dict _numbers
    cdef list _quoted

    @cython.locals(words=Words, phrase=Phrase, lower=list, content=list, head=Py_ssize_t, size=Py_ssize_t, word=str)
    cdef add(self, Py_ssize_t start, Py_ssize_t end)
    cdef Py_ssize_t number(self, str string) except -1


cdef str _case(str word, bint is_first)
