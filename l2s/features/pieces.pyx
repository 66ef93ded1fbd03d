"""Raw text as pieces, between which a token may end."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ, PyUnicode_Substring

from l2s._util.memory cimport zeros

import unicodedata


cdef enum Class:
    UNKNOWN
    SPACE
    LETTER
    DIGIT
    SINGLE
    MARK  # belongs to the character before it
    FLAG  # one of the two letters of a flag

cdef Py_UCS4 JOINER = 0x200d  # between the parts of one emoji


def script(str letter not None):
    """The first word of a letter's Unicode name, such as LATIN, THAI or CJK."""
    return unicodedata.name(letter, "").partition(" ")[0].partition("-")[0]


@cython.final
cdef class Pieces:
    """Cuts text into runs of letters, runs of digits and single other characters, each with its combining marks.

    The letters of `scripts`, as `script` names them, are single too.
    """

    cdef frozenset scripts
    cdef unsigned char* classes  # by code point, found when first met

    def __cinit__(self, scripts=()):
        self.scripts, self.classes = frozenset(scripts), <unsigned char*>zeros(0x110000)

    def __dealloc__(self):
        PyMem_Free(self.classes)

    def __reduce__(self):
        return Pieces, (self.scripts,)

    def __call__(self, str text not None):
        """The pieces, their starts and their ends. One that white space or nothing follows has a space added to it."""
        cdef int kind = PyUnicode_KIND(text)
        cdef void* data = PyUnicode_DATA(text)
        cdef Py_ssize_t start, at = 0, size = len(text)
        cdef list pieces = [], starts = [], ends = []
        cdef int first, following
        while at < size:
            start, first, following = at, self.class_of(PyUnicode_READ(kind, data, at)), SPACE
            at += 1
            if first == SPACE:
                continue
            while at < size:
                following = self.class_of(PyUnicode_READ(kind, data, at))
                if not (
                    following == MARK
                    or (following == first and (first in (LETTER, DIGIT) or (first == FLAG and at == start + 1)))
                    or (following == first == SINGLE and PyUnicode_READ(kind, data, at - 1) == JOINER)
                ):
                    break
                at, following = at + 1, SPACE
            if following != SPACE:
                pieces.append(PyUnicode_Substring(text, start, at))
            elif at < size and PyUnicode_READ(kind, data, at) == " ":
                pieces.append(PyUnicode_Substring(text, start, at + 1))
            else:
                pieces.append(PyUnicode_Substring(text, start, at) + " ")
            starts.append(start)
            ends.append(at)
        return pieces, starts, ends

    cdef inline int class_of(self, Py_UCS4 code) except -1:
        if self.classes[<size_t>code] == UNKNOWN:
            self.classes[<size_t>code] = self.classify(code)
        return self.classes[<size_t>code]

    cdef int classify(self, str letter) except -1:
        cdef str category = unicodedata.category(letter)
        if letter.isspace():
            return SPACE
        if category[0] == "M" or category == "Cf" or "\U0001f3fb" <= letter <= "\U0001f3ff":  # the last are skin tones
            return MARK
        if category[0] == "L":
            return SINGLE if script(letter) in self.scripts else LETTER
        return DIGIT if category == "Nd" else FLAG if "\U0001f1e6" <= letter <= "\U0001f1ff" else SINGLE
