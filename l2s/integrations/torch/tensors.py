"""Copies of what holds tensors: as it is, or as the plain data of a model file."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


def copied(module: nn.Module) -> nn.Module:
    """A deep copy, in which a computed tensor, such as a normed weight or a kept activation, has no history."""
    with _Detaching():
        return copy.deepcopy(module)


class _Detaching(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not (args[0].is_leaf and args[0].layout == torch.strided):
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


def as_array(tensor: Tensor) -> Any:
    """A copy in numpy, which has no bfloat16."""
    return tensor.detach().to("cpu", torch.float32 if tensor.dtype == torch.bfloat16 else None, copy=True).numpy()


def plain(value: Any) -> Any:
    """A state with arrays for its tensors. What a model file would mistake or refuse becomes (kind, *parts)."""
    match value:
        case Tensor(layout=torch.sparse_coo):
            whole = value.detach().coalesce()
            return "coordinates", plain(whole.indices()), plain(whole.values()), list(value.shape)
        case Tensor() if value.layout != torch.strided:
            blocks = list(value.values().shape[1:3]) if value.layout in (torch.sparse_bsr, torch.sparse_bsc) else None
            return "compressed", plain(value.to_sparse()), str(value.layout).removeprefix("torch."), blocks
        case Tensor() if value.is_complex():
            return "complex", plain(value.real), plain(value.imag)
        case Tensor():
            return as_array(value)
        case np.ndarray():
            return "array", value.copy()
        case bytes():
            return "bytes", np.frombuffer(value, np.uint8)
        case tuple():
            return "tuple", *map(plain, value)
        case list():
            return list(map(plain, value))
        case Mapping():
            return {key: plain(each) for key, each in value.items()}
    return value


def restored(value: Any) -> Any:
    """The inverse of `plain`."""
    match value:
        case np.ndarray():
            return torch.tensor(value)
        case list():
            return list(map(restored, value))
        case dict():
            return {key: restored(each) for key, each in value.items()}
        case "coordinates", indices, values, shape:
            return torch.sparse_coo_tensor(restored(indices), restored(values), shape, check_invariants=True).coalesce()
        case "compressed", whole, layout, blocks:
            return restored(whole).to_sparse(layout=getattr(torch, layout), blocksize=blocks)
        case "complex", real, imaginary:
            return torch.complex(restored(real), restored(imaginary))
        case "array", array:
            return array.copy()
        case "bytes", array:
            return array.tobytes()
        case "tuple", *members:
            return tuple(map(restored, members))
    return value
