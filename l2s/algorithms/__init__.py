"""Training algorithms, one to a file."""

from l2s.algorithms.aggrevate import AggreVaTe
from l2s.algorithms.base import Algorithm
from l2s.algorithms.dagger import DAgger
from l2s.algorithms.imitation import ExactImitation
from l2s.algorithms.lols import LOLS
from l2s.algorithms.searn import Searn
from l2s.validation import require_choice

ALGORITHMS: dict[str, type[Algorithm]] = {
    kind.__name__.lower(): kind for kind in (ExactImitation, DAgger, Searn, AggreVaTe, LOLS)
}


def as_algorithm(algorithm: Algorithm | str) -> Algorithm:
    """An algorithm as it is, or the one with this name, at its default settings."""
    if isinstance(algorithm, Algorithm):
        return algorithm
    name = algorithm.lower().replace("_", "").replace("-", "") if isinstance(algorithm, str) else algorithm
    require_choice("algorithm", name, ALGORITHMS)
    return ALGORITHMS[name]()


__all__ = [
    "ALGORITHMS",
    "LOLS",
    "AggreVaTe",
    "Algorithm",
    "DAgger",
    "ExactImitation",
    "Searn",
    "as_algorithm",
]
