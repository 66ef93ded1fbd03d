"""Policy gradients, and a critic's estimates, at the nodes of a path."""

cimport cython
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport argmax
from l2s.learners.interface cimport Learner
from l2s._util.memory cimport resized
from l2s.learners.classifiers cimport Classifiers
from l2s.graph.record cimport Record
from l2s.graph.scores cimport softmax

import numpy as np

from l2s.learners import backbone


def reinforce(list choices not None, double temperature):
    """Make each `(node, option, excess)` less probable by its excess of loss, or more if that is negative."""
    cdef Record node
    cdef Py_ssize_t option, i
    cdef double excess
    cdef list lessons = [(node, option, excess) for node, option, excess in choices if node.size > 1 and excess]
    cdef float[:, ::1] gradients = np.empty((len(lessons), max([1] + [each[0].size for each in lessons])), np.float32)
    for i, (node, option, excess) in enumerate(lessons):
        softmax(node.score(), node.size, temperature, &gradients[i, 0])
        for each in range(node.size):
            gradients[i, each] = ((each == option) - gradients[i, each]) * excess * node.weight
    descend([lesson[0] for lesson in lessons], gradients)


@cython.final
cdef class Critic:
    """An estimate of the loss to come at each of some nodes, from the features that the policy had there."""

    cdef list nodes
    cdef readonly list values

    def __cinit__(self, Classifiers classifiers not None, list nodes not None):
        self.nodes = [view(classifiers, <Record?>node) for node in nodes]
        self.values = [(<Record>node).score()[0] for node in self.nodes]

    def learn(self, list errors not None):
        """Take a step of least squares, given by how much each value was too high."""
        descend(self.nodes, np.array(errors, np.float32).reshape(len(self.nodes), 1))


cdef Record view(Classifiers classifiers, Record node):
    """The decision as its critic sees it: one candidate, which for `choose` is the best-scoring one."""
    if not node.digest:
        raise ValueError("the node's features were not read")
    cdef Record seen = Record.__new__(Record)
    cdef bint chooses = node.options is None
    seen.classifier = classifiers.get((backbone.CRITIC, repr(node.classifier.name), chooses), True)
    seen.candidates = [node.candidates[argmax(node.score(), node.size)] if chooses else node.example]
    seen.size, seen.digest, seen.context = 1, 1, <uint64_t*>resized(NULL, sizeof(uint64_t))
    seen.scores, seen.weight = <float*>seen.context, 1
    return seen


cdef int descend(list nodes, const float[:, ::1] gradients) except -1:
    cdef Learner learner
    cdef list learners = list(dict.fromkeys([<Learner?>(<Record>node).classifier.scorer for node in nodes]))
    for learner in learners:
        learner.begin()
    for i in range(len(nodes)):
        (<Learner>(<Record>nodes[i]).classifier.scorer).push(<Record>nodes[i], &gradients[i, 0])
    for learner in learners:
        learner.commit()
    return 0
