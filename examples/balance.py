"""Features of a whole output, which no decision can see: python examples/balance.py

Ten players make two teams of five. Each one's shirt gives a noisy hint of the team.
"""

import random
from dataclasses import replace

import l2s


def game(rng):
    teams = rng.sample(["red", "blue"] * 5, 10)
    return [{"hue": rng.gauss(team == "red", 0.3)} for team in teams], teams


def team_sizes(examples, teams):
    return [f"reds={teams.count('red')}"]


@l2s.task(prepare=l2s.features.examples_of, history=0, markov_order=0, output_features=team_sizes)
def pick(search, examples):
    teams = []
    for ex in examples:
        teams.append(search.predict(ex, oracle=ex.label))
        search.loss(teams[-1] != ex.label)
    return teams


if __name__ == "__main__":
    rng = random.Random(0)
    train, test = (list(zip(*[game(rng) for _ in range(600)], strict=True)) for _ in range(2))
    search = l2s.HCSearch(order=0, steps=3)
    for title, task, algorithm in [
        ("greedy", pick, None),
        ("HC-Search", replace(pick, output_features=None), search),
        ("HC-Search with the teams' sizes", pick, search),
    ]:
        scores = l2s.Model(task, algorithm, progress=False).fit(*train).evaluate(*test)
        print(f"{title}: mistakes in a game {scores['loss']:.3f}")
