"""The search graph of one item, and the executor that reads it by running the task's function.

Nodes are told apart by the actions that lead to them, which gives a tree, or by the state that the
task promises, which gives a lattice. A run is always real: it passes through every node on its
way, and whatever the graph already holds is compared with what the function does now.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport NAN, fabs, isnan
from libc.string cimport memset

from l2s._util.csrc cimport fold, to_key
from l2s.features.checksum cimport checksum
from l2s.features.example cimport Example
from l2s._util.memory cimport grown, resized
from l2s.graph.record cimport UNREAD
from l2s.learners.classifiers cimport Classifier
from l2s.learners.interface cimport Learner
from l2s.search.search cimport EVERYTHING, NOTHING, NUMBERS

from l2s.errors import BrokenPromise, L2SError, Unrepeatable


cdef class Records:
    """What is known so far of the decisions that `program` makes on `examples`."""

    def __cinit__(self, Program program not None, examples, Py_ssize_t item=0, bint audited=False):
        self.program, self.examples, self.item, self.audited = program, examples, item, audited
        self.infers, self.noisy = program.markov, getattr(program.classifiers.backbone, "is_noisy", False)
        cdef Record origin = Record.__new__(Record)
        origin.size, origin.first_option = 1, -1
        self.nodes, self.merged = [origin], IntMap.__new__(IntMap, 31)

    def __dealloc__(self):
        PyMem_Free(self.edges)

    @property
    def origin(self):
        """The record before the first decision. Its only option is 0."""
        return self.nodes[0]

    def edge(self, Record node not None, Py_ssize_t option):
        """Where an option leads (None for the end) and the loss on the way (NaN if unread); None if that is unknown."""
        if not 0 <= option < node.size:
            raise IndexError(option)
        cdef Py_ssize_t target = self.target(node, option), edge = node.edge(option)
        if target == UNKNOWN:
            return None
        return None if target == END else self.nodes[target], self.edges[edge].loss if edge >= 0 else NAN

    @cython.final
    cdef int refresh(self) except -1:
        """Drop the scores that the records hold, if a learner has learned since the last call."""
        cdef Py_ssize_t lessons = 0
        for classifier in self.program.classifiers.members:
            if isinstance((<Classifier>classifier).scorer, Learner):
                lessons += (<Learner>(<Classifier>classifier).scorer).lessons
        if lessons != self.lessons:
            self.lessons = lessons
            for node in self.nodes:
                (<Record>node).scored = False
        return 0

    cdef inline uint64_t key_of(self, Search search) except? 0:
        """The key that the call being served merges on, or 0."""
        if search.narrowed:
            self.infers, self.inferred = False, None  # where an edge leads may depend on the state
        if search.state is None and not self.program.markov:
            return 0
        cdef uint64_t key = fold(fold(search.step + 1, search.classifier.number << 32), search.memory)
        if self.program.markov:
            key = fold(key, search.markov_hash())
        if search.state is not None:
            if self.states is None:
                self.states = {}
            try:
                key = fold(key, <uint64_t>self.states.setdefault(search.state, len(self.states) + 1))
            except TypeError:
                raise L2SError(f"`state` is {search.state!r:.60}; it must be hashable, like a tuple") from None
        return to_key(key)

    @cython.final
    cdef Record add_node(self, Search search, uint64_t key):
        cdef Record node = Record.__new__(Record)
        node.reset(search)
        node.number, node.key = len(self.nodes), key
        self.nodes.append(node)
        if key:
            self.merged.put(key, node.number)
        if self.infers:
            node.successor_prefix = search.successor_prefix()
        return node

    @cython.final
    cdef Py_ssize_t target(self, Record node, Py_ssize_t option) noexcept:
        """Where an option leads: a node's number, END or UNKNOWN.

        In an audit an inferred edge counts as unknown, so that a run takes it and is compared with the inference.
        """
        if node.edge(option) >= 0:
            return self.edges[node.edge(option)].target
        return UNKNOWN if self.audited else self.inferred_target(node, option)

    @cython.final
    cdef Py_ssize_t inferred_target(self, Record node, Py_ssize_t option) noexcept:
        """Under `markov` a run along one edge tells where all edges with the same last actions lead."""
        if self.inferred is None or node.number <= 0:
            return UNKNOWN
        return max(0, self.inferred.get(successor_key(node, option, self.program.history))) - 2

    @cython.final
    cdef int infer_edges(self, Record node, Py_ssize_t option, Py_ssize_t target) except -1:
        """Let `target` answer for the edges like this one, which has just been taken."""
        if not self.infers or node.number <= 0:
            return 0
        if self.inferred is None:
            self.inferred = IntMap.__new__(IntMap, 127)
        return self.inferred.put(successor_key(node, option, self.program.history), target + 2)

    @cython.final
    cdef int add_edge(self, Record node, Py_ssize_t option, Edge edge) except -1:
        self.edges = <Edge*>grown(self.edges, &self.room, self.n_edges + 1, sizeof(Edge))
        if node.first_option < 0:
            node.first_option, node.first_edge = option, self.n_edges
        else:
            if node.edges == NULL:
                node.edges = <int*>memset(resized(NULL, node.size * sizeof(int)), -1, node.size * sizeof(int))
            node.edges[option] = <int>self.n_edges
        self.edges[self.n_edges] = edge
        self.n_edges += 1
        return 0


cdef inline uint64_t successor_key(Record node, Py_ssize_t option, Py_ssize_t history) noexcept:
    """A hash of the Markov state that an option leads to."""
    if history == 0:
        return to_key(node.successor_prefix)
    if node.unknown_action is not None:
        return to_key(fold(node.successor_prefix, node.key))
    if node.options is None:
        return to_key(fold(node.successor_prefix, option))
    return to_key(fold(node.successor_prefix, node.classifier.actions.codes[node.options.indices[option]]))


cdef class Walker(Guide):
    """A guide that follows its run through a graph and fills in what is missing. Subclasses `choose`."""

    def __cinit__(self, Records graph not None, *args, **kwargs):
        self.graph, self.spare = graph, Record.__new__(Record)
        self.reads_oracle = self.reads_loss = True

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        raise NotImplementedError

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        """Whether to record a new node at the call being served. `key` is 0 if no other run can merge into it."""
        return True

    cdef Py_ssize_t known_size(self) noexcept:
        if self.edge < 0 or self.graph.audited or self.graph.edges[self.edge].target == END:
            return 0
        cdef Record node = <Record>self.graph.nodes[self.graph.edges[self.edge].target]
        return node.size if node.options is None else 0

    cdef object run(self):
        """Execute the function once, and return what it returns."""
        cdef Records graph = self.graph
        PyErr_CheckSignals()  # a compiled task would never notice Ctrl-C
        graph.executions += 1
        self.node, self.option = <Record>graph.nodes[0], 0
        self.edge = self.node.edge(0)
        return graph.program.execute(graph.examples, graph.item, self, EVERYTHING if self.reads_loss else NOTHING)

    cdef Py_ssize_t decide(self, Search search) except -1:
        cdef Record node = arrive(self, search)
        self.node, self.option = node, self.choose(search, node)
        self.edge = node.edge(self.option)
        if self.reads_loss:
            known = self.edge >= 0 and not isnan(self.graph.edges[self.edge].loss)
            search.reading = NUMBERS if known and not self.graph.audited else EVERYTHING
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

    cdef int finish(self, Search search) except -1:
        check_inference(self, END)
        return cross(self, search, END)


cdef inline Record arrive(Walker walker, Search search):
    """The node of the call being served."""
    cdef Records graph = walker.graph
    cdef uint64_t key = graph.key_of(search)
    cdef Py_ssize_t number
    cdef Record node
    if walker.edge >= 0:
        number = graph.edges[walker.edge].target
        if number == END:
            raise mismatch(search, graph.edges[walker.edge].path, "the function went on where it had ended")
    else:
        number = graph.merged.get(key) if key else -1
        check_inference(walker, number if number >= 0 else UNKNOWN)
    if number >= 0:
        node = <Record>graph.nodes[number]
        if node.key != key or node.classifier is not search.classifier:
            raise mismatch(search, node.path, "the learner or the state changed")
        compare(walker, search, node)
    elif walker.keeps(search, key):
        node = graph.add_node(search, key)
    else:
        walker.loss = search.declared
        walker.spare.reset(search)
        return walker.spare
    cross(walker, search, node.number)
    return node


cdef inline int check_inference(Walker walker, Py_ssize_t target) except -1:
    """Compare where the run has come with where its last edge was inferred to lead."""
    if walker.edge >= 0 or walker.graph.inferred is None:
        return 0
    cdef Py_ssize_t inferred = walker.graph.inferred_target(walker.node, walker.option)
    if inferred == UNKNOWN or inferred == target:
        return 0
    if inferred == END:
        raise broken_promise(walker.graph.program, "the function went on where it had ended")
    what = "the function ended where it had gone on" if target == END else "the learner changed"
    raise broken_promise(walker.graph.program, what)


cdef inline int cross(Walker walker, Search search, Py_ssize_t target) except -1:
    """Record the edge just taken, or compare it with its record."""
    cdef Edge* edge
    walker.loss = search.declared if walker.reads_loss else NAN
    if walker.edge < 0:
        if walker.node.number >= 0:
            walker.graph.add_edge(walker.node, walker.option, Edge(target, walker.loss, search.path))
            if not walker.reads_loss:
                walker.graph.infer_edges(walker.node, walker.option, target)
        return 0
    edge = &walker.graph.edges[walker.edge]
    if edge.target != target:
        raise mismatch(search, edge.path, "the function ended where it had gone on")
    if fabs(walker.loss - edge.loss) > 1e-9 * fabs(edge.loss) + 1e-12:
        raise mismatch(search, edge.path, f"the loss was {walker.loss:g} where it had been {edge.loss:g}")
    if isnan(edge.loss):
        edge.loss = walker.loss
    walker.loss = edge.loss
    return 0


cdef inline int compare(Walker walker, Search search, Record node) except -1:
    """Check the call being served against the node's record."""
    if node.options is None:
        if node.size != search.size:
            raise mismatch(search, node.path, "the number of candidates changed")
    elif node.options.digest != search.options.digest:
        raise mismatch(search, node.path, "the allowed actions changed")
    cdef bint audited = walker.graph.audited
    cdef Record again = walker.spare
    if node.digest and type(search.features) is Example:
        if (<Example>search.features).digest != node.digest:
            raise mismatch(search, node.path, "the features changed")
    elif node.digest and (audited or (node.key and not walker.graph.noisy and is_in_doubt(search, node))):
        again.reset(search)
        again.read_features(search)
        if not node.classifier.scorer.agrees(node, again):
            raise mismatch(search, node.path, "the features changed")
    if not walker.reads_oracle or node.oracle == UNREAD:
        return 0
    if audited or (node.given is not None and node.given is not search.oracle and not callable(search.oracle)):
        again.reset(search)
        again.options, again.size = node.options, node.size
        again.read_oracle(search)
        if again.oracle != node.oracle or again.good != node.good:
            raise mismatch(search, node.path, "the oracle changed")
        if audited and node.costs is not None:
            again.read_costs(search)
            if again.costs is None or not same_regrets(again.costs, node.costs):
                raise mismatch(search, node.path, "the costs changed")
    return 0


cdef inline bint is_in_doubt(Search search, Record node) except -1:
    """Whether to hash the features again where runs merge. A function is called on the 1st, 4th, 16th... merge."""
    if search.path == node.path:
        return False
    if node.checksum:
        return checksum(search.features) != node.checksum
    node.n_merges += 1
    return node.n_merges & (node.n_merges - 1) == 0 and node.n_merges & 0x55555555 != 0


cdef bint same_regrets(list ours, list theirs) except -1:
    """Whether two lists of costs differ only by a constant, such as the loss so far."""
    differences = [a - b for a, b in zip(ours, theirs)]
    return max(differences) - min(differences) <= 1e-9 * max([abs(cost) for cost in theirs])


cdef object mismatch(Search search, uint64_t path, str what):
    """The error for a run that disagrees with the record left by the run with this `path`."""
    if path == search.path:
        return Unrepeatable(
            f"{what}, though the actions so far were the same. The function must depend only on its input "
            "and the actions: is it random, or does it change its input or some outer variable?"
        )
    return broken_promise(search.program, what)


cdef object broken_promise(Program program, str what):
    if program.markov:
        promise = f"markov=True, by which only the last {program.history} actions matter"
    else:
        promise = "`state=`, by which equal states have equal futures"
    return BrokenPromise(
        f"{what}, in a run that came by other actions to the same state. That breaks the promise of {promise}: "
        "withdraw it, or widen it to all that features, allowed actions, oracles and losses depend on. "
        "(Or is the function random?)"
    )
