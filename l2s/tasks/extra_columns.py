# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Features for tokens that are tuples of a word and extra columns, such as its tag or a gazetteer's entry."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from l2s.errors import L2SError
from l2s.features import MOST_COLUMNS, Example, Templates, for_column


class WithColumns:
    """A `prepare` of some templates, and more for each extra column. Its task's setup is the number of those."""

    def __init__(self, words: Templates, is_recorded: bool = False) -> None:
        self.words, self.is_recorded = words, is_recorded
        self.templates = words.templates if is_recorded else None  # for the task's signature

    def __call__(self, tokens: Any, labels: Any = None, setup: Any = None) -> list[Example]:
        # Another `prepare` may have read the columns itself, and pass on the bare words.
        columns = self.columns(setup)
        return (extended(self.words, columns) if columns and not is_bare(tokens) else self.words)(tokens, labels)

    def extend(self, *templates: str) -> WithColumns:
        """These templates and some more."""
        return type(self)(self.words.extend(*templates), self.is_recorded)

    def columns(self, setup: Any) -> int | None:
        return setup if type(setup) is int else None

    def require_item(self, tokens: Any, setup: Any) -> None:
        if (columns := self.columns(setup)) and is_bare(tokens):
            raise L2SError(
                f"the token {tokens[0]!r:.60} is a bare word, but the model was trained on tuples of a word and "
                f"{columns} more; give it the same columns, or train it without them"
            )


def is_bare(tokens: Any) -> bool:
    return hasattr(tokens, "__getitem__") and len(tokens) > 0 and isinstance(tokens[0], str)


@lru_cache(maxsize=8)
def extended(words: Templates, columns: int) -> Templates:
    return words.extend(*[text for n in range(1, columns + 1) for text in for_column(n)])


def count_columns(X: Iterable[Any], y: object = None) -> int:
    """The most extra columns that a token has."""
    tuples = (token for tokens in X if isinstance(tokens, list | tuple) for token in tokens if type(token) is not str)
    columns = max((len(token) - 1 for token in tuples if isinstance(token, list | tuple)), default=0)
    if columns > MOST_COLUMNS:
        raise L2SError(f"a token has {columns:,} extra columns, and the limit is {MOST_COLUMNS}")
    return max(0, columns)


def keep_columns(columns: int | None, X: Iterable[Any], y: object = None) -> int | None:
    """Refuse columns that earlier training lacked: the model would come to need them for all input."""
    if (found := count_columns(X)) > (columns or 0):
        raise L2SError(
            f"a token has {found} extra columns, but the model was trained on {columns or 0}; "
            "leave the others out, or `fit` it again"
        )
    return columns


def is_count(columns: Any) -> bool:
    """Whether this could be a number of extra columns. Older files have None."""
    return columns is None or (type(columns) is int and 0 <= columns <= MOST_COLUMNS)
