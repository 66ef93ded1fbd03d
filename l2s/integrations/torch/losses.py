"""The cost-sensitive loss of a neural policy."""

import torch
from torch import Tensor


def flow(scores: Tensor, costs: Tensor, allowed: Tensor) -> Tensor:
    """The gradient by which probability flows from each option to every cheaper one, by their difference in cost.

    All three are [decisions, options], and each row's least cost is 0. With one right option and a cost of 1
    elsewhere, this is the gradient of the cross-entropy.
    """
    chances = scores.masked_fill(~allowed, -torch.inf).softmax(1)
    costs, order = costs.sort(1)
    chances, present = chances.gather(1, order), allowed.gather(1, order).to(scores.dtype)
    above_cheaper = costs * present.cumsum(1) - (costs * present).cumsum(1)
    below_dearer = _from_the_end(chances * costs) - costs * _from_the_end(chances)
    return torch.empty_like(scores).scatter_(1, order, (chances * above_cheaper - below_dearer) * present)


def _from_the_end(values: Tensor) -> Tensor:
    return values.flip(1).cumsum(1).flip(1)
