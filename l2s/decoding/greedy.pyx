"""Greedy decoding: one run, the best-scoring option at each step, and no graph."""

cimport cython
from cpython.object cimport PyObject

from l2s._util.csrc cimport prefetch
from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.graph.policies cimport learned_option
from l2s.learners.interface cimport PySequence_Fast_ITEMS
from l2s.search.search cimport NOTHING, Guide, Program, Search


@cython.final
@cython.internal
cdef class Greedy(Guide):
    cdef Record node  # stands for every decision in turn

    cdef Py_ssize_t decide(self, Search search) except -1:
        self.node.call.reset(search)
        self.node.scored = False
        cdef Py_ssize_t option = learned_option(search, self.node)
        self.node.take(option)
        return option


def greedy(Program program not None, X, examples_of, Py_ssize_t first):
    """What the function returns under the learned policy for each item. `examples_of` is `Task.examples`."""
    cdef Greedy guide = Greedy.__new__(Greedy)
    cdef list outputs = []
    cdef Py_ssize_t i = 0
    guide.node = Record.__new__(Record)
    guide.node.call, guide.node.history.length = Call.__new__(Call), program.history
    for x in X:
        if type(X) is list:
            expect_items(<list>X, i)
        guide.node.history.rows = guide.node.history.digest = 0
        examples = examples_of(x, None, program.setup, first + i)
        outputs.append(program.execute(examples, first + i, guide, NOTHING, True))
        i += 1
    return outputs


cdef inline void expect_items(list X, Py_ssize_t i) noexcept:
    """Start to load the next item's tokens, and what leads to those of the two after it."""
    cdef PyObject** items = PySequence_Fast_ITEMS(X)
    cdef Py_ssize_t token
    if i + 3 >= len(X):
        return
    prefetch(items[i + 3])
    if type(<object>items[i + 2]) is list:
        prefetch(PySequence_Fast_ITEMS(<list>items[i + 2]))
    if type(<object>items[i + 1]) is list:
        for token in range(min(64, len(<list>items[i + 1]))):
            prefetch(PySequence_Fast_ITEMS(<list>items[i + 1])[token])
            prefetch(<char*>PySequence_Fast_ITEMS(<list>items[i + 1])[token] + 56)
