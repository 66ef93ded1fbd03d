"""Single runs through a graph: the roll-in, the reference pass, and replays."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport argmax, fold
from l2s.features.example cimport Example
from l2s.learners.actions cimport UNCONSTRAINED
from l2s.graph.call cimport SILENT, Call
from l2s.graph.records cimport Records
from l2s.graph.record cimport Record
from l2s.graph.walker cimport Checkpoint, Walker
from l2s.graph.policies cimport Policy, reference_option
from l2s.learners.classifiers cimport Classifier
from l2s.search.search cimport Search

from l2s.errors import L2SError
import l2s.graph.policies
from l2s.graph.policies import NoActions

cdef Py_ssize_t MOST_ROUNDS = 256  # whose states an audit keeps
cdef float IN_THE_RUNNING = 6  # how far an option may trail the best score and still count in a duel


@cython.final
cdef class RollIn(Walker):
    """One run under `policy`, with all that learning needs read at each of its nodes.

    The task's `costs` are read too if `with_costs`. Losses are ignored unless `reads_loss`, and oracles
    unless `reads_oracle`.
    """

    cdef readonly list nodes
    cdef readonly list options  # taken at each node
    cdef readonly double total  # the episode's loss
    cdef readonly dict shares  # of that, by name, if this is the graph's first run; None if no loss has a name
    cdef readonly object output  # what the function returned
    cdef readonly bint has_oracle  # the reference had an opinion somewhere
    cdef Policy policy
    cdef bint with_costs

    def __cinit__(
        self, Records graph, Policy policy not None, bint with_costs=False, bint reads_loss=True, bint reads_oracle=True
    ):
        self.policy, self.with_costs, self.nodes, self.options = policy, with_costs, [], []
        self.reads_loss, self.reads_oracle = reads_loss, reads_oracle
        self.output = self.run()
        self.total += self.loss

    def __len__(self):
        return len(self.nodes)

    @property
    def has_choice(self):
        """The steps that had more than one option."""
        return [(<Record>node).call.step for node in self.nodes if (<Record>node).call.size > 1]

    @property
    def losses(self):
        """For each step, the loss that was declared between it and the next."""
        return [self.graph.edge(node, option)[1] for node, option in zip(self.nodes, self.options)]

    def mistakes(self):
        """The steps at which the learned policy would not do as the reference does."""
        cdef Record node
        return [
            node.call.step
            for node in self.nodes
            if node.call.size > 1 and node.call.oracle >= 0 and not node.call.likes(argmax(node.score(), node.size))
        ]

    def strays(self):
        """Whether some option was taken that the reference would not have taken."""
        cdef Call call
        for step in range(len(self.nodes)):
            call = (<Record>self.nodes[step]).call
            if call.oracle >= 0 and not call.likes(self.options[step]):
                return True
        return False

    def silent(self):
        """The steps that had a choice, and no oracle."""
        cdef Record node
        return [node.call.step for node in self.nodes if node.call.size > 1 and node.call.oracle < 0]

    def contests(self):
        """Where a wrong option is in the running, and the task gave no costs: (step, the best good, the best wrong)."""
        cdef list contests = []
        cdef Record node
        cdef Py_ssize_t option, right, wrong
        cdef const float* scores
        for node in self.nodes:
            if node.call.size < 2 or node.call.oracle < 0 or node.call.is_priced:
                continue
            scores, right, wrong = node.score(), reference_option(None, node), -1
            for option in range(node.call.size):
                if (wrong < 0 or scores[option] > scores[wrong]) and not node.call.likes(option):
                    wrong = option
            if wrong >= 0 and scores[wrong] > scores[right] - IN_THE_RUNNING:
                contests.append((node.call.step, right, wrong))
        return contests

    def teach(self, dict lessons not None, usual):
        """Update the learners on the task's costs, or else on `lessons`: by step, the arguments of `Record.imitate`.

        At any other step a mistake costs `usual(learner)`, or 1 if that is None.
        """
        cdef Record node
        cdef Classifier classifier = None
        cdef double cost = 1
        for node in self.nodes:
            if node.call.step & 255 == 255:
                PyErr_CheckSignals()
            if node.call.classifier is not classifier:
                classifier, cost = node.call.classifier, usual(node.call.classifier.name) or 1
            if node.call.size > 1 and node.call.is_priced:
                node.learn(node.call.costs)
            elif (lesson := lessons.get(node.call.step)) is not None:
                node.imitate(lesson[0], lesson[1])
            else:
                node.imitate(cost)

    def imitate(self):
        """Update the learners to agree with the reference, wherever it has an opinion."""
        for node in self.nodes:
            if (<Record>node).call.step & 255 == 255:
                PyErr_CheckSignals()
            (<Record>node).imitate()

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        self.total += self.loss
        cdef Call call = node.call
        if self.reads_oracle:
            call.read_oracle(search)
            self.has_oracle |= call.oracle != SILENT or call.forbidden
        if call.size > 1:
            call.read_features(search)
            if self.with_costs:
                call.read_costs(search)
        node = node.copy()
        cdef Py_ssize_t option = self.policy.act(search, node)
        self.nodes.append(node)
        self.options.append(option)
        return option

    cdef int finish(self, Search search) except -1:
        self.shares = search.shares
        return Walker.finish(self, search)


@cython.final
@cython.internal
cdef class Replay(Walker):
    cdef Policy policy
    cdef double total

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return key != 0

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        self.total += self.loss
        return self.policy.act(search, node)


def replay(Records graph, Policy policy not None, *, bint reads_loss=True, bint reads_oracle=True):
    """What the function returns under `policy`. The graph compares the run with its records."""
    cdef Replay walker = Replay(graph)
    walker.policy, walker.reads_loss, walker.reads_oracle = policy, reads_loss, reads_oracle
    return walker.run()


def loss_of(Records graph, Policy policy not None):
    """The episode's loss under `policy`. Unlike a roll-in, it reads only the features that the policy needs."""
    cdef Replay walker = Replay(graph)
    walker.policy = policy
    walker.run()
    return walker.total + walker.loss


def output_of(Records graph, options):
    """What the function returns if it takes these options. Oracles and losses are ignored."""
    unused, graph.unused = graph.unused, None
    if unused is not None and unused[0] == options:
        return unused[1]
    policy = l2s.graph.policies.Scripted(options, l2s.graph.policies.LEARNED)
    return replay(graph, policy, reads_loss=False, reads_oracle=False)


@cython.final
@cython.internal
cdef class Resumed(Walker):
    """Follows a path, and keeps its checkpoints. Sent to one of them, it first strays for a few rounds."""

    cdef list options
    cdef list checkpoints
    cdef Checkpoint goal
    cdef Py_ssize_t detour  # rounds that are left before the jump

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return False

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        return node.call.size - 1 if self.goal is not None or search.step >= len(self.options) else (
            min(node.call.size - 1, <Py_ssize_t>self.options[search.step])
        )

    cdef object begin_round(self, Search search, state):
        if self.detour < 0 and self.goal is None:
            self.checkpoints.append(self.checkpoint(search, state) if len(self.checkpoints) < MOST_ROUNDS else None)
        elif self.detour == 0:
            self.jump, self.goal = self.goal, None
        self.detour -= self.detour > 0
        return Walker.begin_round(self, search, state)


def resume(Records graph, RollIn path not None):
    """If the function hands over its state, go on along a path from some copies of that, which the graph compares."""
    cdef Resumed walker = Resumed(graph)
    walker.options, walker.checkpoints, walker.detour = path.options, [], -1
    walker.run()
    cdef list checkpoints = walker.checkpoints[:MOST_ROUNDS]
    for walker.detour, walker.goal in enumerate(checkpoints[::-max(1, len(checkpoints) // 3)]):
        walker.run()


@cython.final
@cython.internal
cdef class Survey(Walker):
    cdef bint faithful  # the reference has chosen every action so far
    cdef uint64_t digest  # of its actions, and of the features that were at hand

    cdef bint keeps(self, Search search, uint64_t key) noexcept:
        return self.graph.audited

    cdef Py_ssize_t choose(self, Search search, Record node) except -1:
        cdef Call call = node.call
        call.read_oracle(search)
        cdef bint unconstrained = call.options is not None and call.options.digest == UNCONSTRAINED
        if unconstrained and call.options is not call.classifier.actions.all():
            # The oracle named a new action, and this decision allows every action.
            search.constrain(None)
            call.reset(search)
            call.read_oracle(search)
        if call.forbidden and self.faithful:
            raise L2SError(f"the oracle is {shown(search.oracle)}, but the options are {shown_options(call)}")
        if call.size == 0:
            raise NoActions()
        if self.graph.audited and call.size > 1:
            call.read_features(search)
        self.faithful &= call.oracle != SILENT or (call.size == 1 and not call.forbidden)
        if self.graph.executions == 1:
            search.program.usual_weight.add(search.weight, 1)
        self.digest = fold(self.digest + call.size, call.oracle)
        if type(search.features) is Example:
            self.digest = fold(self.digest, (<Example>search.features).digest)
        elif call.digest and not search.program.classifiers.backbone.is_noisy:
            self.digest = fold(self.digest, call.digest)
        return max(call.oracle, 0)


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


cdef str shown_options(Call call):
    names = [repr(call.action(option)) for option in range(min(call.size, 8))]
    advice = "; on its own path the reference must keep to what is allowed"
    return ", ".join(names) + (", ..." if call.size > 8 else "") + advice
