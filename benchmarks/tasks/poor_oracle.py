"""One choice among 200 actions, where the oracle is always off by one for half of the words."""

import operator
import random

import l2s
from tasks import Problem, mean_of

ACTIONS, WORDS = 200, 300
MISLEADING = {word for word in range(WORDS) if random.Random(word).random() < 0.5}


@l2s.task(actions=range(ACTIONS), history=0)
def classify(search, word):
    action = search.predict([f"word={word}"], oracle=(word + (word in MISLEADING)) % ACTIONS)
    search.loss(action != word % ACTIONS)
    return action


def problem():
    words = list(range(WORDS))
    score = mean_of(operator.eq, words, [word % ACTIONS for word in words])
    return Problem(f"Poor oracle, {ACTIONS} actions: accuracy", classify, (words * 20,), score)
