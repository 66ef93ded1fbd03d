"""The executor that reads a graph by running the task's function.

Whatever the graph already holds of the nodes and edges on a run's way is compared with what the function does now.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport NAN, fabs, isnan
from libc.stdint cimport uint32_t

from l2s._util.csrc cimport fold
from l2s.features.checksum cimport checksum
from l2s.features.example cimport Example
from l2s.graph.call cimport UNREAD
from l2s.graph.records cimport END, UNKNOWN, Edge
from l2s.search.history cimport assign
from l2s.search.search cimport EVERYTHING, NOTHING, NUMBERS

from l2s.errors import BrokenPromise, L2SError, UnequalLoss, Unrepeatable
from l2s.search.search import Abort

cdef Py_ssize_t LONGEST_ROUND = 64  # decisions, after which a run that is to jump may as well start again


@cython.final
@cython.no_gc
@cython.freelist(64)
cdef class Checkpoint:
    """What it takes for one run to go on from where another was."""

    def __dealloc__(self):
        PyMem_Free(self.recent.keys)


cdef class Walker(Guide):
    """A guide that follows its run through a graph and fills in what is missing. Subclasses `choose`."""

    def __cinit__(self, Records graph not None, *args, **kwargs):
        self.graph, self.node, self.spare = graph, graph.start(), Call.__new__(Call)
        self.reads_oracle = self.reads_loss = True

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        raise NotImplementedError

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        """Whether to record a new node at the call being served. `key` is 0 if no other run can merge into it."""
        return True

    cdef object run(self):
        """Execute the function once, and return what it returns."""
        cdef Records graph = self.graph
        PyErr_CheckSignals()  # a compiled task would never notice Ctrl-C
        graph.executions += 1
        self.node.arrive(<Call>graph.nodes[0].call, 0)
        self.node.history.rows = self.node.history.digest = self.option = 0
        reading = EVERYTHING if self.reads_loss else NOTHING
        return graph.program.execute(graph.examples, graph.item, self, reading, graph.executions == 1)

    cdef Py_ssize_t known_size(self) noexcept:
        cdef const Edge* edge = self.graph.edge_of(self.node.number, self.option)
        if edge == NULL or edge.target == END or self.graph.audited or self.jump is not None:
            return 0
        cdef Call call = <Call>self.graph.nodes[edge.target].call
        return call.size if call.options is None else 0

    cdef Py_ssize_t decide(self, Search search) except -1:
        if self.jump is not None:
            return idle(self, search)
        arrive(self, search)
        self.option = self.choose(search, self.node)
        self.node.take(self.option)
        cdef const Edge* edge
        if self.reads_loss:
            edge = self.graph.edge_of(self.node.number, self.option)
            search.reading = NUMBERS if edge and not isnan(edge.loss) and not self.graph.audited else EVERYTHING
        return self.option

    cdef object once(self, Search search, function):
        cdef Records graph = self.graph
        if graph.computed is None:
            graph.computed = {}
        key = fold(fold(search.path, search.step), search.onces)
        if key in graph.computed:
            return graph.computed[key]
        value = function()
        if search.step == 0 or self.keeps(search, 0):  # no other run comes to where a roll-out has strayed
            graph.computed[key] = value
        return value

    cdef object begin_round(self, Search search, state):
        cdef Checkpoint there = self.jump
        if there is None:
            return state
        self.jump, self.node.number, self.option = None, there.node, there.option
        search.step, search.onces, search.path, search.declared = there.step, there.onces, there.path, there.declared
        search.reading = EVERYTHING if self.reads_loss else NOTHING
        assign(&search.recent, &there.recent)
        return there.state.copy()

    @cython.final
    cdef Checkpoint checkpoint(self, Search search, state):
        cdef Checkpoint here = Checkpoint.__new__(Checkpoint)
        here.state, here.node, here.option = state.copy(), self.node.number, self.option
        here.step, here.onces, here.path, here.declared = search.step, search.onces, search.path, search.declared
        assign(&here.recent, &search.recent)
        if here.state is None:
            raise L2SError("the `copy` method of the loop's state returned None")
        return here

    cdef int finish(self, Search search) except -1:
        if self.jump is not None:
            return idle(self, search)
        check_inference(self, END)
        return cross(self, search, END)


cdef Py_ssize_t idle(Walker walker, Search search) except -1:
    """The option to take on the way to a round at which to jump."""
    if not search.loops:
        raise mismatch(walker, search, search.path, "the function did not call `loop`")
    if search.step > walker.node.call.step + LONGEST_ROUND:
        raise Abort()
    return 0


cdef inline int arrive(Walker walker, Search search) except -1:
    """Move to the node of the call being served."""
    cdef Records graph = walker.graph
    cdef uint64_t key = graph.key_of(search)
    cdef const Edge* edge = graph.edge_of(walker.node.number, walker.option)
    cdef Py_ssize_t number
    cdef Call call
    if edge:
        number = edge.target
        if number == END:
            raise mismatch(walker, search, edge.path, "the function went on where it had ended")
    else:
        number = graph.find(key) if key else -1
        check_inference(walker, number if number >= 0 else UNKNOWN)
    if number >= 0:
        call = <Call>graph.nodes[number].call
        if graph.nodes[number].key != key or call.classifier is not search.classifier:
            raise mismatch(walker, search, call.path, "the learner or the state changed")
        compare(walker, search, call)
    elif walker.keeps(search, key):
        number = graph.add_node(search, key, walker.reads_oracle)
        call = <Call>graph.nodes[number].call
    else:
        walker.loss = search.declared
        walker.spare.reset(search)
        walker.node.arrive(walker.spare, -1)
        return 0
    cross(walker, search, number)
    walker.node.arrive(call, number)
    return 0


cdef inline int check_inference(Walker walker, Py_ssize_t target) except -1:
    """Compare where the run has come with where its last edge was inferred to lead."""
    if walker.graph.n_successors == 0 or walker.graph.edge_of(walker.node.number, walker.option):
        return 0
    cdef Py_ssize_t inferred = walker.graph.inferred_target(walker.node.number, walker.option)
    if inferred == UNKNOWN or inferred == target:
        return 0
    if inferred == END:
        raise broken_promise(walker.graph, "the function went on where it had ended")
    what = "the function ended where it had gone on" if target == END else "the learner changed"
    raise broken_promise(walker.graph, what)


cdef inline int cross(Walker walker, Search search, Py_ssize_t target) except -1:
    """Record the edge just taken, or compare it with its record."""
    cdef Py_ssize_t source = walker.node.number
    cdef Edge* edge = walker.graph.edge_of(source, walker.option)
    walker.loss = search.declared if walker.reads_loss else NAN
    if edge == NULL:
        if source >= 0:
            walker.graph.add_edge(source, walker.option, Edge(walker.loss, target, <uint32_t>search.path))
            if not walker.reads_loss:
                walker.graph.infer_edges(source, walker.option, target)
        return 0
    if edge.target != target:
        raise mismatch(walker, search, edge.path, "the function ended where it had gone on")
    if fabs(walker.loss - edge.loss) > 1e-9 * fabs(edge.loss) + 1e-12:
        what = f"the loss was {walker.loss:g} where it had been {edge.loss:g}"
        raise mismatch(walker, search, edge.path, what, UnequalLoss)
    if isnan(edge.loss):
        edge.loss = walker.loss
    walker.loss = edge.loss
    return 0


cdef inline int compare(Walker walker, Search search, Call call) except -1:
    """Check the call being served against its record."""
    if call.options is None:
        if call.size != search.size:
            raise mismatch(walker, search, call.path, "the number of candidates changed")
    elif call.options.digest != search.options.digest:
        raise mismatch(walker, search, call.path, "the allowed actions changed")
    if call.is_greedy != search.is_greedy:
        raise mismatch(walker, search, call.path, "`greedy` changed")
    cdef bint audited = walker.graph.audited
    if call.digest and type(search.features) is Example:
        if (<Example>search.features).digest != call.digest:
            raise mismatch(walker, search, call.path, "the features changed")
    elif call.digest and (audited or (call.merges and not walker.graph.noisy and is_in_doubt(search, call))):
        walker.spare.reset(search)
        walker.spare.read_features(search)
        if not call.classifier.scorer.agrees(call, walker.spare):
            raise mismatch(walker, search, call.path, "the features changed")
    if not walker.reads_oracle or call.oracle == UNREAD:
        return 0
    if audited or (call.given is not None and call.given is not search.oracle and not callable(search.oracle)):
        compare_advice(walker, search, call)
    return 0


cdef int compare_advice(Walker walker, Search search, Call call) except -1:
    cdef Call again = walker.spare
    again.reset(search)
    again.options, again.size = call.options, call.size
    again.read_oracle(search)
    if again.oracle != call.oracle or again.good != call.good:
        raise mismatch(walker, search, call.path, "the oracle changed")
    if walker.graph.audited and call.is_priced:
        again.read_costs(search)
        if not again.is_priced or not same_regrets(again.listed_costs(), call.listed_costs()):
            raise mismatch(walker, search, call.path, "the costs changed")
    return 0


cdef inline bint is_in_doubt(Search search, Call call) except -1:
    """Whether to hash the features again where runs merge. A function is called on the 1st, 4th, 16th... merge."""
    if search.path == call.path:
        return False
    if call.checksum:
        return checksum(search.features) != call.checksum
    call.n_merges += 1
    return call.n_merges & (call.n_merges - 1) == 0 and call.n_merges & 0x55555555 != 0


cdef bint same_regrets(list ours, list theirs) except -1:
    """Whether two lists of costs differ only by a constant, such as the loss so far."""
    differences = [a - b for a, b in zip(ours, theirs)]
    return max(differences) - min(differences) <= 1e-9 * max([abs(cost) for cost in theirs])


cdef object mismatch(Walker walker, Search search, uint64_t path, str what, kind=BrokenPromise):
    """The error for a run that disagrees with the record left by the run with this `path`."""
    if <uint32_t>path != <uint32_t>search.path:
        return broken_promise(walker.graph, what, kind)
    if search.loops:
        return BrokenPromise(
            f"{what}, though the actions so far were the same. That breaks the promise of `search.loop`: keep in the "
            "state all that changes from round to round, and let its `copy` share nothing that changes. "
            "(Or is the function random?)"
        )
    return Unrepeatable(
        f"{what}, though the actions so far were the same. The function must depend only on its input "
        "and the actions: is it random, or does it change its input or some outer variable?"
    )


cdef object broken_promise(Records graph, str what, kind=BrokenPromise):
    order = graph.program.order
    if order >= 0:
        promise = f"markov_order={order}, by which only the last {order} actions matter"
    else:
        promise = "`state=`, by which equal states have equal futures, whatever the last actions were"
    return kind(
        f"{what}, in a run that came by other actions to the same state. That breaks the promise of {promise}: "
        "withdraw it, or widen it to all that features, allowed actions, oracles and losses depend on. "
        "(Or is the function random?)"
    )
