"""A learner that is written in Python, and whose features may be anything."""

cimport cython

from l2s._util.csrc cimport to_key
from l2s.features.example cimport Example
from l2s.learners.interface cimport Query, Learner

import numpy as np


@cython.final
cdef class ExternalLearner(Learner):
    """Passes each call on to `head`, with the decision as `(inputs, actions, context)`.

    For `predict`, `inputs` is what `head.read` made of the features, `actions` holds the options' indices (or is
    their number, if they are the first so many), and `context` the keys of the history features and the bias.
    For `choose`, `inputs` is a list with an entry for each candidate, and the other two are None.
    """

    cdef readonly object head

    def __cinit__(self, head, Py_ssize_t lessons=0):
        self.head, self.lessons = head, lessons

    def averaged(self):
        return self.snapshot()

    def snapshot(self):
        return ExternalLearner(self.head.frozen(), self.lessons)

    def state(self, resumable):
        return {"head": self.head.state(resumable), "lessons": self.lessons}

    cdef Example read(self, features):
        cdef Example example = Example.__new__(Example)
        example.source = self.head.read(features)
        example.digest = to_key(<size_t><void*>example.source)
        return example

    cdef bint agrees(self, Query one, Query other) except -1:
        return self.head.same(query(one)[0], query(other)[0])

    cdef int score(self, Query decision, float* scores) except -1:
        cdef const float[::1] found = self.head.scores(query(decision))
        if found.shape[0] != decision.size:
            raise ValueError("a head must give one score for each option")
        for i in range(decision.size):
            scores[i] = found[i]
        return 0

    cdef int learn(self, Query decision, const double* costs) except -1:
        for i in range(decision.size if decision.weight else 0):
            if costs[i] != costs[0]:
                self.lessons += 1
                by_option = np.frombuffer((<char*>costs)[:decision.size * sizeof(double)])
                self.head.learn(query(decision), by_option, decision.weight)
                break
        return 0

    cdef int begin(self) except -1:
        self.lessons += 1
        return 0

    cdef int push(self, Query decision, const float* gradient) except -1:
        self.head.push(query(decision), np.frombuffer((<char*>gradient)[:decision.size * sizeof(float)], np.float32))
        return 0

    cdef int commit(self) except -1:
        return 0


cdef tuple query(Query decision):
    if decision.options is None:
        return [(<Example>candidate).source for candidate in decision.candidates], None, None
    cdef int* indices = decision.options.indices
    actions = decision.size if indices[decision.size - 1] < decision.size else [i for i in indices[:decision.size]]
    return decision.example.source, actions, [key for key in decision.context[:decision.n_context]]
