"""`Neural`: the user's module, its output layers, and the mini-batches that train them."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from l2s._util.forks import guard_forks
from l2s._util.validation import require_integer, require_number
from l2s.errors import L2SError, ModelFileError, TaskError
from l2s.integrations.torch.optimising import Optimiser
from l2s.integrations.torch.output_layer import OutputLayer
from l2s.integrations.torch.tensors import copied, plain, restored
from l2s.learners.backbone import Backbone, Settings
from l2s.learners.external import ExternalLearner
from l2s.learners.interface import Learner


@dataclass(frozen=True, repr=False)
class Neural(Settings):
    """A policy that scores tensors with a linear layer, and trains it together with a module of yours."""

    module: nn.Module | Callable[..., nn.Module] | None = None
    """A module, which each `fit` copies; or a class or function that makes one, from `setup`'s result if it needs an
    argument. The task's function finds the model's own as `search.module`."""

    optimizer: Callable[[list[nn.Parameter]], torch.optim.Optimizer] = torch.optim.Adam
    """Makes the optimiser from a list of parameters."""

    batch_size: int = 8
    """Items in one backward pass. Their gradients are averaged."""

    clip: float | None = None
    """The largest norm of a batch's gradient."""

    device: str | torch.device = "cpu"

    def __post_init__(self) -> None:
        require_integer("batch_size", self.batch_size, 1)
        if self.clip is not None:
            require_number("clip", self.clip, 1e-12, 1e12)
        if not callable(self.optimizer) or not (self.module is None or callable(self.module)):
            raise L2SError("give functions that make the module and the optimiser, such as partial(Adam, lr=0.01)")

    def __repr__(self) -> str:
        return f"Neural(batch_size={self.batch_size}, clip={self.clip})"

    def __deepcopy__(self, memo: object) -> Neural:
        return self  # nothing changes it, and its module may be one that only `copied` can copy

    def start(self, setup: Any, seed: int, state: Any = None) -> Network:
        with _seeded(f"{seed}", torch.device(self.device)):
            return Network(self, self._new_module(setup), state)

    def _new_module(self, setup: Any) -> nn.Module:
        if self.module is None or isinstance(self.module, nn.Module):
            return nn.Module() if self.module is None else copied(self.module)
        parameters = inspect.signature(self.module, annotation_format=Format.STRING).parameters.values()
        needs = any(each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
        if not isinstance(module := self.module(setup) if needs else self.module(), nn.Module):
            raise L2SError(f"the learner's `module` made {module!r:.60}, and not a torch.nn.Module")
        return module


class Network(Backbone):
    is_noisy = learns_features = defers_updates = True

    def __init__(self, settings: Neural, module: nn.Module, state: Any = None) -> None:
        self._settings, self._device = settings, torch.device(settings.device)
        self.module, self._optimiser = module.to(self._device).eval(), Optimiser(settings.optimizer)
        self._layers: list[OutputLayer] = []
        self._items, self._inspected = 0, False
        guard_forks()
        if state is not None:
            self._restore(state)

    def learner(self, name: Any, state: dict[str, Any] | None = None) -> Learner:
        self._layers.append(layer := OutputLayer(self._optimiser, self._device, state and state["head"]))
        return ExternalLearner(layer, state["lessons"] if state else 0)

    def scorer(self, name: Any, state: dict[str, Any]) -> Learner:
        return ExternalLearner(OutputLayer(self._optimiser, torch.device("cpu"), state["head"]))

    @contextmanager
    def training(self, seed: str) -> Iterator[None]:
        with _seeded(seed, self._device), self._mode(learning=True):
            try:
                yield
                self._step()
            finally:
                self._forget()

    def after_item(self) -> None:
        self._items += 1
        if self._items == self._settings.batch_size:
            self._step()

    def resting(self) -> Any:
        return self._mode(learning=False)

    def frozen(self) -> Network:
        # No parameter wants a gradient, so prediction needs no mode, and threads and suspended runs cannot upset one.
        return Network(self._settings, copied(self.module).requires_grad_(False))

    def copy(self, learners: list[Learner]) -> tuple[Network, list[Learner]]:
        twin = Network(self._settings, copied(self.module), self.state(resumable=True))
        return twin, [twin.learner(None, learner.state(True)) for learner in learners]

    def state(self, resumable: bool) -> dict[str, Any]:
        optimiser = {name: self._optimiser.state(each) for name, each in self.module.named_parameters() if resumable}
        return {"module": plain(self.module.state_dict()), "optimiser": optimiser}

    def _restore(self, state: dict[str, Any]) -> None:
        try:
            self.module.load_state_dict(restored(state["module"]))
        except RuntimeError as error:
            raise ModelFileError(f"is a model of another module: {' '.join(str(error).split())}") from None
        for name, parameter in self.module.named_parameters():
            self._optimiser.restore(parameter, state["optimiser"].get(name, {}))

    @contextmanager
    def _mode(self, learning: bool) -> Iterator[None]:
        before = self.module.training
        try:
            with torch.set_grad_enabled(learning):
                if learning != before:
                    self.module.train(learning)
                yield
        finally:
            if learning != before:
                self.module.train(before)

    def _step(self) -> None:
        if objectives := [each for layer in self._layers for each in layer.objectives()]:
            total = torch.stack(objectives).sum() / max(1, self._items)
            if not total.isfinite():
                raise TaskError("the features or scores hold NaN or infinity; if training has diverged, lower its rate")
            parameters = [each for each in self.module.parameters() if each.requires_grad]
            parameters += [each for layer in self._layers for each in layer.parameters() if each.numel()]
            if not self._inspected:
                _require_own(total, parameters)
                self._inspected = True
            total.backward()  # type: ignore[no-untyped-call]
            if self._settings.clip is not None:
                nn.utils.clip_grad_norm_(parameters, self._settings.clip)
            self._optimiser.step(parameters)
            for parameter in parameters:
                parameter.grad = None
        self._forget()

    def _forget(self) -> None:
        self._items = 0
        for layer in self._layers:
            layer.refresh()


@contextmanager
def _seeded(seed: str, device: torch.device) -> Iterator[None]:
    """Seed torch within the block, and leave the caller's random numbers as they were."""
    devices = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(devices, device_type=device.type if devices else "cuda"):
        number = Random(seed).getrandbits(63)
        torch.default_generator.manual_seed(number)
        for each in devices:  # `torch.manual_seed` would seed all the others too
            getattr(torch, each.type).set_rng_state(torch.Generator(each).manual_seed(number).get_state(), each)
        yield


def _require_own(total: Tensor, parameters: list[nn.Parameter]) -> None:
    """Refuse a gradient that would reach a parameter which the optimiser does not know."""
    own, waiting = set(map(id, parameters)), [total.grad_fn]
    seen = set(waiting)
    while waiting:
        node: Any = waiting.pop()
        if isinstance(leaf := getattr(node, "variable", None), nn.Parameter) and id(leaf) not in own:
            raise TaskError(
                f"the features depend on a parameter of shape {tuple(leaf.shape)} that would never be trained or "
                "saved; reach your modules through `search.module`, or freeze it with requires_grad_(False)"
            )
        waiting += (new := {each for each, _ in node.next_functions if each is not None} - seen)
        seen |= new
