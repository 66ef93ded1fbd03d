"""Beam search over the graph."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY

from l2s._util.csrc cimport argmax, fold, log_partition, to_key
from l2s._util.memory cimport grown
from l2s.graph.call cimport Call
from l2s.graph.records cimport END

from itertools import groupby
from operator import itemgetter

from l2s.decoding.ranking import ranked
from l2s.graph import policies
from l2s.graph.audit import check_inferences
from l2s.graph.rollin import RollIn


cdef class Beam:
    """The `width` best hypotheses of each length, with those of equal state merged.

    Besides them it keeps the best favoured one, even if that has fallen out. Here that is the greedy path,
    so the search never ends below it. Use it in a `with` block, which ends its suspended runs.
    """

    def __init__(self, Records graph not None, Py_ssize_t width, cutoff=None, bint normalised=False):
        self.prepare(graph, width, cutoff, False)
        self.normalised = normalised

    cdef int prepare(self, Records graph, Py_ssize_t width, cutoff, bint reads_oracle) except -1:
        self.graph, self.runs, self.finished, self.occupants = graph, Suspended(graph, reads_oracle), [], IntMap()
        self.width, self.cutoff, self.bound = width, INFINITY if cutoff is None else cutoff, -INFINITY
        self.records, self.spares, self.steps, self.most_turns = [graph.start()], [], -1, -1
        return enrol(self, self.add(Leg(-1, 0, 0), Standing(0, -1, True)))

    def __dealloc__(self):
        PyMem_Free(self.legs)
        PyMem_Free(self.standings)
        PyMem_Free(self.heap)
        PyMem_Free(self.members)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.runs.close()

    def search(self, Py_ssize_t count=1):
        """Search to the end for `count` paths. Return the finished ones as (score, options), best first."""
        run(self, count, False)
        if count == 1:
            return ((-self.shortfall(each), self.options(each)) for each in self.finished)
        best = -self.shortfall(self.finished[0])
        paths = ((best - regret, options[1:len(options) - 1]) for regret, options in ranked(-1, self.ways_back))
        return (next(twins) for _, twins in groupby(paths, itemgetter(1)))  # the favourite may be a rival too

    def certain_best(self):
        """A list of the best path of all; empty, as soon as a step has over `width` candidates that might win."""
        self.most_turns = self.width
        run(self, 1, True)
        return [] if self.overflowed else [(-self.shortfall(self.finished[0]), self.options(self.finished[0]))]

    def shortfall(self, Py_ssize_t hypothesis):
        if not 0 <= hypothesis < self.size:
            raise IndexError(hypothesis)
        return -self.standings[hypothesis].score

    def ways_back(self, Py_ssize_t hypothesis):
        """For `ranked`: the legs into a hypothesis's state or, for -1, to each finished one."""
        if hypothesis < 0:
            return [(self.shortfall(each) - self.shortfall(self.finished[0]), 0, each) for each in self.finished]
        ways, least = [], self.shortfall(hypothesis)
        while hypothesis > 0:
            leg = self.legs[hypothesis]
            ways.append((self.shortfall(hypothesis) - least, leg.option, leg.previous))
            hypothesis = self.standings[hypothesis].rival
        return ways

    cpdef bint advance(self) except -1:
        """Extend every hypothesis by one decision. False if all had finished."""
        if all_finished(self, self.n_members):
            return False
        PyErr_CheckSignals()
        cdef Candidate favourite = propose(self)
        self.n_members, self.favourite, self.records, self.spares = 0, -1, self.spares, self.records
        self.occupants.clear()
        cdef Py_ssize_t turns = 0
        cdef double floor = max(self.bound, self.heap[0].score - self.cutoff)
        while self.n_candidates and not (self.n_members and self.heap[0].score < floor):
            if self.n_members == self.width or turns == self.most_turns:
                self.overflowed = True
                break
            admit(self, self.heap[0], False)
            pass_on(self)
            turns += 1
        self.is_lost = self.favourite < 0
        if self.is_lost:
            admit(self, favourite, True)
        self.runs.next_step()
        self.steps += 1
        return True

    cdef float* scores(self, Record node) except NULL:
        """What each option adds to a hypothesis's score, in the node's own buffer."""
        return <float*>node.score()

    cdef bint favours(self, Record node, Py_ssize_t option, Py_ssize_t top) except -1:
        return option == top

    @cython.final
    cdef Py_ssize_t add(self, Leg leg, Standing standing) except -1:
        self.legs = <Leg*>grown(self.legs, &self.leg_room, self.size + 1, sizeof(Leg))
        self.standings = <Standing*>grown(self.standings, &self.standing_room, self.size + 1, sizeof(Standing))
        self.legs[self.size], self.standings[self.size] = leg, standing
        self.size += 1
        return self.size - 1

    @cython.final
    cdef list options(self, Py_ssize_t hypothesis):
        cdef list options = []
        while self.legs[hypothesis].previous > 0:
            options.append(self.legs[hypothesis].option)
            hypothesis = self.legs[hypothesis].previous
        options.reverse()
        return options


cdef int run(Beam beam, Py_ssize_t count, bint until_overflow) except -1:
    beam.keeps_rivals, beam.forgets = count > 1, not beam.graph.audited
    if beam.normalised:
        if read_greedy_path(beam, count == 1 and not beam.graph.audited):
            return 0
    elif beam.graph.is_chain:
        RollIn(beam.graph, policies.Uniform(0), False, False, False)  # the run for the output then checks the promise
    while beam.advance() and not (until_overflow and beam.overflowed):
        # Log-probabilities only fall, so nothing can overtake finished hypotheses that lead the beam.
        if beam.normalised and beam.n_members - beam.is_lost >= count and all_finished(beam, count):
            break
    if beam.normalised or not beam.graph.is_chain:
        check_inferences(beam.graph)
    if len(beam.finished) > 1:
        beam.finished.sort(key=beam.shortfall)
    return 0


cdef bint read_greedy_path(Beam beam, bint bounds) except -1:
    """One run that need not wait. True if it `bounds` the search, and its path is then the only one left.

    Since log-probabilities only fall, a hypothesis below the greedy path's final score can never win.
    """
    path = RollIn(beam.graph, policies.LEARNED, False, False, False)
    cdef list nodes = path.nodes, options = path.options
    cdef double score = 0, fork = -INFINITY
    cdef Py_ssize_t step, option, best, hypothesis = 0
    cdef Record node
    for step in range(len(nodes) if bounds else 0):
        node, best = <Record>nodes[step], options[step]
        if node.call.branches():
            score -= log_partition(node.scores, node.call.size)
            for option in range(node.call.size):
                fork = max(fork, score + node.scores[option]) if option != best else fork
            score += node.scores[best]
    if not bounds:
        return False
    beam.bound = score - 1e-3  # a neural policy may round otherwise the next time
    beam.graph.unused = options, path.output
    if not fork < beam.bound:
        return False
    for option in [0, *options]:
        hypothesis = beam.add(Leg(hypothesis, END, option), Standing(score, -1, True))
    beam.finished.append(hypothesis)
    return True


cdef bint all_finished(Beam beam, Py_ssize_t count) noexcept:
    cdef Py_ssize_t i
    for i in range(count):
        if beam.legs[beam.members[i]].node != END:
            return False
    return True


cdef Candidate propose(Beam beam) except *:
    """Fill the heap with the best continuation of each hypothesis in the beam. Return the best favoured one."""
    beam.heap = <Candidate*>grown(beam.heap, &beam.room, beam.n_members, sizeof(Candidate))
    cdef Candidate candidate, favourite = Candidate(-INFINITY, 0, -1, 0, 0, 0, 0)
    cdef Py_ssize_t place, hypothesis, option, size
    cdef const float* scores = NULL
    cdef Record node
    cdef double score
    for place in range(beam.n_members):
        hypothesis, node = beam.members[place], <Record>beam.records[place]
        score, size = beam.standings[hypothesis].score, 0 if beam.legs[hypothesis].node == END else node.call.size
        candidate = Candidate(score, score, hypothesis, place, 0 if size else -1, 0, 1)
        if size > 1 and node.call.is_greedy:
            candidate.option = argmax(node.score(), size)
        elif size > 1:
            scores = beam.scores(node)
            candidate.base -= log_partition(scores, size) if beam.normalised else 0
            candidate.option = candidate.top = argmax(scores, size)
            candidate.score, candidate.left = candidate.base + scores[candidate.top], size
        if size > 1 and beam.forgets and not beam.graph.merges:
            node.call.forget_features()
        beam.heap[place] = candidate
        for option in range(candidate.left if beam.standings[hypothesis].favoured else 0):
            if candidate.left > 1:
                if not beam.favours(node, option, candidate.top):
                    continue
                candidate.option, candidate.score = option, candidate.base + scores[option]
            if favourite.parent < 0 or candidate.score > favourite.score:
                favourite = candidate
    beam.n_candidates = beam.n_members - beam.is_lost
    for place in range(beam.n_candidates // 2 - 1, -1, -1):
        sift(beam.heap, beam.n_candidates, place)
    return favourite


cdef inline void pass_on(Beam beam) noexcept:
    """Replace the best candidate with the next of the same hypothesis."""
    cdef Candidate* best = &beam.heap[0]
    cdef Record node = <Record>beam.spares[best.place]
    best.left -= 1
    if best.left:
        node.scores[best.option], node.scored = -INFINITY, False
        best.option = argmax(node.scores, node.call.size)
        best.score = best.base + node.scores[best.option]
    else:
        beam.n_candidates -= 1
        best[0] = beam.heap[beam.n_candidates]
    sift(beam.heap, beam.n_candidates, 0)


cdef int admit(Beam beam, Candidate candidate, bint is_favourite) except -1:
    """Put a candidate in the beam, unless a better one holds its state. The favourite gets a place in any case."""
    cdef Py_ssize_t parent = candidate.parent, target = END, before = -1
    cdef Record source = <Record>beam.spares[candidate.place]
    if len(beam.records) == beam.n_members:
        beam.records.append(Record.__new__(Record))
    cdef Record node = <Record>beam.records[beam.n_members]
    cdef size_t state = 0
    if candidate.option >= 0:
        target = beam.runs.follow(beam.legs, parent, candidate.option)
    if target != END:
        node.become(source)
        node.take(candidate.option)
        node.arrive(<Call>beam.graph.nodes[target].call, target)
        state = to_key(fold(node.history.digest, target))
        before = -1 if is_favourite else beam.occupants.get(state)
    if before >= 0 and not beam.keeps_rivals:
        return 0
    cdef bint favoured = beam.standings[parent].favoured and (
        candidate.option < 0 or not source.call.branches() or beam.favours(source, candidate.option, candidate.top)
    )
    cdef Standing standing = Standing(candidate.score, -1, favoured)
    cdef Py_ssize_t hypothesis = beam.add(Leg(parent, target, candidate.option), standing)
    if state:
        beam.occupants.put(state, hypothesis)
    if before >= 0:
        beam.standings[before].rival = hypothesis
        return 0
    enrol(beam, hypothesis)
    if favoured and beam.favourite < 0:
        beam.favourite = hypothesis
    if target == END and candidate.option >= 0:
        beam.finished.append(hypothesis)
    return 0


cdef inline int enrol(Beam beam, Py_ssize_t hypothesis) except -1:
    beam.members = <Py_ssize_t*>grown(beam.members, &beam.member_room, beam.n_members + 1, sizeof(Py_ssize_t))
    beam.members[beam.n_members] = hypothesis
    beam.n_members += 1
    return 0


cdef inline bint precedes(const Candidate* one, const Candidate* other) noexcept:
    return one.score > other.score or (one.score == other.score and one.place < other.place)


cdef void sift(Candidate* heap, Py_ssize_t size, Py_ssize_t place) noexcept:
    """Move a candidate down the heap to its place."""
    cdef Candidate moving = heap[place]
    cdef Py_ssize_t child = 2 * place + 1
    while child < size:
        child += child + 1 < size and precedes(&heap[child + 1], &heap[child])
        if not precedes(&heap[child], &moving):
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place] = moving
