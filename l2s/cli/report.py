"""Scores as text."""

from collections.abc import Mapping
from typing import Any

from l2s.debugging.table import columns


def scores_text(scores: Mapping[str, Any]) -> str:
    """The single numbers, then a table for each score that is given by label."""
    parts = [columns([(name, value) for name, value in scores.items() if not isinstance(value, Mapping)])]
    for name, table in scores.items():
        if isinstance(table, Mapping) and table:
            rows = {label: row if isinstance(row, Mapping) else {"": row} for label, row in table.items()}
            header = (name, *next(iter(rows.values())))
            parts.append(columns([header, *((label, *row.values()) for label, row in rows.items())]))
    return "\n\n".join(parts)
