"""Checks of the settings that users pass."""

from collections.abc import Collection
from numbers import Integral, Real

from l2s.errors import L2SError


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise L2SError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")


def require_number(name: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise L2SError(f"{name} is {value!r}; it must be a number from {low:g} to {high:g}")


def require_integer(name: str, value: object, low: int, high: int = 10**9) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise L2SError(f"{name} is {value!r}; it must be a whole number from {low:,} to {high:,}")
