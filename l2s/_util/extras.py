"""Importing the libraries that l2s does not install by default."""

from collections.abc import Iterator
from contextlib import contextmanager

from l2s.errors import MissingExtra


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turn a module that the block cannot find into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(f"{error.name} is not installed; run: pip install 'learning-to-search[{extra}]'") from None
