"""Many complete outputs of one item. Each is stored as an edit of the one that it was made from."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport isnan
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from l2s._util.csrc cimport argmax, fold, to_key
from l2s._util.intmap cimport IntMap
from l2s._util.memory cimport grown
from l2s.features.hashing cimport HISTORY
from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.graph.records cimport END, UNKNOWN, Edge, Records
from l2s.graph.trellis cimport Trellis
from l2s.graph.walker cimport Walker
from l2s.search.search cimport Search

from operator import index

import numpy as np

from l2s._util import limits
from l2s.errors import L2SError, TaskError
from l2s.graph.explorer import explore
from l2s.graph.policies import NoActions
from l2s.graph.rollin import output_of
from l2s.search.search import Abort

cdef Py_ssize_t MOST_OUTPUTS = limits.OUTPUTS, MOST_NODES = limits.OUTPUTS


# A path has an edge for each place: the origin's, and then one for each step. Lists of edges lie in `Outputs.pool`.
cdef struct Edit:
    uint64_t digest  # of the path's options
    int parent  # -1 for an output that is stored whole
    int place  # where it leaves the parent's path
    int n_added, n_removed  # how many edges it has from there on, in place of how many of the parent's
    Py_ssize_t added  # where those begin
    Py_ssize_t whole  # where its own path begins, once it has been needed; else -1
    int length  # of that path


@cython.final
cdef class Outputs(Trellis):
    """Distinct complete paths through a graph, numbered as they are added.

    Where an action is not forced, the greedy policy with the averaged weights of the scope `policy` fills in.
    Unless `order` is given, n-grams are as long as the task's `history`, and they are never shorter.
    """

    cdef object policy
    cdef Edit* edits  # [size]
    cdef int* pool  # [n_pooled]
    cdef Py_ssize_t size, n_pooled, edit_room, pool_room
    cdef IntMap numbers  # of the outputs, by digest
    cdef IntMap choices  # the policy's, by state

    # What guides the path that is being made.
    cdef bint is_busy  # the function is running for it
    cdef list script  # its first options
    cdef Py_ssize_t parent  # or -1
    cdef bytearray pinned  # by place: whether it takes the parent's action, if that is allowed

    def __init__(self, Records graph not None, Py_ssize_t order=0, bint losses=False, policy=None):
        self.prepare(graph, max(order, graph.program.history), losses)
        self.policy, self.numbers, self.choices = policy, IntMap.__new__(IntMap, 127), IntMap.__new__(IntMap, 127)

    def __dealloc__(self):
        PyMem_Free(self.edits)
        PyMem_Free(self.pool)

    def __len__(self):
        return self.size

    def add(self, options=()):
        """The number of the output that takes these options first, as in `Path.options`."""
        options = [index(option) for option in options]
        self.require_idle()
        self.script, self.parent = options, -1
        cdef Py_ssize_t number = self.detour(0, 0, 0)
        if self.reads_loss and self.graph.is_chain and not self.graph.is_whole:
            explore(self.graph, True, True)  # one run for each option, and then no edit needs another
        return number

    def expand(self, Py_ssize_t output, bint keeps, alternatives=None, Py_ssize_t first=0):
        """Add the outputs that differ from one by an action forced at a step from `first` on. Return their numbers.

        Later actions stay as they were if `keeps`, or else only those that were forced on the way to `output`.
        With `alternatives`, only so many outputs are added: those whose action the policy likes best beside the old.
        """
        cdef Py_ssize_t most = MOST_OUTPUTS if alternatives is None else alternatives
        cdef Py_ssize_t i, place, option, start = self.size, length = self.unfold(output)
        cdef Py_ssize_t whole = self.edits[output].whole
        self.script, self.parent, self.pinned = [], output, bytearray([keeps]) * length
        i = output
        while i >= 0:
            if self.edits[i].place < length:  # a later change may have ended the path sooner
                self.pinned[self.edits[i].place] = True
            i = self.edits[i].parent
        cdef Py_ssize_t n_moves = 0
        for place in range(max(first, 0) + 1, length):
            n_moves += self.call(self.arcs[self.pool[whole + place]].source).size - 1
        cdef int[:, ::1] table = np.empty((n_moves + 1, 2), np.intc)
        cdef float[::1] regrets = np.zeros(n_moves + 1, np.float32)
        i = 0
        for place in range(max(first, 0) + 1, length):
            arc = self.arcs[self.pool[whole + place]]
            size = self.call(arc.source).size
            if most < n_moves and size > 1:
                self.score(arc.source)
            for option in range(size):
                if option != arc.option:
                    table[i, 0], table[i, 1] = place, option
                    regrets[i] = self.buffer[arc.option] - self.buffer[option] if most < n_moves else 0
                    i += 1
        cdef Py_ssize_t[::1] ranking = np.asarray(regrets)[:n_moves].argsort(kind="stable")
        for i in range(n_moves):
            if self.size - start == most:
                break
            place = table[ranking[i], 0]
            self.detour(self.arcs[self.pool[whole + place]].source, table[ranking[i], 1], place)
        return range(start, self.size)

    def departure(self, Py_ssize_t output):
        """The step at which an output leaves the one that it was made from; -1 if it came from `add`."""
        self.require(output)
        return self.edits[output].place - 1

    def kinds(self):
        """By output, a number that is equal for those that were made by changes at the same steps."""
        cdef uint64_t[::1] kinds = np.zeros(self.size, np.uint64)
        for output in range(self.size):
            if self.edits[output].parent >= 0:
                kinds[output] = kinds[self.edits[output].parent] + mark(self.edits[output].place, 0)
        return np.asarray(kinds)

    def options(self, Py_ssize_t output):
        """As in `Path.options`."""
        cdef Py_ssize_t place, length = self.unfold(output)
        return [self.arcs[self.pool[self.edits[output].whole + place]].option for place in range(1, length)]

    def output(self, Py_ssize_t output):
        """What the function returns. It takes a run."""
        return output_of(self.graph, self.options(output))

    def losses(self):
        """By output."""
        return self.totals(self.edge_losses())

    def scores(self, scope=None, bint averaged=False, bint normalised=False):
        """By output, the sum of its `edge_scores`."""
        return self.totals(self.edge_scores(scope, averaged, normalised))

    def learn(self, gradient, scope=None):
        """Update a scope's learners against a gradient of the outputs' scores."""
        cdef double[::1] flows = np.array(gradient, np.float64), by_edge = np.zeros(self.n_arcs)
        if flows.shape[0] != self.size:
            raise ValueError(f"there are {self.size} outputs, but the gradient has {flows.shape[0]} numbers")
        cdef Py_ssize_t output, i
        cdef Edit edit
        for output in range(self.size - 1, -1, -1):
            edit = self.edits[output]
            for i in range(edit.n_added):
                by_edge[self.pool[edit.added + i]] += flows[output]
            for i in range(edit.n_removed):
                by_edge[self.pool[self.edits[edit.parent].whole + edit.place + i]] -= flows[output]
            if edit.parent >= 0:
                flows[edit.parent] += flows[output]
        self.learn_edges(by_edge, scope)

    cdef object totals(self, const double[::1] by_edge):
        totals = np.empty(self.size)
        cdef double[::1] out = totals
        cdef Py_ssize_t output, i
        cdef Edit edit
        cdef double total
        for output in range(self.size):
            edit = self.edits[output]
            total = out[edit.parent] if edit.parent >= 0 else 0
            for i in range(edit.n_removed):
                total -= by_edge[self.pool[self.edits[edit.parent].whole + edit.place + i]]
            for i in range(edit.n_added):
                total += by_edge[self.pool[edit.added + i]]
            out[output] = total
        return totals

    cdef int require_idle(self) except -1:
        if self.graph is None or self.is_busy:
            raise L2SError("the outputs have no graph, or are in the middle of a run of its function")
        return 0

    cdef int require(self, Py_ssize_t output) except -1:
        self.require_idle()
        if not 0 <= output < self.size:
            raise IndexError(output)
        return 0

    cdef Py_ssize_t unfold(self, Py_ssize_t output) except -1:
        """Put an output's whole path in the pool, and return its length. Its parent's is there."""
        self.require(output)
        cdef Edit edit = self.edits[output]
        if edit.whole < 0:
            self.pool = <int*>grown(self.pool, &self.pool_room, self.n_pooled + edit.length, sizeof(int))
            path, before = self.pool + self.n_pooled, self.pool + self.edits[edit.parent].whole
            memcpy(path, before, edit.place * sizeof(int))
            memcpy(path + edit.place, self.pool + edit.added, edit.n_added * sizeof(int))
            rest = edit.length - edit.place - edit.n_added
            memcpy(path + edit.place + edit.n_added, before + edit.place + edit.n_removed, rest * sizeof(int))
            self.edits[output].whole, self.n_pooled = self.n_pooled, self.n_pooled + edit.length
        return edit.length

    cdef Py_ssize_t detour(self, Py_ssize_t state, Py_ssize_t option, Py_ssize_t place) except -1:
        """Take an option and go on as guided, to the end or back to the parent's path. Return the output's number."""
        cdef Edit edit = Edit(0, self.parent, place, 0, 0, self.n_pooled, -1 if self.parent >= 0 else self.n_pooled, 0)
        cdef Py_ssize_t i, edge, length = self.edits[self.parent].length if self.parent >= 0 else 0
        while True:
            edge = self.edge(state, option)
            if edge < 0:
                Reader(self.graph, self, state, option)
                edge = self.edge(state, option)
            if edge < 0:
                raise L2SError("the function made other calls after the same actions. Is it random?")
            self.pool = <int*>grown(self.pool, &self.pool_room, edit.added + edit.n_added + 1, sizeof(int))
            self.pool[edit.added + edit.n_added], state = edge, self.arcs[edge].target
            edit.digest += mark(place + edit.n_added, option)
            edit.n_added += 1
            if state == END or self.has_rejoined(state):
                break
            option = self.option_at(state)
        if self.parent >= 0:
            edit.n_removed = length - place if state == END else edit.n_added
            edit.digest += self.edits[self.parent].digest
            for i in range(place, place + edit.n_removed):
                edit.digest -= mark(i, self.arcs[self.pool[self.edits[self.parent].whole + i]].option)
        edit.length = length + edit.n_added - edit.n_removed
        if self.numbers.get(to_key(edit.digest)) < 0:
            if self.size & 0xfff == 0xfff:
                PyErr_CheckSignals()
            if self.size >= MOST_OUTPUTS or self.graph.n_nodes > MOST_NODES:
                raise TaskError(
                    f"item {self.graph.item}: the search has over {MOST_OUTPUTS:,} outputs or decisions; "
                    "try fewer changes or alternatives, or split the item"
                )
            self.edits = <Edit*>grown(self.edits, &self.edit_room, self.size + 1, sizeof(Edit))
            self.numbers.put(to_key(edit.digest), self.size)
            self.edits[self.size], self.size, self.n_pooled = edit, self.size + 1, self.n_pooled + edit.n_added
        return self.numbers.get(to_key(edit.digest))

    cdef Py_ssize_t edge(self, Py_ssize_t state, Py_ssize_t option) except -2:
        """The edge that takes an option, or -1 if the function must first be run there."""
        cdef Py_ssize_t edge = self.states[state].latest, node = self.states[state].node
        while edge >= 0 and self.arcs[edge].option != option:
            edge = self.arcs[edge].earlier
        if edge >= 0:
            return edge
        cdef const Edge* own = self.graph.edge_of(node, option)
        node = self.graph.target(node, option)
        if node == UNKNOWN or (self.reads_loss and (own == NULL or isnan(own.loss))):
            return -1
        if node != END and not (<Call>self.graph.nodes[node].call).is_read(False):
            return -1
        return self.add_edge(state, option, node)

    cdef inline Py_ssize_t parents_edge(self, Py_ssize_t state) noexcept:
        """The one at a state's step, or -1."""
        cdef Py_ssize_t place = self.call(state).step + 1
        if self.parent < 0 or place >= self.edits[self.parent].length:
            return -1
        return self.pool[self.edits[self.parent].whole + place]

    cdef inline bint has_rejoined(self, Py_ssize_t state) noexcept:
        cdef Py_ssize_t edge = self.parents_edge(state)
        return edge >= 0 and self.arcs[edge].source == state

    cdef Py_ssize_t option_at(self, Py_ssize_t state) except -1:
        cdef Call call = self.call(state)
        cdef Py_ssize_t option, edge = self.parents_edge(state)
        if call.step < len(self.script):
            option = self.script[call.step]
            if not 0 <= option < call.size:
                raise L2SError(f"there is no option {option} at step {call.step}")
            return option
        if edge >= 0 and self.pinned[call.step + 1]:
            option = call.option_like(self.call(self.arcs[edge].source), self.arcs[edge].option)
            if option >= 0:
                return option
        option = self.choices.get(to_key(state)) if call.size > 1 else 0
        if option < 0:
            self.score(state)
            option = argmax(self.buffer, call.size)
            self.choices.put(to_key(state), option)
        return option

    cdef int score(self, Py_ssize_t state) except -1:
        """Put the policy's scores in the buffer. It has no weights for n-grams beyond its own history."""
        cdef Call call = self.query(state)
        return self.scorer(call, (self.policy, True)).score(call, self.buffer)


cdef inline uint64_t mark(Py_ssize_t place, Py_ssize_t option) noexcept:
    return to_key(fold(to_key(fold(HISTORY, place)), option))


@cython.final
@cython.internal
cdef class Reader(Walker):
    """One run to an edge that the graph lacks. It goes on as the path will, so that the rest needs no other."""

    cdef Outputs outputs
    cdef list route  # the options that are left, the next last
    cdef Py_ssize_t state  # of the edge, and then of the latest decision

    def __cinit__(self, Records graph, Outputs outputs, Py_ssize_t state, Py_ssize_t option):
        self.outputs, self.state, self.route = outputs, state, [option] if state else []
        self.reads_oracle, self.reads_loss = False, outputs.reads_loss
        cdef Py_ssize_t edge = outputs.states[state].via
        while edge > 0:
            self.route.append(outputs.arcs[edge].option)
            edge = outputs.states[outputs.arcs[edge].source].via
        outputs.is_busy = True
        try:
            self.run()
        finally:
            outputs.is_busy = False

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        if node.call.size == 0:
            raise NoActions()
        node.call.read_for_search(search, False)
        if self.route:
            return self.route.pop()
        cdef Py_ssize_t edge = self.outputs.edge(self.state, self.option)
        if edge < 0:
            raise Abort()
        self.state = self.outputs.arcs[edge].target
        if self.outputs.has_rejoined(self.state):
            raise Abort()
        return self.outputs.option_at(self.state)
