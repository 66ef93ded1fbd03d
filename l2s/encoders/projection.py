"""Vectors as their principal components, in 8 bits each."""

from collections.abc import Mapping
from typing import Any

import numpy as np

STEPS = 24  # of a vector's 8 bits, per standard deviation


def principal(sample: Any, size: int) -> dict[str, Any]:
    """Axes along which the vectors are uncorrelated, which is how an online learner learns them fastest."""
    # A few of a transformer's dimensions are huge, and would be all that the components see.
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-6
    standard = (sample - mean) / spread
    variances, axes = np.linalg.eigh((standard.T @ standard).astype(float) / len(sample))
    kept = slice(-1, -1 - min(size, len(sample) - 1), -1)
    axes = STEPS * axes[:, kept] / np.sqrt(variances[kept].clip(1e-4)) / spread[:, None]
    return {"mean": mean, "axes": axes.astype(np.float32)}


def projected(vectors: Any, projection: Mapping[str, Any]) -> Any:
    return np.floor((vectors - projection["mean"]) @ projection["axes"]).clip(-128, 127).astype(np.int8)
