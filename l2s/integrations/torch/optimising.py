"""A torch optimiser over parameters that are added, grown, saved and restored as training goes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from l2s.integrations.torch.tensors import plain, restored


def padded(tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    larger = tensor.new_zeros(shape)
    larger[tuple(map(slice, tensor.shape))] = tensor.detach()
    return larger


class Optimiser:
    """It makes the torch optimiser anew whenever the parameters change, and carries over their state."""

    def __init__(self, make: Callable[[list[nn.Parameter]], torch.optim.Optimizer]) -> None:
        self._make = make
        self._inner: torch.optim.Optimizer | None = None
        self._covers: list[nn.Parameter] = []
        self._states: dict[Tensor, dict[str, Any]] = {}

    def step(self, parameters: list[nn.Parameter]) -> None:
        if self._inner is None or list(map(id, parameters)) != list(map(id, self._covers)):
            self._inner, self._covers = self._make(list(parameters)), parameters
            self._inner.state.update({each: self._states[each] for each in parameters if each in self._states})
            self._states = self._inner.state
        self._inner.step()

    def grown(self, parameter: nn.Parameter, shape: tuple[int, ...]) -> nn.Parameter:
        """A parameter with zeros added. State that has some other shape than its parameter starts afresh."""
        larger, state = nn.Parameter(padded(parameter, shape)), self._states.pop(parameter, {})
        arrays = {name: each for name, each in state.items() if isinstance(each, Tensor) and each.ndim}
        if state and all(each.shape == parameter.shape for each in arrays.values()):
            self._states[larger] = state | {name: padded(each, shape) for name, each in arrays.items()}
        return larger

    def state(self, parameter: nn.Parameter) -> dict[str, Any]:
        return {name: plain(each) for name, each in self._states.get(parameter, {}).items()}

    def restore(self, parameter: nn.Parameter, state: dict[str, Any]) -> None:
        for name, value in restored(state).items():
            if isinstance(value, Tensor):
                value = value.to(self._counter_device(parameter)) if name == "step" else value.to(parameter)
            self._states.setdefault(parameter, {})[name] = value

    def _counter_device(self, parameter: nn.Parameter) -> torch.device:
        """An optimiser counts its steps on the CPU, unless it is fused or capturable."""
        groups = [] if parameter.is_cpu else self._make([parameter]).param_groups
        beside = any(group.get("fused") or group.get("capturable") for group in groups)
        return parameter.device if beside else torch.device("cpu")
