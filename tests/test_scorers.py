import numpy as np
import pytest

from l2s import L2SError
from l2s.metrics import attachment_scores, span_scores, tag_scores

TREE = [(2, "det"), (0, "root")]


@pytest.mark.parametrize(
    "scorer, gold, predicted, message",
    [
        (tag_scores, ["DET", "ADP"], ["DET", "ADV"], "not a list of labels"),
        (tag_scores, [1, 2], [1, 2], "not a list of labels"),
        (tag_scores, [{"A", "B"}], [["A", "B"]], "not a list of labels"),
        (tag_scores, [["A"], ["B"]], [["A"]], "2 gold items, but 1 predicted"),
        (span_scores, ["O", "B"], ["O", "B"], "not a list of labels"),
        (span_scores, np.array(["O", "B"]), np.array(["O", "B"]), "not a list of labels"),
        (span_scores, [["O"], ["B-X", "O"]], [["O"], ["B-X"]], "item 1 has 2 gold labels, but 1"),
        (span_scores, [["B-X"]], [["B-X", "O"]], "1 gold labels, but 2"),
        (attachment_scores, TREE, TREE, r"not \(head, relation\)"),
        (attachment_scores, [TREE], [TREE[:1]], "2 gold labels, but 1"),
    ],
)
def test_a_wrong_shape_is_refused(scorer, gold, predicted, message):
    with pytest.raises(L2SError, match=message):
        scorer(gold, predicted)


@pytest.mark.parametrize("gold", [["ab"], [("a", "b")], np.array([["a", "b"]]), iter([iter("ab")])])
def test_any_sequence_of_labels_is_scored(gold):
    assert tag_scores(gold, [["a", "c"]])["accuracy"] == 0.5
