"""Traces as HTML: a column for each step, with the roll-in along the top and its deviations below."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

from l2s.debugging.step import Step
from l2s.debugging.table import printable

MOST_ACTIONS = 5
MOST_FEATURES = 5

STYLE = """<style>
.l2s { display: flex; flex-wrap: wrap; gap: 22px 0; font: 13px/1.35 system-ui, sans-serif; color: #1d2433;
       background: #fff; padding: 8px }
.l2s section { width: 168px; padding-right: 24px }
.l2s header { height: 20px; font-size: 15px; font-weight: 600 }
.l2s header small { color: #667085; font-weight: 400; margin-right: 6px }
.l2s header, .l2s div > span:first-child { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.l2s div { display: flex; justify-content: space-between; gap: 6px }
.l2s .action { position: relative; margin: 3px 0 0 14px; padding: 2px 7px; border: 1px solid #d0d5dd;
               border-radius: 5px; background: rgb(217 45 32 / calc(var(--cost) * 35%)) }
.l2s .action::before { content: "\\21b3"; position: absolute; left: -15px; color: #98a2b3 }
.l2s .taken { margin-left: 0; border: 2px solid #1d2433; font-weight: 600 }
.l2s .taken::before { content: "\\2192"; left: auto; right: -20px; color: #1d2433 }
.l2s .numbers { white-space: nowrap; font-weight: 400; font-variant-numeric: tabular-nums }
.l2s .numbers small { color: #667085 }
.l2s .reference { color: #067647 }
.l2s .feature { font-size: 11px; color: #475467 }
.l2s .action + .feature { margin-top: 6px }
.l2s-key { font: 12px system-ui, sans-serif; color: #667085 }
</style>"""

KEY = """<p class="l2s-key">The bold boxes are the path that the model took, and below each are its deviations.
&#9733; marks the reference's choice. A box gives the action's <small>score</small> and, if there are labels, its cost:
the redder, the dearer. Last come the features that most favoured the action over the runner-up.</p>"""


def page(traces: Iterable[tuple[str, Sequence[Step]]]) -> str:
    """A self-contained page of titled traces."""
    body = "".join(f"<h3>{_text(title)}</h3>{_steps(steps)}" for title, steps in traces)
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8"><title>l2s trace</title>'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f'{STYLE}</head><body style="font-family: system-ui, sans-serif">{KEY}{body}</body></html>\n'
    )


def fragment(steps: Sequence[Step]) -> str:
    return STYLE + KEY + _steps(steps)


def _steps(steps: Sequence[Step]) -> str:
    dearest = max((cost for step in steps for cost in step.costs.values()), default=0) or 1
    return f'<article class="l2s">{"".join(_step(*each, dearest) for each in enumerate(steps))}</article>'


def _step(number: int, step: Step, dearest: float) -> str:
    ranked = sorted(step.scores, key=lambda action: -step.scores[action])
    shown = ranked[:MOST_ACTIONS] + [action for action in step.oracle[:1] if action not in ranked[:MOST_ACTIONS]]
    learner = "" if step.learner is None else f" {_text(step.learner)}"
    parts = [f"<section><header><small>{number}{learner}</small>{_text(step.subject)}</header>"]
    parts += [_action(step, action, dearest) for action in shown]
    for name, weight in step.features[:MOST_FEATURES]:
        parts.append(
            f'<div class="feature" title="{_text(name)}"><span>{_text(name)}</span><span>{weight:+.1f}</span></div>'
        )
    if rest := [_action(step, action, dearest) for action in ranked if action not in shown]:
        parts.append(f'<details><summary class="feature">{len(rest)} more actions</summary>{"".join(rest)}</details>')
    return "".join(parts) + "</section>"


def _action(step: Step, action: Any, dearest: float) -> str:
    star = '<span class="reference">&#9733;</span> ' if action in step.oracle else ""
    cost = f" {step.costs[action]:.3g}" if step.costs else ""
    kind, redness = "action taken" if action == step.action else "action", step.costs.get(action, 0) / dearest
    return (
        f'<div class="{kind}" style="--cost: {redness:.2f}"><span>{star}{_text(action)}</span>'
        f'<span class="numbers"><small>{step.scores[action]:.1f}</small>{cost}</span></div>'
    )


def _text(value: Any) -> str:
    return html.escape(printable(str(value)))
