"""Probabilities from scores. A margin makes the plain softmax overconfident."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

SAMPLE = 2_000
"""So many held-out decisions settle one number well enough."""


class Calibration:
    """A temperature, fitted to the latest scores that were given before their rows were learned from."""

    def __init__(self) -> None:
        self._parts: list[tuple[Any, Any, Any]] = []
        self._size = 0
        self._sharpness: float | None = 1.0

    def add(self, scores: Any, right: Any, weights: Any) -> None:
        """Take note of some decisions: their scores by action, their right actions and their weights."""
        self._parts.append((scores, right, weights))
        self._size += len(right)
        while self._size - len(self._parts[0][1]) >= SAMPLE:
            self._size -= len(self._parts.pop(0)[1])
        self._sharpness = None

    def log_probabilities(self, scores: Any) -> Any:
        if self._sharpness is None:
            self._sharpness = self._fitted()
        return log_softmax(self._sharpness * scores.astype(float), axis=1)

    def _fitted(self) -> float:
        scores, right, weights = map(np.concatenate, zip(*self._parts, strict=True))
        if not weights.any():
            return 1.0

        def surprise(log_sharpness: float) -> float:
            of_right = log_softmax(np.exp(log_sharpness) * scores, axis=1)[np.arange(len(right)), right]
            # The prior keeps a few rows that were all right from giving certainty.
            return float(log_sharpness**2 - of_right @ weights / weights.mean())

        return float(np.exp(minimize_scalar(surprise, bounds=(-7, 4), options={"xatol": 0.01}).x))
