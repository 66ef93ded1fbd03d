"""A fault in 1 item of 500, which no feature reveals. Always warning loses 0.998 on average, and never warning 10."""

import l2s
from tasks import Problem, mean_loss

RARITY, MISS, FALSE_ALARM = 500, 5000, 1


@l2s.task(history=0)
def watch(search, is_faulty):
    warns = search.predict(["constant"], oracle=is_faulty)
    if warns != is_faulty:
        search.loss(MISS if is_faulty else FALSE_ALARM)
    return warns


def problem():
    items = [i % RARITY == 0 for i in range(20 * RARITY)]
    return Problem("A rare, dear miss: loss (lower is better)", watch, (items,), mean_loss(items), digits=2)
