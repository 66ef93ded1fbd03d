"""The linear learner on whole matrices, without the GIL. The caller keeps other threads from changing the learner."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport isfinite
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from l2s._util.csrc cimport LANES, argmax, l2s_features, l2s_table_expect, l2s_table_has, to_key
from l2s.features.example cimport Example
from l2s.features.hashing cimport BIAS, column_key
from l2s.features.matrix cimport Cursor, Matrix
from l2s.learners.interface cimport Query, every_option
from l2s.learners.linear.learner cimport LinearLearner, LinearScorer
from l2s.learners.linear.scoring cimport Scoring
from l2s.learners.linear.weights cimport Weights, kernels

import numpy as np

from l2s.errors import L2SError

cdef uint64_t bias = to_key(BIAS)

cdef enum:
    STINT = 1 << 25  # units of work between looks for Ctrl-C
    MOST_PACKED = 1 << 28  # bytes


@cython.final
@cython.internal
cdef class Reader:
    """Goes through some rows of a matrix, and has the next ones' weights loading meanwhile."""

    cdef Matrix matrix
    cdef Weights weights
    cdef const Py_ssize_t[::1] rows
    cdef Cursor current, following
    cdef Py_ssize_t work

    def __cinit__(self, Matrix matrix, Weights weights, rows):
        self.matrix, self.weights, self.rows = matrix, weights, rows
        self.current, self.following = matrix.cursor(), matrix.cursor()
        if len(rows):
            matrix.load(self.rows[0], self.following)

    cdef inline int advance(self, Py_ssize_t i) except -1 nogil:
        """Make `current` hold `rows[i]`, for one i after another."""
        self.current.exchange(self.following)
        if i + 4 < self.rows.shape[0]:
            self.matrix.expect(self.rows[i + 4])
        if i + 1 < self.rows.shape[0]:
            self.matrix.load(self.rows[i + 1], self.following)
            l2s_table_expect(&self.weights.table, self.following.example.keys, min(64, self.following.example.size))
        return account(&self.work, (self.current.example.size + 1) * self.weights.lanes)


cdef inline int account(Py_ssize_t* work, Py_ssize_t more) except -1 nogil:
    """Add to the work that was done, and now and then look for Ctrl-C."""
    work[0] += more
    return pause(work) if work[0] > STINT else 0


cdef int pause(Py_ssize_t* work) except -1 with gil:
    work[0] = 0
    return PyErr_CheckSignals()


def learn(LinearLearner learner not None, Matrix matrix not None, rows, weights, lessons, costs, int size):
    """Learn from `rows` in turn, each with its entry of `weights`. There are `size` actions.

    Row r has the costs `costs[lessons[r]]` or, if `costs` is None, a cost of 1 for any action but `lessons[r]`.
    """
    cdef const double[::1] weight = weights
    cdef const Py_ssize_t[::1] lesson = lessons
    cdef const double[:, ::1] table = costs
    if len(weights) != len(rows) or len(lessons) != matrix.height or (costs is not None and table.shape[1] != size):
        raise ValueError("the arrays do not fit together")
    if size < 1 or lessons.min(initial=0) < 0 or lessons.max(initial=0) >= (size if costs is None else len(costs)):
        raise IndexError("no such lesson")
    cdef Reader reader = Reader(matrix, learner.weights, checked(rows, matrix))
    cdef Query decision = Query()
    cdef double[::1] ones = np.ones(size)
    cdef Py_ssize_t i, right
    decision.options, decision.example = every_option(size), reader.current.example
    decision.size, decision.context, decision.n_context = size, &bias, 1
    with nogil:
        for i in range(weight.shape[0]):
            reader.advance(i)
            decision.weight, right = weight[i], lesson[reader.rows[i]]
            if table is None:
                ones[right] = 0
                learner.update(decision, &ones[0])
                ones[right] = 1
            else:
                learner.update(decision, &table[right, 0])


cdef class Scores:
    """Scores the rows of matrices with some averaged weights, as they are at the time. Threads may share it."""

    cdef Weights weights
    cdef int size  # actions

    def __init__(self, LinearScorer scorer not None, int size):
        if size < 1:
            raise ValueError("there must be an action")
        self.weights, self.size = scorer.scoring.weights, size

    def all(self, Matrix matrix not None, rows=None):
        """Each action's score in each of `rows`, or in every row."""
        rows = np.arange(matrix.height) if rows is None else checked(rows, matrix)
        cdef float[:, ::1] found = np.empty((len(rows), self.size), np.float32)
        if len(rows):
            self.score(matrix, rows, &found[0, 0], NULL)
        return np.asarray(found)

    def best(self, Matrix matrix not None):
        """Each row's action of highest score."""
        cdef Py_ssize_t[::1] found = np.empty(matrix.height, np.intp)
        if matrix.height:
            self.score(matrix, np.arange(matrix.height), NULL, &found[0])
        return np.asarray(found)

    cdef int score(self, Matrix matrix, rows, float* scores, Py_ssize_t* best) except -1:
        cdef Reader reader = Reader(matrix, self.weights, rows)
        cdef Scoring buffers = Scoring(self.weights)
        cdef float[::1] sums = np.zeros(max(self.size, self.weights.lanes), np.float32)
        cdef float lag = self.weights.lag()
        cdef Py_ssize_t i
        with nogil:
            for i in range(reader.rows.shape[0]):
                reader.advance(i)
                self.weights.add_rows(buffers.gather(reader.current.example, 0, &bias, 1)[0], lag, NULL, &sums[0])
                deliver(&sums[0], self.size, i, scores, best)
        return 0


@cython.final
cdef class PackedScores(Scores):
    """The same from a copy of the weights that is laid out by column, which is several times as fast."""

    cdef int[::1] places  # by column: its row of `table`; 0, a row of zeros, if it has none
    cdef float[:, ::1] table
    cdef float[::1] origin  # the scores of a row of zeros

    @staticmethod
    def fits(LinearScorer scorer not None, int size, Py_ssize_t width):
        """Whether the copy is small enough to be worth making."""
        cdef Weights weights = scorer.scoring.weights
        return 4 * (width + (weights.table.count + 1) * max(size, weights.lanes)) <= MOST_PACKED

    def __init__(self, LinearScorer scorer not None, int size, Py_ssize_t width):
        Scores.__init__(self, scorer, size)
        cdef Py_ssize_t column, used = 1, lanes = max(self.weights.lanes, (size + LANES - 1) // LANES * LANES)
        cdef uint64_t key
        cdef Scoring buffers = Scoring(self.weights)
        cdef float lag = self.weights.lag()
        self.places, self.origin = np.zeros(width, np.intc), np.zeros(lanes, np.float32)
        memory = np.zeros((self.weights.table.count + 1) * lanes + 16, np.float32)
        start = (64 - memory.ctypes.data % 64) // 4  # of a cache line
        self.table = memory[start:start + len(memory) - 16].reshape(-1, lanes)
        self.weights.add_rows(buffers.gather(Example(()), 0, &bias, 1)[0], lag, NULL, &self.origin[0])
        with nogil:
            for column in range(width):
                key = column_key(column)
                if l2s_table_has(&self.weights.table, key) and used < self.table.shape[0]:
                    self.weights.add_rows(l2s_features(&key, NULL, 1), lag, NULL, &self.table[used, 0])
                    self.places[column] = used
                    used += 1

    cdef int score(self, Matrix matrix, rows, float* scores, Py_ssize_t* best) except -1:
        if matrix.width != self.places.shape[0]:
            raise ValueError("the matrix has another width")
        cdef const Py_ssize_t[::1] order = rows
        cdef float[::1] sums = self.origin.copy()
        cdef Py_ssize_t i, work = 0, lanes = sums.shape[0]
        with nogil:
            for i in range(order.shape[0]):
                memcpy(&sums[0], &self.origin[0], lanes * sizeof(float))
                if kernels.add_columns(&matrix.view, order[i], &self.places[0], &self.table[0, 0], &sums[0], lanes):
                    refuse(order[i], "has a column that is out of range")
                account(&work, (matrix.view.starts[order[i] + 1] - matrix.view.starts[order[i]] + 1) * lanes)
                if not isfinite(sums[0]):
                    refuse(order[i], "holds NaN, infinity or too large a value")
                deliver(&sums[0], self.size, i, scores, best)
        return 0


cdef int refuse(Py_ssize_t row, const char* fault) except -1 with gil:
    raise L2SError(f"row {row} of X {fault.decode()}")


cdef inline void deliver(const float* sums, int size, Py_ssize_t i, float* scores, Py_ssize_t* best) noexcept nogil:
    if scores:
        memcpy(scores + i * size, sums, size * sizeof(float))
    else:
        best[i] = argmax(sums, size)


cdef object checked(rows, Matrix matrix):
    if len(rows) and not 0 <= rows.min() <= rows.max() < matrix.height:
        raise IndexError("no such row")
    return rows
