"""Files of each released format must go on opening, and go on giving the same scores."""

import json
from pathlib import Path

import numpy as np
import pytest
from toys import classify, tag

import l2s
from l2s.features.vectors import Encoded
from l2s.formats import vw

FOLDER = Path(__file__).parent / "models"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
WORDS = ["Maria", "said", "that", "Reuters", "opened", "a", "café", "."]
CASES = {
    "v1-own": (tag, WORDS),
    "v1-dense": (classify, (np.array([900.0, 0, 2.5]), None)),
    "v1-pos": (None, WORDS),
    "v1-ner": (None, WORDS),
    "v1-parse": (None, WORDS),
    "v1-relations": (None, (WORDS, [(0, 1), (3, 4)])),
    "v2-vectors": (None, Encoded(WORDS, np.arange(-16, 16, dtype=np.int8).reshape(8, 4))),
    "v2-sequence": (None, next(vw.read(FOLDER / "lines.vw")).examples()),
    "v2-critic": (tag, WORDS),
}


@pytest.mark.parametrize("name", CASES)
def test_it_opens_and_scores_as_it_did(name):
    task, item = CASES[name]
    [(output, score)] = l2s.load(FOLDER / f"{name}.l2s", task).nbest(item, 1)
    assert [json.loads(json.dumps(output)), score] == [EXPECTED[name][0], pytest.approx(EXPECTED[name][1], rel=1e-4)]
