"""Which decisions have had their feedback."""

import os
from typing import Any

import numpy as np

from l2s.errors import L2SError


class Ledger:
    """One bit per decision.

    Serial numbers start again, under a new name, whenever the model is loaded. So decisions that were made after
    the last save can still take feedback, and are never confused with later ones.
    """

    def __init__(self, model: str | None = None, spells: dict[str, Any] | None = None) -> None:
        self._model, self._spell, self._issued = model or os.urandom(8).hex(), os.urandom(8).hex(), 0
        self._settled = {spell: bytearray(bits) for spell, bits in (spells or {}).items()}

    def state(self) -> tuple[str, dict[str, Any]]:
        return self._model, {spell: np.array(bits, np.uint8) for spell, bits in self._settled.items()}

    def issue(self) -> tuple[str, str, int]:
        self._issued += 1
        return self._model, self._spell, self._issued - 1

    def settle(self, ticket: tuple[str, str, int]) -> None:
        """Record that a decision has had its feedback, or refuse it."""
        model, spell, serial = ticket
        if model != self._model or not 0 <= serial < 2**33:
            raise L2SError("this decision was made by another model, or by this one before it was fitted again")
        bits, (byte, bit) = self._settled.setdefault(spell, bytearray()), divmod(serial, 8)
        bits.extend(bytes(max(0, byte + 1 - len(bits))))
        if bits[byte] >> bit & 1:
            raise L2SError("this decision has had its feedback already")
        bits[byte] |= 1 << bit
