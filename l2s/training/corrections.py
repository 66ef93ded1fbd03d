"""Making what `partial_fit` teaches show in the next predictions.

Predictions use averaged weights, in which one item counts for little, and AdaGrad's steps shrink. So where the model
still gets an item wrong after learning from it, its rarest features are nudged, which touches little else.
"""

from collections import Counter
from typing import Any

from l2s.decoding.decoder import Decoder
from l2s.graph import Graph
from l2s.graph.policies import LEARNED, REFERENCE, Scripted
from l2s.graph.records import Records
from l2s.graph.rollin import RollIn
from l2s.search.search import Program


def correct(program: Program, examples: Any, item: int, decoder: Decoder, trusts_oracle: bool) -> None:
    """Nudge `program` towards the reference: if that is not trusted, only on an item where it has no loss."""
    reference = RollIn(Records(program, examples, item), REFERENCE)
    if not reference.has_oracle or (reference.total != 0 and not trusts_oracle):
        return
    if decoder.normalised:
        _correct_decisions(reference)
    else:
        options = next(decoder.paths(Graph(program, examples, item)))[1]
        _correct_path(reference, RollIn(Records(program, examples, item), Scripted(options, LEARNED), reads_loss=False))


def _correct_decisions(reference: RollIn) -> None:
    for step in reference.mistakes():
        node, right = reference.nodes[step], reference.options[step]
        scores = node.option_scores()
        amount = _amount(max(scores) - scores[right]) / 2 * min(1, node.importance)
        node.nudge(right, amount)
        node.nudge(scores.index(max(scores)), -amount)


def _correct_path(reference: RollIn, predicted: RollIn) -> None:
    if all(node.likes(predicted.options[node.step]) for node in predicted.nodes if node.has_oracle):
        return
    signs, choices, gap = Counter[Any](), {}, 0.0
    for path, sign in ((reference, 1), (predicted, -1)):
        for step in path.has_choice:
            node, option = path.nodes[step], path.options[step]
            choices[key := (node.learner, node.fingerprint, node.action(option))] = node, option
            signs[key] += sign
            gap -= sign * node.option_scores()[option]
    differing = {choices[key]: sign for key, sign in signs.items() if sign}
    for (node, option), sign in differing.items():
        node.nudge(option, sign * _amount(gap) / len(differing) * min(1, node.importance))


def _amount(gap: float) -> float:
    """By how much to close a gap in score. Any gap goes in a few repeats, and one wrong label does little."""
    return max(gap, 0) / 2 + 1
