"""Policy gradients at the nodes of a path."""

from l2s.graph.record cimport Record
from l2s.graph.scores cimport softmax
from l2s.learners.interface cimport Learner

import numpy as np


def reinforce(list choices not None, double temperature):
    """Make each `(node, option, excess)` less probable by its excess of loss, or more if that is negative."""
    cdef Record node
    cdef Py_ssize_t option, i
    cdef double excess
    cdef list lessons = [(node, option, excess) for node, option, excess in choices if node.size > 1 and excess]
    cdef float[:, ::1] gradients = np.empty((len(lessons), max([1] + [each[0].size for each in lessons])), np.float32)
    for i, (node, option, excess) in enumerate(lessons):
        softmax(node.score(), node.call.size, temperature, &gradients[i, 0])
        for each in range(node.call.size):
            gradients[i, each] = ((each == option) - gradients[i, each]) * excess * node.weight
    descend([lesson[0] for lesson in lessons], gradients)


cdef int descend(list nodes, const float[:, ::1] gradients) except -1:
    cdef Learner learner
    cdef list learners = list(dict.fromkeys([<Learner?>(<Record>node).call.classifier.scorer for node in nodes]))
    for learner in learners:
        learner.begin()
    for i in range(len(nodes)):
        (<Learner>(<Record>nodes[i]).call.classifier.scorer).push((<Record>nodes[i]).query(), &gradients[i, 0])
    for learner in learners:
        learner.commit()
    return 0
