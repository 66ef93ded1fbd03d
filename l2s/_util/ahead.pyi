from collections.abc import Iterable
from typing import TypeVar

_T = TypeVar("_T")

def ahead(items: Iterable[_T]) -> Iterable[_T]: ...
