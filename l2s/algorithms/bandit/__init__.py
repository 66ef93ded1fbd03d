"""Learning from the loss of one answer to each item."""

from l2s.algorithms.bandit.algorithm import BanditLOLS

__all__ = ["BanditLOLS"]
