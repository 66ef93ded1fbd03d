"""A beam that learns from its mistakes."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, exp, isnan
from libc.string cimport memset

from l2s._util.memory cimport grown
from l2s.decoding.beam cimport Beam
from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.graph.records cimport END, Records
from l2s.graph.teacher cimport Teacher
from l2s.learners.interface cimport Learner

from typing import NamedTuple

from l2s.graph import teacher as teaching

cdef double WIDEST_MARGIN = teaching.WIDEST_MARGIN, LARGEST_STAKE = teaching.LARGEST_STAKE
cdef double FAINT = 0.01  # a rival with a smaller share is left out of an update


class Contest(NamedTuple):
    """The beam at one step."""

    lead: float  # of the best bad hypothesis over the best good one; a violation if it is not negative
    good: int
    hypotheses: list  # best first


@cython.final
cdef class TrainingBeam(Beam):
    """A beam that favours the hypotheses that make no mistake, as a `Teacher` has it: the good ones.

    Each mistake adds `margin` to a hypothesis's score, times its cost where that is known. So the good ones must learn
    to lead by as much.
    """

    cdef readonly bint has_oracle  # the reference had an opinion somewhere
    cdef readonly bint has_choice  # some decision had more than one option
    cdef readonly double total  # of the violations that were learned from
    cdef Teacher teacher
    cdef double margin
    cdef Call judged  # whose options `regrets` is of
    cdef double* regrets
    cdef double per_cost  # what to multiply them by, for a stake
    cdef Py_ssize_t regret_room
    cdef Py_ssize_t root  # the hypothesis that all the others go back to
    cdef Record root_record

    def __init__(self, Records graph not None, Teacher teacher not None, Py_ssize_t width, cutoff, double margin):
        self.prepare(graph, width, cutoff, True)
        self.teacher, self.margin, self.root_record = teacher, margin, graph.start()

    def __dealloc__(self):
        PyMem_Free(self.regrets)

    def __len__(self):
        return max(0, self.steps)

    @property
    def lost(self):
        """Whether every good hypothesis has fallen out of the beam."""
        return self.is_lost

    def best(self):
        """The options of the best hypothesis."""
        return [option for option in self.options(self.members[0]) if option >= 0]

    def contest(self):
        """The beam as it stands, or None if it holds no bad hypothesis."""
        cdef Py_ssize_t hypothesis
        for hypothesis in self.members[:self.n_members]:
            if not self.standings[hypothesis].favoured:
                lead = self.standings[hypothesis].score - self.standings[self.favourite].score
                return tuple.__new__(Contest, (lead, self.favourite, self.hypotheses()))
        return None

    def violation(self):
        """The same, but None unless a bad hypothesis is the best."""
        return None if self.standings[self.members[0]].favoured else self.contest()

    def restart(self):
        """Go on from the best good hypothesis alone."""
        cdef Record record = self.records[self.hypotheses().index(self.favourite)]
        self.root = self.members[0] = self.favourite
        self.records, self.n_members, self.is_lost = [record], 1, False
        self.root_record = record.copy() if self.legs[self.root].node != END else None

    def learn(self, contest, bint soft=False):
        """Update towards a contest's good hypothesis, and away from its best or, if `soft`, the softmax of all.

        The `greedy` decisions of the best good hypothesis are learned one by one.
        """
        cdef Learner learner
        learners = [classifier.scorer for classifier in self.graph.program.classifiers] if self.has_oracle else []
        for learner in learners:
            learner.begin()
        if contest is not None and learners:
            self.total += max(0, contest.lead)
            self.push(contest.good, self.shares(contest.hypotheses if soft else contest.hypotheses[:1]))
        for learner in learners:
            learner.commit()
        cdef Record node = self.root_record
        for leg in self.way_to(self.favourite) if self.graph.has_greedy_calls else ():
            if node is not None and node.call.is_greedy:
                self.has_oracle, self.has_choice = self.has_oracle or node.call.oracle >= 0, True
                node.imitate()
            node = self.after(node, leg)

    cdef list hypotheses(self):
        return [hypothesis for hypothesis in self.members[:self.n_members]]

    cdef dict shares(self, list hypotheses):
        """The softmax of some hypotheses' scores, for those that are bad."""
        top = self.shortfall(hypotheses[0])
        odds = {each: exp(top - self.shortfall(each)) for each in hypotheses}
        total = sum(odds.values())
        return {
            each: odds[each] / total
            for each in hypotheses
            if odds[each] > FAINT * total and not self.standings[<Py_ssize_t>each].favoured
        }

    cdef int push(self, Py_ssize_t good, dict shares) except -1:
        """Each rival's features less the good one's. A rival counts by its latest mistake's stake until they agree."""
        cdef list way = self.way_to(good), nodes = [self.root_record], rival_way
        cdef Py_ssize_t i, option, leg
        cdef Record node, guide
        cdef double share, stake
        for i in range(len(way) - 1):
            nodes.append(self.after(nodes[i], way[i]))
        cdef list pulls = [0.0] * len(way)
        for rival, share in shares.items():
            rival_way, stake, node = self.way_to(rival), 1, self.root_record
            for i in range(len(way)):
                leg, guide = rival_way[i], nodes[i]
                option = self.legs[leg].option
                if is_same(node, guide) and option == self.legs[<Py_ssize_t>way[i]].option:
                    node, stake = nodes[i + 1] if i + 1 < len(way) else None, 1
                    continue
                if node is not None:
                    stake = self.stake(node.call, option) or stake
                    self.push_option(node, option, share * stake, True)
                pulls[i] += share * stake
                node = self.after(node, leg)
        for i in range(len(way)):
            if pulls[i] and nodes[i] is not None:
                self.push_option(nodes[i], self.legs[<Py_ssize_t>way[i]].option, -pulls[i], False)
        return 0

    cdef int push_option(self, Record node, Py_ssize_t option, double amount, bint is_rival) except -1:
        """Against a rival's mistake, one of under half its cost gains too: in doubt, that is the best bet."""
        if not node.call.branches():
            return 0
        cdef float* gradient = node.buffer()
        cdef const double* regrets = self.regrets_at(node.call)
        cdef Py_ssize_t other
        memset(gradient, 0, node.call.size * sizeof(float))
        gradient[option] = amount * node.weight
        for other in range(node.call.size * is_rival):
            if 0 < 2 * regrets[other] < regrets[option]:
                gradient[other] = -amount * node.weight * (1 - regrets[other] / regrets[option])
                gradient[option] -= gradient[other]
        return (<Learner?>node.call.classifier.scorer).push(node.query(), gradient)

    cdef list way_to(self, Py_ssize_t hypothesis):
        """The hypotheses after the root that lead to one, which is the last."""
        if not self.root <= hypothesis < self.size:
            raise IndexError("no such hypothesis")
        cdef list way = []
        while hypothesis > self.root:
            way.append(hypothesis)
            hypothesis = self.legs[hypothesis].previous
        way.reverse()
        return way

    cdef Record after(self, Record node, Py_ssize_t leg):
        """The record at the end of a leg from a node; None at the end of the function."""
        if self.legs[leg].node == END:
            return None
        node = node.copy()
        node.take(self.legs[leg].option)
        node.arrive(<Call>self.graph.nodes[self.legs[leg].node].call, self.legs[leg].node)
        return node

    cdef double stake(self, Call call, Py_ssize_t option) except -1:
        """What an option costs, as a multiple of a usual mistake; 0 if it is no mistake."""
        cdef double regret = self.regrets_at(call)[option] if call.branches() else 0
        if not isnan(regret):
            return min(regret * self.per_cost, LARGEST_STAKE)
        regret = self.teacher.regret(call, option)
        return 1 if isnan(regret) else min(regret * call.classifier.learner().per_cost(regret), LARGEST_STAKE)

    cdef const double* regrets_at(self, Call call) except NULL:
        cdef double gap = INFINITY
        cdef Py_ssize_t option
        if call is not self.judged:
            self.regrets, self.judged = <double*>grown(self.regrets, &self.regret_room, call.size, sizeof(double)), None
            self.teacher.regrets(call, self.regrets)
            for option in range(call.size):
                gap = self.regrets[option] if 0 < self.regrets[option] < gap else gap
            self.judged, self.per_cost = call, call.classifier.learner().per_cost(gap)
        return self.regrets

    cdef float* scores(self, Record node) except NULL:
        self.has_choice = True
        self.has_oracle |= node.call.oracle >= 0
        cdef Learner learner = <Learner?>node.call.classifier.scorer
        cdef float* scores = node.buffer()
        learner.training_scores(node.query(), scores)
        cdef const double* regrets = self.regrets_at(node.call)
        cdef double stake
        cdef Py_ssize_t option
        for option in range(node.call.size):
            stake = 1 if isnan(regrets[option]) else regrets[option] * self.per_cost
            scores[option] += self.margin * min(stake, WIDEST_MARGIN)
        return scores

    cdef bint favours(self, Record node, Py_ssize_t option, Py_ssize_t top) except -1:
        return self.regrets_at(node.call)[option] == 0


cdef inline bint is_same(Record one, Record other) noexcept:
    if one is None or other is None:
        return one is other
    return one.number == other.number and one.history.digest == other.history.digest
