# C types for pairs.py.
cimport cython

from l2s.tasks.coref.text cimport Phrase, Text


@cython.final
cdef class Entity:
    cdef Phrase first, latest
    cdef Py_ssize_t size
    cdef object pronoun  # the latest
    cdef set texts, stems, content  # of the mentions that are no pronouns

    cpdef add(self, Phrase phrase)


@cython.final
cdef class Pairs:
    cdef readonly Text text
    cdef readonly list phrases
    cdef list types, titles
    cdef object sketch, pair, opening, labels, directions


@cython.final
cdef class Candidates:
    cdef Pairs pairs
    cdef Py_ssize_t index, best
    cdef Phrase phrase
    cdef list antecedents, entities
    cdef list matches, ranks  # by antecedent

    @cython.locals(found=list, other=Phrase, entity=Entity, place=Py_ssize_t, index=Py_ssize_t, likeness=int)
    cpdef list sketches(self)

    @cython.locals(
        pairs=Pairs, phrase=Phrase, other=Phrase, latest=Phrase, entity=Entity, more=list, both=Py_ssize_t,
        index=Py_ssize_t,
    )
    cdef joining(self, Py_ssize_t place)
    cdef str between(self, Phrase other)
    cdef similarity(self, index, matched)


cdef int match(Phrase phrase, Phrase other) except -1
cdef int nest(Phrase phrase, Phrase other) noexcept
cdef str tie(Phrase phrase, Phrase other)


@cython.locals(found=Py_ssize_t)
cdef Py_ssize_t bucket(Py_ssize_t count) noexcept
