"""The task of examples/knapsack.py, which has no oracle."""

from common import example

from tasks import Problem


def problem():
    knapsack = example("knapsack")
    train, test = knapsack.generate(100, seed=0), knapsack.generate(300, seed=1)

    def score(model):
        return knapsack.mean_value(model.predict(test))

    return Problem("Knapsacks, no oracle: value", knapsack.pack, (train,), score, skip="dagger", digits=1)
