"""One change to a linear learner from those that several copies of it made side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from l2s._util import limits

Changes = dict[str, Any]
"""What `LinearLearner.changes` returns."""

SHARE_POWER = 0.35
"""At 1 the steps are averaged, which is timid, and at 0 they are added, which overshoots."""

MOST_STEPS = 2 * 0.5**SHARE_POWER
"""However many copies there are, a weight moves by no larger a multiple of their mean step than with two."""


def mixed(changes: Sequence[Changes]) -> Changes:
    """Each weight moves as the copies moved it, and most like the copy that had the most evidence about it.

    A plain mean would shrink whatever only one copy has met, which is most features.
    """
    states = [each["weights"] for each in changes]
    weights = {
        "rows": _mixed_rows([state["rows"] for state in states]),
        "centre": max((state["centre"] for state in states), key=lambda centre: centre[0]),
        "width": max(state["width"] for state in states),
        "ticks": max(state["ticks"] for state in states),
    }
    gaps, lessons = zip(*(each["unit"] for each in changes), strict=True)
    return {"weights": weights, "unit": ([gap for each in gaps for gap in each], sum(lessons))}


def renumbered(changes: Changes, indices: Sequence[int]) -> Changes:
    """The same changes, for a learner whose action `indices[i]` is this one's action i."""
    rows = changes["weights"]["rows"]
    rows = {**rows, "actions": np.array(indices, np.uint16)[rows["actions"]]}
    return {**changes, "weights": {**changes["weights"], "rows": rows}}


def _mixed_rows(parts: list[dict[str, Any]]) -> dict[str, Any]:
    if not (learned := [part for part in parts if len(part["entries"]) == 3]):
        return parts[0]
    keys, rows = _distinct(np.concatenate([part["keys"] for part in learned]))
    counts, actions = (np.concatenate([part[name] for part in learned]) for name in ("counts", "actions"))
    steps, squares, changes = np.concatenate([part["entries"] for part in learned], axis=1)
    mix = {"keys": keys}
    if any("scales" in part for part in learned):
        # Each copy measured a feature in its own largest value. Bring them all to the largest of those.
        scales = np.concatenate([part.get("scales", np.zeros(len(part["keys"]), np.float32)) for part in learned])
        np.maximum.at(mix.setdefault("scales", np.zeros(len(keys), np.float32)), rows, scales)
        ratios = np.repeat(np.divide(scales, mix["scales"][rows], np.ones_like(scales), where=scales > 0), counts)
        steps, squares, changes = steps * ratios, squares * ratios**2, changes * ratios
    cells, places = _distinct(np.repeat(rows * limits.ACTIONS, counts) + actions)
    evidence = np.maximum(squares, 1e-12, dtype=float)
    totals = np.bincount(places, evidence)
    shares = (evidence / totals[places]) ** SHARE_POWER
    shares *= np.minimum(1, MOST_STEPS / np.bincount(places, shares))[places]
    entries = [np.bincount(places, shares * steps), totals, np.bincount(places, shares * changes)]
    mix["counts"] = np.bincount(cells // limits.ACTIONS, minlength=len(keys)).astype(np.uint16)
    return {**mix, "actions": (cells % limits.ACTIONS).astype(np.uint16), "entries": np.array(entries, np.float32)}


def _distinct(values: Any) -> tuple[Any, Any]:
    """The distinct values in order, and each value's place among them."""
    # Asking for first places makes numpy use its stable sort, which merges sorted runs in linear time.
    distinct, _, places = np.unique(values, return_index=True, return_inverse=True)
    return distinct, places
