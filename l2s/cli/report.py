"""Scores as text."""

from collections.abc import Mapping, Sequence
from typing import Any


def scores_text(scores: Mapping[str, Any]) -> str:
    """The single numbers, then a table for each score that is given by label."""
    parts = [columns([(name, value) for name, value in scores.items() if not isinstance(value, Mapping)])]
    for name, table in scores.items():
        if isinstance(table, Mapping) and table:
            rows = {label: row if isinstance(row, Mapping) else {"": row} for label, row in table.items()}
            header = (name, *next(iter(rows.values())))
            parts.append(columns([header, *((label, *row.values()) for label, row in rows.items())]))
    return "\n\n".join(parts)


def columns(rows: Sequence[Sequence[Any]]) -> str:
    """The first column is aligned left, and the others right."""
    cells = [[f"{value:.4f}" if isinstance(value, float) else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in cells)
