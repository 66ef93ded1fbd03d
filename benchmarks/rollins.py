"""Why a learned roll-in gains so little under the optimal reference. L2S_DATA must name the corpora's folder."""

from dataclasses import dataclass, replace
from statistics import mean

from common import corpus, describe_machine, example, table

import l2s
from l2s.graph import learned, reference

parser = example("own_parser")
ROLLINS = {
    "Reference, shifting in a tie": lambda node: "shift" if "shift" in node.oracle else node.oracle[0],
    "Reference, attaching in a tie": lambda node: min(node.oracle, key=lambda move: move == "shift"),
    "Reference, with ties left to the learner": reference,
    "Learned": learned,
}


@dataclass
class Imitation(l2s.Algorithm):
    """Whatever the roll-in, the lesson is the same: every cheapest move is as good as another."""

    rollin: str

    def train(self, graph, epoch):
        for node in graph.run(ROLLINS[self.rollin]).nodes:
            node.learn({move: move not in node.oracle for move in node.actions})


def main():
    train, dev = (parser.read(corpus("ud-ewt", split)) for split in ("train", "dev"))
    short = list(zip(*[pair for pair in zip(*train, strict=True) if len(pair[0]) <= 20], strict=True))
    full = parser.FEATURES
    tags = l2s.features.Templates(
        *[each for each in full.templates if "lower" not in each], places=full.places, values=full.values
    )
    blind = replace(parser.parse, prepare=lambda x, y: (tags.read(x), parser.prepare(x, y)[1]))

    def uas(task, rollin):
        models = (l2s.Model(task, Imitation(rollin), 3, seed, progress=False).fit(*short) for seed in range(2))
        return f"{100 * mean(model.evaluate(*dev)['accuracy'] for model in models):.1f}"

    rows = [[rollin, uas(parser.parse, rollin), uas(blind, rollin)] for rollin in ROLLINS]
    table("UAS on dev, the mean of 2 seeds", ["Roll-in", "All features", "Tags alone"], rows)


if __name__ == "__main__":
    describe_machine()
    main()
