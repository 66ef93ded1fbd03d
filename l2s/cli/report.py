"""Scores as text."""

import json
from collections.abc import Mapping
from typing import Any

from l2s.debugging.mistakes import Mistakes
from l2s.debugging.table import columns


def as_json(scores: Mapping[str, Any], mistakes: Mistakes | None) -> str:
    return json.dumps({**scores, **({} if mistakes is None else {"mistakes": mistakes.plain()})})


def as_text(scores: Mapping[str, Any], mistakes: Mistakes | None) -> str:
    return scores_text(scores) + (f"\n\n{mistakes}" if mistakes and mistakes.kinds else "")


def scores_text(scores: Mapping[str, Any]) -> str:
    """The single numbers, then a table for each score that is given by label."""
    parts = [columns([(name, value) for name, value in scores.items() if not isinstance(value, Mapping)])]
    for name, table in scores.items():
        if isinstance(table, Mapping) and table:
            rows = {label: row if isinstance(row, Mapping) else {"": row} for label, row in table.items()}
            header = (name, *next(iter(rows.values())))
            parts.append(columns([header, *((label, *row.values()) for label, row in rows.items())]))
    return "\n\n".join(parts)
