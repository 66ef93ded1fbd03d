"""A linear estimate of one number, such as the loss to expect of an episode, from several examples."""

cimport cython
from libc.math cimport sqrt
from libc.string cimport memset

from l2s._util.csrc cimport LANES
from l2s.features.example cimport Example
from l2s.learners.linear.scoring cimport Scoring
from l2s.learners.linear.weights cimport Weights

from l2s.learners.linear import serialize as rows

cdef float RATE = 0.15, DAMPING = 1


@cython.final
cdef class Baseline:
    """Online least squares. Targets should be of about unit size."""

    cdef Weights weights
    cdef Scoring sums

    def __cinit__(self, state=None):
        self.weights = Weights() if state is None else rows.restored(state)
        self.sums = Scoring(self.weights)

    def state(self):
        return rows.state_of(self.weights)

    def predict(self, list examples not None):
        cdef double total = 0
        self.sums.fit_to_weights()
        for example in examples:
            total += self.sums.example_sums(<Example?>example)[0]
        return total

    def learn(self, list examples not None, double target):
        cdef float[LANES] gradient
        cdef Example example
        memset(gradient, 0, sizeof(gradient))
        gradient[0] = max(-10, min(10, <double>self.predict(examples) - target))
        self.weights.tick()
        for example in examples:
            self.weights.step(
                self.sums.gather(example, example.n_bags, NULL, 0)[0], gradient, RATE / sqrt(len(examples)), DAMPING
            )
