"""Lattices that are kept from one epoch to the next."""

import math

from l2s.graph.lattice import Lattice


class LatticeCache:
    """It keeps those of as many items as fit. A closed cache keeps none."""

    def __init__(self, is_open: bool = False) -> None:
        self._lattices: dict[int, Lattice] = {}
        self._bytes = 0 if is_open else math.inf

    def get(self, item: int) -> Lattice | None:
        return self._lattices.get(item)

    def offer(self, item: int, lattice: Lattice, budget: float) -> None:
        if self._bytes < budget and self._bytes + (size := lattice.nbytes) <= budget:
            self._lattices[item] = lattice
            self._bytes += size
