"""Files of each released format must go on opening, and go on giving the same scores."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest
from toys import classify, sentences, tag

import l2s
from l2s.features.vectors import Encoded
from l2s.formats import vw
from l2s.structures.chains import Discourse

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
    "v2-resumable": (tag, WORDS),
    "v3-ner": (None, [(word, "-") for word in WORDS]),
    "v3-extra": (None, WORDS),
    "v3-own": (tag, WORDS),
    "v3-hcsearch": (tag, WORDS),
    "v3-cascade": (tag, WORDS),
    "v3-coref": (
        None,
        Discourse.of([["Barfenak", "sings", "."], ["ta", "Korlutia", "floods", "."], ["vo", "sings", "."]]),
    ),
    "v3-multilabel": (None, ["word=a", "word=c"]),
}


@pytest.mark.parametrize("name", CASES)
def test_it_opens_and_scores_as_it_did(name):
    task, item = CASES[name]
    [(output, score)] = l2s.load(FOLDER / f"{name}.l2s", task).nbest(item, 1)
    assert [json.loads(json.dumps(output)), score] == [EXPECTED[name][0], pytest.approx(EXPECTED[name][1], rel=1e-4)]


X, Y = sentences(6)
DICTS = [[{"w": word} for word in words] for words in X]


@pytest.mark.parametrize("name", ["v1-own", "v2-resumable", "v3-own"])
def test_it_goes_on_learning(name):
    model = l2s.load(FOLDER / f"{name}.l2s", tag).partial_fit([["zip", "it"]] * 10, [["VERB", "PRON"]] * 10)
    assert model.predict([["zip", "it"], X[0]]) == [["VERB", "PRON"], Y[0]]


@pytest.mark.parametrize(
    "name, x, y",
    [
        ("v1-ner", ["play", "Tetris"], ["O", "B-GAME"]),
        ("v1-parse", ["oh", "go"], [(2, "new", "INTJ"), (0, "root", "VERB")]),
        ("v1-relations", (["Bo", "plays", "Go"], [(0, 1), (2, 3)]), (["Peop", "Game"], [(0, 1, "Plays")])),
    ],
)
def test_it_learns_new_labels(name, x, y):
    assert l2s.load(FOLDER / f"{name}.l2s").partial_fit([x] * 10, [y] * 10).predict([x]) == [y]


def test_a_pickle():
    assert pickle.loads((FOLDER / "v2-model.pickle").read_bytes()).predict(X[:1]) == Y[:1]


def test_pickles_that_name_modules_which_have_moved():
    found = {
        name: pickle.loads(each) for name, each in pickle.loads((FOLDER / "v2-objects.pickle").read_bytes()).items()
    }
    assert found["ner model"].predict([["we", "run"]]) == [["B-A", "O"]]
    assert found["encoder"] == l2s.Encoder("roberta-base")
    for name in ("pos", "ner", "parse", "relations", "sequence", "classify"):
        assert found[name].function is l2s.tasks.BUNDLED[name].function
    found["bandit"].feedback(found["decision"], 1)
    assert [step.action for step in found["trace"]] == ["B-A", "O"]


def test_checkpoints(tmp_path):
    checkpoint = shutil.copy(FOLDER / "v2-pos.checkpoint", tmp_path)
    resumed, whole = (
        l2s.Model(l2s.tasks.pos, epochs=2).fit(X, Y, (X[:2], Y[:2]), checkpoint=each) for each in (checkpoint, None)
    )
    assert resumed.nbest(WORDS, 1) == whole.nbest(WORDS, 1)
    entities = [["B-X" if each == "NOUN" else "O" for each in tags] for tags in Y]
    model = l2s.Model(l2s.tasks.ner).fit(X, entities, checkpoint=shutil.copy(FOLDER / "v2-ner.checkpoint", tmp_path))
    assert model.predict(X) == entities


def test_a_checkpoint_of_another_default_goes_on_under_the_new_one(tmp_path):
    path, task = shutil.copy(FOLDER / "v2-pos.checkpoint", tmp_path), replace(l2s.tasks.pos, defaults={})
    with pytest.raises(l2s.ModelFileError, match="algorithm"):
        l2s.Model(task, "lols", 2).fit(X, Y, (X[:2], Y[:2]), checkpoint=path)
    model = l2s.Model(task, epochs=2).fit(X, Y, (X[:2], Y[:2]), checkpoint=path)
    assert ["rollouts" in record for record in model.history] == [False, True] and model.predict(X) == Y


def test_a_bandits_decision():
    model, decision = l2s.load(FOLDER / "v2-bandit.l2s", tag), (FOLDER / "v2-decision.json").read_text()
    model.feedback(decision, 1)
    with pytest.raises(l2s.L2SError, match="feedback already"):
        model.feedback(decision, 1)


def test_estimators():
    pytest.importorskip("sklearn")
    assert joblib.load(FOLDER / "v2-tagger.joblib").predict(DICTS) == l2s.load(FOLDER / "v2-tagger.l2s").predict(DICTS)
    assert joblib.load(FOLDER / "v2-tagger.joblib").score(DICTS, Y) == 1
    assert joblib.load(FOLDER / "v2-estimator.joblib").partial_fit(X, Y).predict(X) == Y
    classifier = joblib.load(FOLDER / "v2-classifier.joblib").partial_fit([[1990, 0]], ["old"])
    assert classifier.predict([[1992, 0], [2018, 1]]).tolist() == ["old", "new"]


def test_a_spacy_pipeline():
    nlp = pytest.importorskip("spacy").load(FOLDER / "v2-pipeline", exclude=["vocab", "tokenizer"])
    assert [token.pos_ for token in nlp(" ".join(X[0]))] == Y[0]


def test_its_segmenter_opens():
    [document] = l2s.load(FOLDER / "v3-segmenter.l2s").annotate(["Gus went del town. Bo's cat left!"])
    assert [each.words for each in document.sentences] == [
        ["Gus", "went", "de", "el", "town", "."],
        ["Bo", "'s", "cat", "left", "!"],
    ]
    assert document.entities == [("Gus", 0, 3, "PER"), ("Bo", 19, 21, "PER")]
