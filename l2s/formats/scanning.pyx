"""The loops over every character of a data file. What they find wrong, their callers put into words."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.unicode cimport (
    PyUnicode_DATA, PyUnicode_FindChar, PyUnicode_FromKindAndData, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ,
    PyUnicode_Substring, PyUnicode_WRITE,
)
from libc.string cimport memcpy

from l2s.features.hashing cimport TEXT, fold_slice
from l2s._util.memory cimport resized


cdef extern from "Python.h":
    Py_UCS4 PyUnicode_MAX_CHAR_VALUE(object text)

cdef enum:
    WIDTH = 10  # of CoNLL-U
    RECENT = 16384

cdef list recent = [""] * RECENT  # cells by their hash: most are common words and tags, which need not be made again


cdef inline bint is_space(Py_UCS4 letter) noexcept:
    return letter in " \t\v\f"


def runs(str chunk not None):
    """Cut whole lines into (non-blank lines, how many line feeds they have, blank lines). Either part may be empty."""
    cdef int kind = PyUnicode_KIND(chunk)
    cdef void* data = PyUnicode_DATA(chunk)
    cdef Py_ssize_t at, size = len(chunk), start = 0, middle = 0, line = 0, count = 0
    cdef list found = []
    while line < size:
        at = line
        while at < size and is_space(PyUnicode_READ(kind, data, at)):
            at += 1
        if at < size and PyUnicode_READ(kind, data, at) != "\n":
            if middle < line:
                found.append((chunk[start:middle], count, chunk[middle:line]))
                start, count = line, 0
            at = PyUnicode_FindChar(chunk, "\n", at, size, 1)
            count += at >= 0
            line = middle = at + 1 if at >= 0 else size
        else:
            line = at + 1
    found.append((chunk[start:middle], count, chunk[middle:]))
    return found


def split_lines(str chunk not None):
    """The lines with their ends. Unlike `str.splitlines`, this breaks at line feeds only."""
    cdef Py_ssize_t end, start = 0, size = len(chunk)
    cdef list found = []
    while start < size:
        end = PyUnicode_FindChar(chunk, "\n", start, size, 1) + 1 or size
        found.append(PyUnicode_Substring(chunk, start, end))
        start = end
    return found


def count_lines(str text not None):
    """How many line feeds a text has. It is several times as quick as `str.count`."""
    cdef int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef Py_ssize_t i
    cdef unsigned int count = 0  # a chunk is far shorter than that limit
    for i in range(len(text)):
        count += PyUnicode_READ(kind, data, i) == 10
    return count


def first_unfit(values, Py_UCS4 separator):
    """The place of the first value that is no string, is empty, or holds a separator or a line break; or -1."""
    cdef Py_ssize_t i, place = 0
    cdef Py_UCS4 letter
    for value in values:
        if not isinstance(value, str) or not PyUnicode_GET_LENGTH(value):
            return place
        for i in range(PyUnicode_GET_LENGTH(value)):
            letter = PyUnicode_READ(PyUnicode_KIND(value), PyUnicode_DATA(value), i)
            if letter == separator or letter in "\t\n\r":
                return place
        place += 1
    return -1


@cython.final
cdef class Rows:
    """Where the cells are in the lines of one CoNLL-U sentence, each of which ends in a line feed."""

    cdef str text
    cdef Py_ssize_t* starts  # [size][WIDTH + 1], by word: where each cell starts, and then the next line
    cdef readonly Py_ssize_t size  # words
    cdef readonly Py_ssize_t first  # where the rows start, after the comments
    cdef readonly Py_ssize_t fault  # the first row with the wrong width or ID, from 0; or -1

    def __cinit__(self, str text not None):
        cdef int kind = PyUnicode_KIND(text)
        cdef void* data = PyUnicode_DATA(text)
        cdef Py_ssize_t at = 0, row = 0, room = 0, cells, end = len(text), nodes = 0, range_end = 0, range_row = 0
        cdef Py_ssize_t* starts
        cdef Id found
        self.text, self.fault = text, -1
        if end and text[end - 1] != "\n":
            raise ValueError("the last line has no end")
        while at < end and PyUnicode_READ(kind, data, at) == "#":
            at = PyUnicode_FindChar(text, "\n", at, end, 1) + 1
        self.first = at
        while at < end:
            if self.size == room:
                room = 2 * room + 32
                self.starts = <Py_ssize_t*>resized(self.starts, (room + 1) * (WIDTH + 1) * sizeof(Py_ssize_t))
            starts, found = self.starts + self.size * (WIDTH + 1), read_id(kind, data, at)
            if kind == 1:
                cells = split(<unsigned char*>data, at, starts)
            elif kind == 2:
                cells = split(<unsigned short*>data, at, starts)
            else:
                cells = split(<unsigned int*>data, at, starts)
            if cells != WIDTH:
                break
            if found.mark == "\t" and found.one == self.size + 1:
                self.size, nodes = self.size + 1, 0
            elif found.mark == "-" and range_end < found.one == self.size + 1 < found.other:
                range_end, range_row = found.other, row
            elif found.mark == "." and found.one == self.size and found.other == nodes + 1:
                nodes += 1
            else:
                break
            at, row = starts[WIDTH], row + 1
        self.fault = row if at < end else range_row if range_end > self.size else -1

    def __dealloc__(self):
        PyMem_Free(self.starts)

    def column(self, int index):
        """Each word's cell in a column, counted from 0."""
        cdef const Py_ssize_t* cell = self.cell(0, index)
        return [
            cut(self.text, cell[word * (WIDTH + 1)], cell[word * (WIDTH + 1) + 1] - 1) for word in range(self.size)
        ]

    def start(self, Py_ssize_t word):
        """Where a word's line starts."""
        return self.starts[word * (WIDTH + 1)] if 0 <= word < self.size else 0

    def filled(self, dict columns not None):
        """The text with other values in some columns, and an empty line after it."""
        cdef list indices = sorted(columns), values = [list(columns[index]) for index in indices]
        cdef Py_ssize_t word, i, done = 0, written = 0, size = len(self.text) + 1
        cdef const Py_ssize_t* cell
        cdef Py_UCS4 widest = 127
        for i in range(len(indices)):
            if len(values[i]) != self.size:
                raise ValueError("a column needs a value for each word")
            for word in range(self.size):
                value, cell = (<list>values[i])[word], self.cell(word, indices[i])
                if not isinstance(value, str):
                    raise TypeError("a column's values must be strings")
                size += PyUnicode_GET_LENGTH(value) - (cell[1] - 1 - cell[0])
                widest = max(widest, PyUnicode_MAX_CHAR_VALUE(value))
        cdef int kind = PyUnicode_KIND(self.text) if widest <= PyUnicode_MAX_CHAR_VALUE(self.text) else 4
        cdef char* letters = <char*>resized(NULL, size * kind)
        try:
            for word in range(self.size):
                for i in range(len(indices)):
                    value, cell = (<list>values[i])[word], self.cell(word, indices[i])
                    written = copy(letters, kind, written, self.text, done, cell[0])
                    written, done = copy(letters, kind, written, value, 0, PyUnicode_GET_LENGTH(value)), cell[1] - 1
            PyUnicode_WRITE(kind, letters, copy(letters, kind, written, self.text, done, len(self.text)), "\n")
            return PyUnicode_FromKindAndData(kind, letters, size)
        finally:
            PyMem_Free(letters)

    cdef const Py_ssize_t* cell(self, Py_ssize_t word, int index) except? NULL:
        if not 0 <= index < WIDTH:
            raise IndexError(index)
        return self.starts + word * (WIDTH + 1) + index


ctypedef fused Letter:
    unsigned char
    unsigned short
    unsigned int


cdef inline Py_ssize_t split(Letter* text, Py_ssize_t at, Py_ssize_t* starts) noexcept:
    """Note where a line's cells start, and return how many there are."""
    cdef Py_ssize_t cells = 1
    starts[0] = at
    while text[at] != 10:
        starts[cells] = at + 1
        cells += (text[at] == 9) & (cells <= WIDTH)
        at += 1
    starts[cells] = at + 1
    return cells


# An ID such as 3, 3-4 or 3.1. `mark` is what follows the first number, or 0 if this is no ID.
cdef struct Id:
    Py_ssize_t one
    Py_UCS4 mark
    Py_ssize_t other


cdef inline Id read_id(int kind, void* data, Py_ssize_t at) noexcept:
    cdef Id found = Id(read_number(kind, data, &at), 0, 0)
    cdef Py_UCS4 mark = PyUnicode_READ(kind, data, at)
    if mark in "-.":
        at += 1
        found.other = read_number(kind, data, &at)
    found.mark = mark if PyUnicode_READ(kind, data, at) == "\t" else 0
    return found


cdef inline Py_ssize_t read_number(int kind, void* data, Py_ssize_t* at) noexcept:
    """The number that is written there as `str` would write it, or -1."""
    cdef Py_ssize_t number = 0, first = at[0]
    cdef int digit = <int>PyUnicode_READ(kind, data, first) - 48
    while 0 <= digit <= 9 and at[0] - first < 9 and (number or at[0] == first):
        number, at[0] = 10 * number + digit, at[0] + 1
        digit = <int>PyUnicode_READ(kind, data, at[0]) - 48
    return number if at[0] > first else -1


cdef inline Py_ssize_t copy(char* letters, int kind, Py_ssize_t at, text, Py_ssize_t start, Py_ssize_t end) noexcept:
    """Write a part of a text at a place, and return the place after it."""
    cdef Py_ssize_t i
    cdef Py_UCS4 letter
    if PyUnicode_KIND(text) == kind:
        memcpy(letters + at * kind, <char*>PyUnicode_DATA(text) + start * kind, (end - start) * kind)
    else:
        for i in range(start, end):
            letter = PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), i)
            PyUnicode_WRITE(kind, letters, at + i - start, letter)
    return at + end - start


cdef inline bint stands_at(str cell, str text, Py_ssize_t start) noexcept:
    cdef int kind = PyUnicode_KIND(text), cell_kind = PyUnicode_KIND(cell)
    cdef Py_ssize_t i
    for i in range(PyUnicode_GET_LENGTH(cell)):
        if PyUnicode_READ(cell_kind, PyUnicode_DATA(cell), i) != PyUnicode_READ(kind, PyUnicode_DATA(text), start + i):
            return False
    return True


cdef inline str cut(str text, Py_ssize_t start, Py_ssize_t end):
    cdef Py_ssize_t place = fold_slice(TEXT, text, start, end) % RECENT
    cdef str cell = <str>recent[place]
    if PyUnicode_GET_LENGTH(cell) != end - start or not stands_at(cell, text, start):
        cell = PyUnicode_Substring(text, start, end)
        if end - start <= 32:
            recent[place] = cell
    return cell
