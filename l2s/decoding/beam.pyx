"""Beam search over the graph, for decoding and for training."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.string cimport memset

from l2s._util.csrc cimport argmax, to_key
from l2s._util.intmap cimport IntMap
from l2s.learners.interface cimport Learner
from l2s._util.memory cimport grown
from l2s.graph.records cimport END, Records
from l2s.graph.record cimport Record
from l2s.graph.suspended cimport Leg, Suspended
from l2s.graph.scores cimport log_partition

cdef enum:
    REPLAYS = 100  # steps, on average, for each hypothesis at each step


# What a hypothesis has besides its last leg. Both are kept in arrays by the hypothesis's number.
cdef struct Standing:
    double score
    bint favoured  # so was every option on its way


cdef struct Candidate:
    double score
    int order  # of its making, which breaks ties
    int parent
    int option  # -1 carries a finished hypothesis over
    bint favoured


cdef class Beam:
    """The `width` best hypotheses of each length, with those of equal state merged.

    Besides them it keeps the best favoured one, even if that has fallen out. Here that is the greedy path,
    so the search never ends below it. Use it in a `with` block, which ends its suspended runs.
    """

    cdef Records graph
    cdef Suspended runs
    cdef Py_ssize_t width
    cdef double cutoff  # how far a hypothesis may trail the best
    cdef bint normalised  # a step scores its log-probability, and not its raw score
    cdef Py_ssize_t copies  # how many hypotheses may share a state
    cdef double bonus  # for leaving the favoured options

    cdef Leg* legs  # [size]; hypothesis 0 is the origin
    cdef Standing* standings  # [size]
    cdef Py_ssize_t size, leg_room, standing_room
    cdef Py_ssize_t start  # the beam is the hypotheses from `start` to `end`, best first
    cdef Py_ssize_t end
    cdef Py_ssize_t favourite  # the best favoured hypothesis: in the beam, or just after it
    cdef Py_ssize_t steps
    cdef list finished
    cdef Candidate* heap  # [n_candidates]
    cdef Py_ssize_t n_candidates
    cdef Py_ssize_t room
    cdef double floor  # `cutoff` below the best candidate so far
    cdef IntMap occupants  # by node: how many of the beam are there

    def __init__(self, Records graph not None, Py_ssize_t width, cutoff=None, normalised=False, Py_ssize_t copies=1):
        self.prepare(graph, width, cutoff, False)
        self.normalised, self.copies = normalised, copies

    cdef int prepare(self, Records graph, Py_ssize_t width, cutoff, bint reads_oracle) except -1:
        self.graph, self.runs, self.finished, self.occupants = graph, Suspended(graph, reads_oracle), [], IntMap()
        self.width, self.cutoff, self.copies = width, INFINITY if cutoff is None else cutoff, 1
        graph.refresh()
        self.add(Leg(-1, 0, 0), Standing(0, True))
        self.end, self.steps = 1, -1
        return 0

    def __dealloc__(self):
        PyMem_Free(self.legs)
        PyMem_Free(self.standings)
        PyMem_Free(self.heap)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.runs.close()

    def search(self):
        """Search to the end. Return each finished path as (score, options), best first."""
        while self.advance():
            # Log-probabilities only fall, so nothing can overtake finished hypotheses that lead the beam.
            if self.normalised and self.end - self.start >= self.copies and self.all_finished(self.start + self.copies):
                break
        ranked = sorted([(-self.standings[each].score, each) for each in self.finished])
        return ((-loss, self.options(each)) for loss, each in ranked)

    cpdef bint advance(self) except -1:
        """Extend every hypothesis by one decision. False if all had finished."""
        if self.all_finished(self.size):
            return False
        cdef Py_ssize_t i, states = 0
        self.n_candidates, self.floor = 0, -INFINITY
        for i in range(self.start, self.size):
            self.propose(i)
        cdef Candidate candidate, favourite = Candidate(-INFINITY, 0, 0, 0, False)
        for i in range(self.n_candidates):
            if self.heap[i].favoured and (not favourite.favoured or self.heap[i].score > favourite.score):
                favourite = self.heap[i]
        for i in range(self.n_candidates // 2, -1, -1):
            sift(self.heap, self.n_candidates, i)

        self.start, self.favourite = self.size, -1
        self.occupants.reset(min(self.width, self.n_candidates))
        while self.n_candidates and states < self.width and not self.heap[0].score < self.floor:
            candidate = self.heap[0]
            self.n_candidates -= 1
            self.heap[0] = self.heap[self.n_candidates]
            sift(self.heap, self.n_candidates, 0)
            if self.size == self.start or candidate.favoured or self.affordable(candidate):
                states += self.admit(candidate)
            PyErr_CheckSignals()
        self.end = self.size
        if self.favourite < 0:
            self.extend(favourite, self.target(favourite))
        self.runs.next_step()
        self.steps += 1
        return True

    cdef bint all_finished(self, Py_ssize_t end) noexcept:
        cdef Py_ssize_t i
        for i in range(self.start, end):
            if self.legs[i].node != END:
                return False
        return True

    cdef int propose(self, Py_ssize_t parent) except -1:
        """Add a hypothesis's continuations to the candidates: from outside the beam, only the favoured ones."""
        cdef Standing standing = self.standings[parent]
        cdef bint ended = self.legs[parent].node == END
        cdef Record node = <Record>self.graph.nodes[0 if ended else self.legs[parent].node]
        self.heap = <Candidate*>grown(self.heap, &self.room, self.n_candidates + node.size + 1, sizeof(Candidate))
        if node.size == 1:
            return self.offer(standing.score, parent, -1 if ended else 0, standing.favoured)
        cdef const float* scores = self.scores(node)
        cdef double score, offset = log_partition(scores, node.size) if self.normalised else 0
        cdef Py_ssize_t option, top = argmax(scores, node.size) if standing.favoured else -1
        cdef bint favoured
        if standing.favoured:
            self.floor = max(self.floor, standing.score + (scores[top] - offset) - self.cutoff)
        for option in range(node.size):
            favoured = standing.favoured and self.favours(node, option, top)
            score = standing.score + (scores[option] - offset) + self.bonus * (standing.favoured and not favoured)
            if favoured or (parent < self.end and not score < self.floor):
                self.offer(score, parent, option, favoured)
        return 0

    @cython.final
    cdef inline int offer(self, double score, int parent, int option, bint favoured) noexcept:
        self.heap[self.n_candidates] = Candidate(score, self.n_candidates, parent, option, favoured)
        self.n_candidates += 1
        self.floor = max(self.floor, score - self.cutoff)
        return 0

    cdef const float* scores(self, Record node) except NULL:
        return node.score()

    cdef bint favours(self, Record node, Py_ssize_t option, Py_ssize_t top) except -1:
        return option == top

    cdef Py_ssize_t target(self, Candidate candidate) except -2:
        return END if candidate.option < 0 else self.runs.follow(self.legs, candidate.parent, candidate.option)

    cdef bint affordable(self, Candidate candidate) except -1:
        """Forks cost time in proportion to the step, so on a very long item only some are taken."""
        if candidate.option < 0 or self.runs.replayed <= REPLAYS * self.width * (self.steps + 2):
            return True
        return not self.runs.would_replay(<Record>self.graph.nodes[self.legs[candidate.parent].node], candidate.option)

    cdef bint admit(self, Candidate candidate) except -1:
        """Put a candidate in the beam, unless better ones hold its state. True if it takes a place of its own."""
        cdef Py_ssize_t before = 0, node = self.target(candidate)
        if node != END:
            before = max(0, self.occupants.get(to_key(node)))
            self.occupants.put(to_key(node), before + 1)
        if before < self.copies:
            self.extend(candidate, node)
        return before == 0

    cdef int extend(self, Candidate candidate, Py_ssize_t node) except -1:
        if candidate.favoured and self.favourite < 0:
            self.favourite = self.size
        if node == END and candidate.option >= 0:
            self.finished.append(self.size)
        return self.add(Leg(candidate.parent, node, candidate.option), Standing(candidate.score, candidate.favoured))

    cdef int add(self, Leg leg, Standing standing) except -1:
        self.legs = <Leg*>grown(self.legs, &self.leg_room, self.size + 1, sizeof(Leg))
        self.standings = <Standing*>grown(self.standings, &self.standing_room, self.size + 1, sizeof(Standing))
        self.legs[self.size], self.standings[self.size] = leg, standing
        self.size += 1
        return 0

    cdef list options(self, Py_ssize_t hypothesis):
        cdef list options = []
        while self.legs[hypothesis].previous > 0:
            options.append(self.legs[hypothesis].option)
            hypothesis = self.legs[hypothesis].previous
        options.reverse()
        return options


@cython.final
cdef class TrainingBeam(Beam):
    """A beam that favours the hypotheses that the reference agrees with: the good ones.

    The others get a head start of `margin`, so that the good ones must learn to lead by as much.
    """

    cdef readonly bint has_oracle  # the reference had an opinion somewhere
    cdef readonly bint has_choice  # some decision had more than one option
    cdef readonly double total  # of the violations that were learned from

    def __init__(self, Records graph not None, Py_ssize_t width, cutoff, double margin):
        self.prepare(graph, width, cutoff, True)
        self.bonus = margin

    def __len__(self):
        return max(0, self.steps)

    @property
    def lost(self):
        """Whether every good hypothesis has fallen out of the beam."""
        return self.favourite >= self.end

    def violation(self):
        """(By how much the best hypothesis leads the best good one, the good one, the best one); or None."""
        if self.standings[self.start].favoured:
            return None
        return self.standings[self.start].score - self.standings[self.favourite].score, self.favourite, self.start

    def restart(self):
        """Go on from the best good hypothesis alone."""
        self.add(self.legs[self.favourite], self.standings[self.favourite])
        self.start, self.favourite, self.end = self.size - 1, self.size - 1, self.size

    def learn(self, violation):
        """Update towards the good hypothesis of a violation, if there is one, and away from the best."""
        cdef Learner learner
        cdef Py_ssize_t good, bad
        learners = [classifier.scorer for classifier in self.graph.program.classifiers] if self.has_oracle else []
        for learner in learners:
            learner.begin()
        if violation is not None:
            self.total += violation[0]
            good, bad = violation[1:]
            if not (0 < good < self.size and 0 < bad < self.size):
                raise IndexError("no such hypothesis")
            while good != bad:  # the two are equally long, and what they share would cancel
                self.push(good, -1)
                self.push(bad, 1)
                good, bad = self.legs[good].previous, self.legs[bad].previous
        for learner in learners:
            learner.commit()

    cdef int push(self, Py_ssize_t hypothesis, float sign) except -1:
        cdef Leg leg = self.legs[hypothesis]
        if leg.option < 0:
            return 0
        cdef Record node = <Record>self.graph.nodes[self.legs[leg.previous].node]
        if node.size == 1:
            return 0
        # The node's scores are out of date from here on, so their room can hold the gradient.
        node.scored = False
        memset(node.scores, 0, node.size * sizeof(float))
        node.scores[leg.option] = sign * node.weight
        return (<Learner?>node.classifier.scorer).push(node, node.scores)

    cdef const float* scores(self, Record node) except NULL:
        self.has_choice = True
        self.has_oracle |= node.oracle >= 0
        if not node.scored:
            (<Learner?>node.classifier.scorer).training_scores(node, node.scores)
            node.scored = True
        return node.scores

    cdef bint favours(self, Record node, Py_ssize_t option, Py_ssize_t top) except -1:
        return node.oracle < 0 or node.likes(option)


cdef inline bint precedes(const Candidate* one, const Candidate* other) noexcept:
    return one.score > other.score or (one.score == other.score and one.order < other.order)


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
