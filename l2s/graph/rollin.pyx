"""Single runs through a graph: the roll-in, the reference pass, and replays."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport argmax, fold
from l2s.features.example cimport Example
from l2s.learners.actions cimport UNCONSTRAINED
from l2s.graph.records cimport Records, Walker
from l2s.graph.record cimport SILENT, Record
from l2s.graph.policies cimport Policy
from l2s.search.search cimport Search

from l2s.errors import L2SError
import l2s.graph.policies
from l2s.graph.policies import NoActions


@cython.final
cdef class RollIn(Walker):
    """One run under `policy`, with all that learning needs read at each of its nodes.

    The task's `costs` are read too if `with_costs`. Losses are ignored unless `reads_loss`, and oracles
    unless `reads_oracle`.
    """

    cdef readonly list nodes
    cdef readonly list options  # taken at each node
    cdef readonly double total  # the episode's loss
    cdef readonly object output  # what the function returned
    cdef readonly bint has_oracle  # the reference had an opinion somewhere
    cdef Policy policy
    cdef bint with_costs

    def __cinit__(
        self, Records graph, Policy policy not None, bint with_costs=False, bint reads_loss=True, bint reads_oracle=True
    ):
        self.policy, self.with_costs, self.nodes, self.options = policy, with_costs, [], []
        self.reads_loss, self.reads_oracle = reads_loss, reads_oracle
        graph.refresh()
        self.output = self.run()
        self.total += self.loss

    def __len__(self):
        return len(self.nodes)

    @property
    def has_choice(self):
        """The steps that had more than one option."""
        return [(<Record>node).step for node in self.nodes if (<Record>node).size > 1]

    @property
    def losses(self):
        """For each step, the loss that was declared between it and the next."""
        return [self.graph.edges[(<Record>self.nodes[t]).edge(self.options[t])].loss for t in range(len(self.nodes))]

    def mistakes(self):
        """The steps at which the learned policy would not do as the reference does."""
        cdef Record node
        return [
            node.step
            for node in self.nodes
            if node.size > 1 and node.oracle >= 0 and not node.likes(argmax(node.score(), node.size))
        ]

    def learn(self, dict costs not None):
        """Update the learners on each option's cost at some steps."""
        for step, by_option in costs.items():
            PyErr_CheckSignals()
            (<Record>self.nodes[step]).learn(<list?>by_option)

    def imitate(self):
        """Update the learners to agree with the reference, wherever it has an opinion."""
        for node in self.nodes:
            if (<Record>node).step & 255 == 255:
                PyErr_CheckSignals()
            (<Record>node).imitate()

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        self.total += self.loss
        if self.reads_oracle:
            node.read_oracle(search)
            self.has_oracle |= node.oracle != SILENT or node.forbidden
        if node.size > 1:
            node.read_features(search)
            if self.with_costs:
                node.read_costs(search)
        cdef Py_ssize_t option = self.policy.act(search, node)
        self.nodes.append(node)
        self.options.append(option)
        return option


@cython.final
@cython.internal
cdef class Replay(Walker):
    cdef Policy policy

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return key != 0

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        return self.policy.act(search, node)


def replay(Records graph, Policy policy not None, *, bint reads_loss=True, bint reads_oracle=True):
    """What the function returns under `policy`. The graph compares the run with its records."""
    cdef Replay walker = Replay(graph)
    walker.policy, walker.reads_loss, walker.reads_oracle = policy, reads_loss, reads_oracle
    return walker.run()


def output_of(Records graph, options):
    """What the function returns if it takes these options. Oracles and losses are ignored."""
    policy = l2s.graph.policies.Scripted(options, l2s.graph.policies.LEARNED)
    return replay(graph, policy, reads_loss=False, reads_oracle=False)


@cython.final
@cython.internal
cdef class Survey(Walker):
    cdef bint faithful  # the reference has chosen every action so far
    cdef uint64_t digest  # of its actions, and of the features that were at hand

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return key != 0 or self.graph.audited

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        node.read_oracle(search)
        cdef bint unconstrained = node.options is not None and node.options.digest == UNCONSTRAINED
        if unconstrained and node.options is not node.classifier.actions.all():
            # The oracle named a new action, and this decision allows every action.
            search.constrain(None)
            number, key = node.number, node.key
            node.reset(search)
            node.number, node.key = number, key
            node.read_oracle(search)
        if node.forbidden and self.faithful:
            raise L2SError(f"the oracle is {shown(search.oracle)}, but the options are {shown_options(node)}")
        if node.size == 0:
            raise NoActions()
        if self.graph.audited and node.size > 1:
            node.read_features(search)
        self.faithful &= node.oracle != SILENT or (node.size == 1 and not node.forbidden)
        if self.graph.executions == 1:
            search.program.usual_weight.add(search.weight, 1)
        self.digest = fold(self.digest + node.size, node.oracle)
        if type(search.features) is Example:
            self.digest = fold(self.digest, (<Example>search.features).digest)
        elif node.digest and not search.program.classifiers.backbone.is_noisy:
            self.digest = fold(self.digest, node.digest)
        return max(node.oracle, 0)


def survey(Records graph):
    """Follow the reference, to collect the actions and weights that it meets, and to check that it keeps to `allowed`.

    Returns a hash of what it met.
    """
    cdef Survey walker = Survey(graph)
    for _ in range(3 if graph.audited else 1):
        walker.faithful = True
        walker.run()
    return walker.digest


cdef str shown(oracle):
    return f"{oracle() if callable(oracle) else oracle!r:.100}"


cdef str shown_options(Record node):
    names = [repr(node.action(option)) for option in range(min(node.size, 8))]
    advice = "; on its own path the reference must keep to what is allowed"
    return ", ".join(names) + (", ..." if node.size > 8 else "") + advice
