"""A learner that is written in Python, and whose features may be anything."""

cimport cython
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport to_key
from l2s.features.example cimport Example
from l2s.learners.interface cimport Query, Learner

import numpy as np


@cython.final
cdef class ExternalLearner(Learner):
    """Passes each call on to `layer`, with the decision as `(inputs, actions, context)`.

    For `predict`, `inputs` is what `layer.read` made of the features, `actions` holds the options' indices (or is
    their number, if they are the first so many), and `context` the keys of the history features and the bias.
    For `choose`, `inputs` is a list with an entry for each candidate, and the other two are None.
    """

    cdef readonly object layer

    def __cinit__(self, layer, Py_ssize_t lessons=0):
        self.layer, self.lessons = layer, lessons

    def averaged(self):
        return self.snapshot()

    def snapshot(self):
        return ExternalLearner(self.layer.frozen(), self.lessons)

    def state(self, resumable):
        return {"head": self.layer.state(resumable), "lessons": self.lessons}

    cdef Example read(self, features):
        if type(features) is Example and (<Example>features).digest == digest_of((<Example>features).source):
            return features  # another classifier has read them
        cdef Example example = Example.__new__(Example)
        example.source = self.layer.read(features)
        example.digest = digest_of(example.source)
        return example

    cdef bint agrees(self, Query one, Query other) except -1:
        return self.layer.same(query(one)[0], query(other)[0])

    cdef int score(self, Query decision, float* scores) except -1:
        cdef const float[::1] found = self.layer.scores(query(decision))
        if found.shape[0] != decision.size:
            raise ValueError("an output layer must give one score for each option")
        for i in range(decision.size):
            scores[i] = found[i]
        return 0

    cdef int learn(self, Query decision, const double* costs) except -1:
        for i in range(decision.size if decision.weight else 0):
            if costs[i] != costs[0]:
                self.lessons += 1
                by_option = np.frombuffer((<char*>costs)[:decision.size * sizeof(double)])
                self.layer.learn(query(decision), by_option, decision.weight)
                break
        return 0

    cdef int begin(self) except -1:
        self.lessons += 1
        return 0

    cdef int push(self, Query decision, const float* gradient) except -1:
        self.layer.push(query(decision), np.frombuffer((<char*>gradient)[:decision.size * sizeof(float)], np.float32))
        return 0

    cdef int commit(self) except -1:
        return 0


cdef inline uint64_t digest_of(inputs) noexcept:
    return to_key(<size_t><void*>inputs)


cdef tuple query(Query decision):
    if decision.options is None:
        return [(<Example>candidate).source for candidate in decision.candidates], None, None
    cdef int* indices = decision.options.indices
    actions = decision.size if indices[decision.size - 1] < decision.size else [i for i in indices[:decision.size]]
    return decision.example.source, actions, [key for key in decision.context[:decision.n_context]]
