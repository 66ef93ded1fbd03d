"""Going through a list of items that are not in the processor's caches, without waiting for each."""

cimport cython
from cpython.object cimport PyObject

from l2s._util.csrc cimport prefetch


cdef extern from "Python.h":
    PyObject** PySequence_Fast_ITEMS(object items)
    Py_ssize_t Py_SIZE(object items)

cdef enum:
    DEPTH = 4  # pointers from a list's entry to a token: an (item, examples) pair, the list, its array, an example
    MOST_TOKENS = 48


def ahead(items):
    """The same items. Those of a list are loaded some turns ahead, one pointer further at each turn."""
    return Ahead(items) if type(items) is list and len(<list>items) > DEPTH else items


@cython.final
@cython.internal
cdef class Ahead:
    cdef list items
    cdef Py_ssize_t place

    def __cinit__(self, list items not None):
        self.items = items

    def __iter__(self):
        return self

    def __next__(self):
        cdef Py_ssize_t turns, left = len(self.items) - self.place
        if left <= 0:
            raise StopIteration
        for turns in range(1, min(DEPTH + 1, left)):
            reach(PySequence_Fast_ITEMS(self.items)[self.place + turns], DEPTH - turns)
        self.place += 1
        return self.items[self.place - 1]


cdef void reach(PyObject* value, Py_ssize_t depth) noexcept:
    """Start to load what lies so many pointers below a value."""
    cdef Py_ssize_t i, cost = 1 + (type(<object>value) is list) if depth else 0
    if depth == 0:
        prefetch(value)
        prefetch(<char*>value + 56)
    elif depth < cost:
        prefetch(PySequence_Fast_ITEMS(<object>value))
        prefetch(PySequence_Fast_ITEMS(<object>value) + 8)
    elif cost == 2 or type(<object>value) is tuple:
        for i in range(min(MOST_TOKENS, Py_SIZE(<object>value))):
            reach(PySequence_Fast_ITEMS(<object>value)[i], depth - cost)
