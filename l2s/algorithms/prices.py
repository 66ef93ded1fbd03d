"""What mistakes have cost so far, by learner, by the oracle's action and by the wrong one."""

from collections.abc import Sequence
from typing import Any

from l2s.graph.record import Record

Tally = tuple[int, int, float]
"""How many mistakes were measured, how many of them made a difference, and the sum of their costs."""

Totals = dict[tuple[Any, Any], dict[Any, Tally]]
"""By (learner, right action) and then by wrong action. None stands for any, and for the candidates of `choose`."""

NOTHING = (0, 0, 0.0)


class Prices:
    """A view of the totals that an algorithm's state holds.

    A mistake that the reference can mend for free gets the usual price: the learner may not know how to mend it.
    """

    def __init__(self, totals: Totals) -> None:
        self._totals = totals

    def add(self, node: Record, right: int, wrong: int, cost: float) -> None:
        for good, bad in dict.fromkeys([(None, None), (node.label(right), node.label(wrong))]):
            tallies = self._totals.setdefault((node.learner, good), {})
            count, paid, total = tallies.get(bad, NOTHING)
            tallies[bad] = count + 1, paid + (cost != 0), total + cost

    def of(self, node: Record, right: int, wrong: int) -> tuple[int, float]:
        """How often a mistake has been measured, and what to expect of it."""
        count, paid, total = self._totals.get((node.learner, node.label(right)), {}).get(node.label(wrong), NOTHING)
        return count, max(total, 0) / paid if paid else self.usual(node.learner) or 1.0

    def unlike(self, node: Record, right: int, cost: float) -> dict[int, float]:
        """The prices of the wrong options that cost over twice as much, and of the cheapest if it costs under half.

        That one may be the best bet, though it is never right. If many were cheaper, they would swamp the update.
        """
        tallies = self._totals.get((node.learner, node.label(right)), {})
        known = (
            (wrong, total / paid) for wrong, (_, paid, total) in tallies.items() if total > 0 and wrong is not None
        )
        found = {node.option(wrong): price for wrong, price in known if not cost / 2 <= price <= 2 * cost}
        found = {option: price for option, price in found.items() if option >= 0 and not node.likes(option)}
        cheapest = min(found, key=found.__getitem__, default=None)
        return {option: price for option, price in found.items() if price > cost or option == cheapest}

    def usual(self, learner: Any) -> float | None:
        """The mean price of a learner's mistakes, once one has cost something."""
        _, paid, total = self._totals.get((learner, None), {}).get(None, NOTHING)
        return total / paid if total > 0 else None


def merged(before: Totals, shards: Sequence[Totals]) -> Totals:
    """With what each shard has added."""
    totals: dict[Any, Any] = {key: dict(tallies) for key, tallies in before.items()}
    for shard in shards:
        for key, tallies in shard.items():
            for wrong, tally in tallies.items():
                known, old = totals.setdefault(key, {}).get(wrong, NOTHING), before.get(key, {}).get(wrong, NOTHING)
                totals[key][wrong] = tuple(a + b - c for a, b, c in zip(known, tally, old, strict=True))
    return totals
