"""Beam search on the public graph: python examples/beam_search.py"""

import math

from tagger import read, tag

import l2s
from l2s.graph import learned


def log_probabilities(node):
    scores = node.scores()
    top = max(scores.values())
    total = top + math.log(sum(math.exp(score - top) for score in scores.values()))
    return {action: score - total for action, score in scores.items()}


def beam_search(graph, width):
    """The most probable path that a beam of this width finds, and its log-probability."""
    beam = [(0.0, [], graph.root)]
    while any(node is not None for _, _, node in beam):
        candidates = [(score, actions, None) for score, actions, node in beam if node is None]
        for score, actions, node in beam:
            if node is not None:
                candidates += [(score + more, [*actions, a], node) for a, more in log_probabilities(node).items()]
        best = sorted(candidates, key=lambda candidate: -candidate[0])[:width]
        beam = [(score, actions, parent and parent.child(actions[-1])) for score, actions, parent in best]
    score, actions, _ = beam[0]
    return graph.run(learned, forced=dict(enumerate(actions))), score


if __name__ == "__main__":
    model = l2s.Model(tag, "dagger").fit(*read(l2s.datasets.sample("train")))
    X, y = read(l2s.datasets.sample("test"))
    outputs = [beam_search(model.graph(words), 4)[0].output for words in X]
    print(f"accuracy {l2s.metrics.tag_scores(y, outputs)['accuracy']:.4f}")
