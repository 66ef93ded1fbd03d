from html.parser import HTMLParser

import numpy as np
import pytest
from toys import classify, sentences, tag

import l2s
from l2s.features import Templates, names

NASTY = "<script>alert(1)</script>\"'&\x1b[31m"


@pytest.mark.parametrize(
    "make, name",
    [
        (lambda word: [f"w={word}", "same"], "w=b"),
        (lambda word: l2s.Example([f"w={word}", "same"]), "w=b"),
        (lambda word: l2s.Example({"in": {"w": word}, "size": np.float32(1)}), "in:w:b"),
        (lambda word: {"w": word, "same": True}, "w:b"),
        (lambda word: lambda: [Templates("suffix1[-1]+case")([word, "X"])[1], "same"], "suffix1[-1]+case=b+title"),
        (lambda word: np.array([0, 0, word == "b"]), "column 2"),
    ],
)
def test_features_have_their_readable_names(make, name):
    items = [(make(word), word) for word in "ab"]
    [step] = l2s.Model(classify).fit(items * 5).trace(items[1])
    assert step.features[0][0] == name
    assert not [name for name, _ in step.features if name.startswith("#")]
    assert sum(weight for _, weight in step.features) == pytest.approx(step.scores["b"] - step.scores["a"], abs=1e-5)


def test_every_template_feature_is_named():
    words = ["The", "cat", "sat", "on", "a", "mat", "."]
    pair = Templates("word[a-1]+column1[b]+gap", "shape[b]", places="ab", values=["gap"]).read(
        [("Ab", "X"), ("c", "Y")]
    )
    for example in [*l2s.features.words(words), pair.at(0, 1, 7), pair.at(2, -1, "far")]:
        assert names.names(example).keys() == {key for key, _ in example.hashed()}
    assert set(names.names(pair.at(1, 0, 7)).values()) == {"word[a-1]+column1[b]+gap=Ab+X+7", "shape[b]=Xx"}


def test_history_and_candidates_are_named():
    @l2s.task
    def run(search, labels):
        for label in labels:
            search.predict([], label)
        search.choose([["this"], ["that"]], 1)

    steps = l2s.Model(run, "dagger").fit(["abab"] * 5).trace("abab")
    assert [step.features[0][0] for step in steps[:3]] == ["history=<s>", "history=a", "history=b"]
    assert {name for name, _ in steps[4].features} == {"this", "that"}


def test_the_table():
    model = l2s.Model(tag).fit(*sentences(40))
    rows = [line.split()[:5] for line in str(model.trace(["the", "cat"], ["DET", "VERB"])).splitlines()]
    assert rows[1:] == [["0", "the", "DET", "DET", "0"], ["1", "cat", "NOUN", "VERB", "1"]]
    assert [(step.action, step.costs, step.oracle) for step in model.trace(["the"])] == [("DET", {}, [])]


def test_the_users_text_stays_text():
    class Page(HTMLParser):
        tags, text = frozenset(), ""

        def handle_starttag(self, tag, attributes):
            self.tags |= {tag, *(name for name, _ in attributes)}

        def handle_data(self, data):
            self.text += data

    trace = l2s.Model(tag).fit([[NASTY, "a"]], [[NASTY, "A"]]).trace([NASTY, "a"], ["A", NASTY])
    for markup in (trace.html(NASTY), trace._repr_html_()):
        (page := Page()).feed(markup)
        assert not page.tags & {"script", "src", "href"}
        assert page.text.count("<script>alert(1)</script>\"'&") >= 3
    assert "\x1b" not in str(trace) + trace.html(NASTY)
