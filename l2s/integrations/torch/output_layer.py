"""The last layer of a neural policy, and the updates that wait for the next backward pass."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from l2s.errors import L2SError
from l2s.integrations.torch.losses import flow
from l2s.integrations.torch.optimising import Optimiser
from l2s.integrations.torch.tensors import as_array

Query = tuple[Any, Any, Any]
"""A decision, as `ExternalLearner` describes it."""


class PendingUpdate(NamedTuple):
    query: Query
    by_option: Any  # costs, or a gradient
    weight: float


class OutputLayer:
    """A linear layer from zeros, with a row of biases for each history feature. It grows with the actions."""

    def __init__(self, optimiser: Optimiser, device: torch.device, state: dict[str, Any] | None = None) -> None:
        self._optimiser, self._device = optimiser, device
        state = state or {"weight": np.zeros((0, 0), "f"), "biases": np.zeros((1, 0), "f"), "keys": [], "optimiser": []}
        self.weight = nn.Parameter(torch.tensor(state["weight"], device=device))  # [actions, width]
        self.biases = nn.Parameter(torch.tensor(state["biases"], device=device))  # [room, actions]; row 0 stays 0
        self._rows = {key: row for row, key in enumerate(state["keys"], 1)}
        for parameter, saved in zip(self.parameters(), state["optimiser"], strict=False):
            optimiser.restore(parameter, saved)
        self._width: int = self.weight.shape[1]
        self._costs: list[PendingUpdate] = []
        self._gradients: list[PendingUpdate] = []
        self.refresh()

    def parameters(self) -> list[nn.Parameter]:
        return [self.weight, self.biases]

    def state(self, resumable: bool) -> dict[str, Any]:
        optimiser = [self._optimiser.state(each) for each in self.parameters() if resumable]
        return {"weight": self._weight, "biases": self._biases, "keys": list(self._rows), "optimiser": optimiser}

    def frozen(self) -> OutputLayer:
        return OutputLayer(self._optimiser, torch.device("cpu"), self.state(resumable=False))

    def refresh(self) -> None:
        """Forget the updates, and copy the weights for `scores`: numpy is quicker on one decision at a time."""
        self._weight, self._biases = as_array(self.weight), as_array(self.biases)
        self._costs, self._gradients = [], []

    def read(self, features: Any) -> Tensor:
        if callable(features):
            features = features()
        if isinstance(features, np.ndarray) and features.dtype.kind in "biuf":
            features = torch.tensor(features)
        if not isinstance(features, Tensor) or features.ndim != 1 or not features.shape[0]:
            given = f"of shape {tuple(features.shape)}" if isinstance(features, Tensor) else f"{features!r:.60}"
            raise L2SError(f"the features are {given}, but a neural policy takes a 1-D tensor")
        self._width = self._width or features.shape[0]
        if features.shape[0] != self._width:
            raise L2SError(
                f"the features are {features.shape[0]} wide, but this learner's have been {self._width}; "
                "give decisions of another kind their own `learner=`"
            )
        return features

    def same(self, one: Any, other: Any) -> bool:
        one, other = (torch.stack(each) if isinstance(each, list) else each for each in (one, other))
        return torch.allclose(one.float(), other.float(), rtol=1e-3, atol=1e-4, equal_nan=True)

    def scores(self, query: Query) -> Any:
        inputs, actions, context = query
        vectors = (inputs if context else torch.stack(inputs)).detach().to("cpu", torch.float32).numpy()
        if not np.isfinite(vectors.sum()):
            raise L2SError("the features hold NaN or infinity; if training has diverged, lower its learning rate")
        if not self._weight.size:
            return np.zeros(len(inputs) if actions is None else len(_indices(actions)), np.float32)
        if actions is None:
            return vectors @ self._weight[0]
        scores = self._weight @ vectors
        for key in context:
            scores += self._biases[self._rows.get(key, 0)]
        if actions == len(scores):
            return scores
        return np.append(scores, np.float32(0)).take(_indices(actions), mode="clip")  # a new action scores 0

    def learn(self, query: Query, costs: Any, weight: float) -> None:
        if torch.is_grad_enabled():
            self._costs.append(PendingUpdate(query, costs, weight))

    def push(self, query: Query, gradient: Any) -> None:
        if torch.is_grad_enabled():
            self._gradients.append(PendingUpdate(query, gradient, 1.0))

    def objectives(self) -> Iterator[Tensor]:
        """Numbers whose sum has the gradient that the updates call for."""
        self._make_room([update.query for update in self._costs + self._gradients])
        if self._costs:
            scores, costs, allowed = self._batch(self._costs)
            regrets = (costs - costs.masked_fill(~allowed, torch.inf).amin(1, keepdim=True)) * allowed
            weights = scores.new_tensor([update.weight for update in self._costs])
            yield (
                scores * (flow(scores.detach(), regrets.to(scores), allowed.to(self._device)) * weights[:, None])
            ).sum()
        if self._gradients:
            scores, gradients, _ = self._batch(self._gradients)
            yield (scores * gradients.to(scores)).sum()

    def _make_room(self, queries: list[Query]) -> None:
        size = self.weight.shape[0]
        for inputs, actions, context in queries:
            self._width = self._width or len(inputs[0])  # a critic's features were read by the policy
            size = max(size, 1 if actions is None else _indices(actions)[-1] + 1)
            for key in context or ():
                self._rows.setdefault(key, len(self._rows) + 1)
        if size != self.weight.shape[0]:
            self.weight = self._optimiser.grown(self.weight, (size, self._width))
        if self.biases.shape != (shape := (1 << len(self._rows).bit_length(), size)):
            self.biases = self._optimiser.grown(self.biases, shape)

    def _batch(self, updates: list[PendingUpdate]) -> tuple[Tensor, Tensor, Tensor]:
        """By update and action: the scores, and on the CPU the updates' numbers and which actions are options."""
        inputs, actions, contexts = zip(*(update.query for update in updates), strict=True)
        if actions[0] is None:
            actions = tuple(map(len, inputs))
            flat = torch.stack([vector for each in inputs for vector in each]).to(self.weight) @ self.weight[0]
            scores = nn.utils.rnn.pad_sequence(list(flat.split(actions)), batch_first=True)  # type: ignore[no-untyped-call]
        else:
            rows = torch.tensor([[self._rows[key] for key in context] for context in contexts], device=self._device)
            scores = torch.stack(inputs).to(self.weight) @ self.weight.T + nn.functional.embedding(
                rows, self.biases
            ).sum(1)
        numbers, allowed = np.zeros(scores.shape), np.zeros(scores.shape, bool)
        for row, (update, options) in enumerate(zip(updates, actions, strict=True)):
            places = slice(options) if isinstance(options, int) else options
            numbers[row, places], allowed[row, places] = update.by_option, True
        return scores, torch.from_numpy(numbers), torch.from_numpy(allowed)


def _indices(actions: Any) -> Any:
    return range(actions) if isinstance(actions, int) else actions
