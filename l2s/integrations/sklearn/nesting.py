"""Nested parameters, such as `learner__rate`, for settings that are frozen."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from l2s.model import Model

NESTED = ("learner", "algorithm", "extra")


class Nesting(BaseEstimator):
    """A setting that is None or a name stands for the one that the model would take."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        for name in NESTED if deep else ():
            if is_dataclass(value := params.get(name)):
                params |= {f"{name}__{each.name}": getattr(value, each.name) for each in fields(value)}
        return params

    def set_params(self, **params: Any) -> Self:
        nested = {key: params.pop(key) for key in list(params) if key.partition("__")[0] in NESTED and "__" in key}
        super().set_params(**params)
        for key, value in nested.items():
            name, _, field = key.partition("__")
            settings = getattr(self, name, None)
            settings = settings if is_dataclass(settings) else getattr(self._new_model(), name)
            if not is_dataclass(settings) or field not in {each.name for each in fields(settings)}:
                raise ValueError(f"Invalid parameter {key!r} for estimator {self!r}")
            setattr(self, name, replace(settings, **{field: value}))  # type: ignore[type-var]
        return self

    def _new_model(self) -> Model:
        raise NotImplementedError


class Outputs(list[Any]):
    """A list that numpy takes for one object an item, as `cross_val_predict` needs."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.fromiter(self, object, len(self))
