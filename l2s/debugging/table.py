"""Tables as plain text."""

from collections.abc import Sequence
from typing import Any

from l2s.debugging.step import Step


def table(steps: Sequence[Step]) -> str:
    """A row for each step of a trace."""
    rows: list[Sequence[Any]] = [("step", "word", "action", "reference", "cost", "runner-up", "lead", "features")]
    for number, step in enumerate(steps):
        ranked = sorted(step.scores, key=lambda action: -step.scores[action])
        rival = (ranked[1], f"{step.scores[ranked[0]] - step.scores[ranked[1]]:.1f}") if ranked[1:] else ("", "")
        cost = f"{step.costs[step.action]:g}" if step.costs else ""
        features = "  ".join(f"{name} {weight:+.1f}" for name, weight in step.features[:3])
        rows.append((number, step.subject, step.action, " ".join(map(str, step.oracle)), cost, *rival, features))
    return columns(rows, "><<<><><")


def columns(rows: Sequence[Sequence[Any]], alignments: str = "<") -> str:
    """Each column is aligned as its character says: < or >. Those without one are aligned right."""
    cells = [[f"{value:.4f}" if isinstance(value, float) else printable(str(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments.ljust(len(widths), ">"), widths, strict=False)]
    return "\n".join("  ".join(map(format, row, formats, strict=False)).rstrip() for row in cells)


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
