"""LOLS on the public graph: python examples/lols.py [TRAIN.conllu TEST.conllu]"""

import sys

from tagger import read, tag

import l2s
from l2s.graph import learned, reference


class LOLS(l2s.Algorithm):
    def __init__(self, beta=0.5):
        self.beta = beta  # the reference's share of the roll-outs

    def train(self, graph, epoch):
        path = graph.run(learned)
        policies = [reference if epoch.random.random() < self.beta else learned for _ in path.nodes]
        lessons = [(node, costs(graph, path, node, policy)) for node, policy in zip(path.nodes, policies, strict=True)]
        for node, by_action in lessons:
            node.learn(by_action)


def costs(graph, path, node, policy):
    """The final loss of each action at a node of the path, if `policy` goes on from there."""
    prefix = dict(enumerate(path.actions[: node.step]))
    return {action: graph.run(policy, prefix | {node.step: action}).loss for action in node.actions}


if __name__ == "__main__":
    train, test = sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"])
    model = l2s.Model(tag, LOLS(), epochs=3).fit(*read(train))
    print(f"accuracy {model.evaluate(*read(test))['accuracy']:.4f}")
