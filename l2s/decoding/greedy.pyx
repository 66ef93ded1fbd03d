"""Greedy decoding: one run, the best-scoring option at each step, and no graph."""

cimport cython

from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.graph.policies cimport learned_option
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
    cdef Py_ssize_t item = first
    guide.node = Record.__new__(Record)
    guide.node.call, guide.node.history.length = Call.__new__(Call), program.history
    for x in X:
        guide.node.history.rows = guide.node.history.digest = 0
        examples = examples_of(x, None, program.setup, item)
        outputs.append(program.execute(examples, item, guide, NOTHING, True))
        item += 1
    return outputs
