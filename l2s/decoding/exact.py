"""Exact inference over a lattice: its paths in order of score."""

from collections.abc import Iterator

from l2s.decoding.ranking import ranked
from l2s.graph.lattice import Lattice


def best_paths(lattice: Lattice, normalised: bool) -> Iterator[tuple[float, list[int]]]:
    """Every path as (score, options), best first."""
    scores = lattice.scores(normalised)
    score, _, best = lattice.best_path(scores)
    yield score, best
    to_go = lattice.forward_backward(scores, "max")[0].item

    def exits(state: int) -> list[tuple[float, int, int]]:
        found = enumerate(lattice.exits(state)[1])
        return [(to_go(state) - (scores.item(edge) + to_go(to)), option, to) for option, (edge, _, to) in found]

    yield from ((score - regret, options[::-1]) for regret, options in ranked(0, exits) if options[::-1] != best)
