"""The scores that the bundled tasks report. Each takes the gold outputs, then the predicted ones."""

from l2s.metrics.chains import chain_scores
from l2s.metrics.labels import (
    SET_LOSSES,
    Tally,
    attachment_scores,
    set_scores,
    span_scores,
    strict_span_scores,
    tag_scores,
)

__all__ = [
    "SET_LOSSES",
    "Tally",
    "attachment_scores",
    "chain_scores",
    "set_scores",
    "span_scores",
    "strict_span_scores",
    "tag_scores",
]
