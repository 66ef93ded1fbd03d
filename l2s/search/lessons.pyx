"""Learning from a decision after its graph is gone, perhaps in another process."""

from libc.stdint cimport uint64_t

from l2s.features.example cimport Example
from l2s._util.memory cimport resized
from l2s.learners.actions cimport new_options
from l2s.learners.classifiers cimport Classifiers
from l2s.graph.record cimport Record

from l2s._util import limits


def teach(Classifiers classifiers not None, learner, actions, list features not None, list context not None, costs, double weight):
    """Update a learner on the costs of some actions or, if `actions` is None, of some candidates.

    `features` holds the one Example, or each candidate's. `context` is `Record.context_keys`.
    """
    cdef Record node = Record.__new__(Record)
    cdef Py_ssize_t i
    node.classifier, node.weight, node.digest = classifiers.get(learner, actions is None), weight, 1
    if not costs or len(costs) != len(features if actions is None else actions) or len(context) > limits.HISTORY + 1:
        raise ValueError("a lesson needs one cost for each option")
    if actions is None:
        node.candidates, node.size = [<Example?>each for each in features], len(features)
        return node.learn(list(costs))
    by_index = {node.classifier.actions.index(action, True): cost for action, cost in zip(actions, costs)}
    if -1 in by_index or not features:
        raise ValueError("a lesson names an action that the task does not have")
    node.options, node.size, node.example = new_options(list(by_index)), len(by_index), <Example?>features[0]
    node.context, node.n_context = <uint64_t*>resized(NULL, (len(context) + 1) * sizeof(uint64_t)), len(context)
    for i in range(len(context)):
        node.context[i] = <uint64_t>context[i] | 1
    node.learn([by_index[index] for index in sorted(by_index)])
