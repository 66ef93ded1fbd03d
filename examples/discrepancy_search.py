"""Limited-discrepancy search (Harvey and Ginsberg, 1995) on the public graph: python examples/discrepancy_search.py"""

from tagger import read, tag

import l2s
from l2s.graph import learned


def paths(graph, limit, forced=None):
    """Each path that departs from the learned policy at no more than `limit` steps, once."""
    forced = forced or {}
    path = graph.run(learned, forced)
    yield path
    for node in path.nodes[max(forced, default=-1) + 1 :] if limit else ():
        for action in node.actions:
            if action != path.actions[node.step]:
                yield from paths(graph, limit - 1, forced | {node.step: action})


if __name__ == "__main__":
    model = l2s.Model(tag, "dagger").fit(*read(l2s.datasets.sample("train")))
    graphs = [model.graph(words, tags) for words, tags in zip(*read(l2s.datasets.sample("test")), strict=True)]
    for limit in (0, 1):
        within = [any(path.loss == 0 for path in paths(graph, limit)) for graph in graphs]
        print(f"sentences that are right within {limit} discrepancies {sum(within) / len(within):.4f}")
