import gzip
import json
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import l2s
from l2s.cli import main
from l2s.errors import FormatError
from l2s.formats import vw, vw_lines
from l2s.formats.vw import Label
from l2s.tasks import classify, sequence

# The last line of each sequence can be told apart only by the label before it.
STORIES = "1 |w the\n2 0.5 'id|w run\n\n3 |w they\n4 |w run\n \t\n" * 20
FEATURES = [
    "| a b a |n a |m a:2 |n a:-1.5e-1",
    "|n:2 a b:3 c:text | c:text c:other c",
    "|n :0.5 x :2 |m :3 |n :4",
    "|n\ta\tb:.5\t|m c:0 d:+2.|k e:1E2",
    "| é 猫:2 😀:x w:a:b || z |",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, **options):
    Path("a.vw").write_text(text, encoding="utf-8")
    return list(vw.read("a.vw", **options))


def items(text, **options):
    return [each.examples() for each in read(text, **options)]


@pytest.fixture
def run(monkeypatch, capsys):
    def command(line):
        monkeypatch.setattr(sys, "argv", ["l2s", *line.split()])
        try:
            main()
        except SystemExit:
            return capsys.readouterr().err
        return capsys.readouterr().out

    return command


@pytest.mark.parametrize("line", FEATURES)
def test_features_are_those_of_vowpal_wabbit(line):
    judge = pytest.importorskip("vowpalwabbit").Workspace("--oaa 3 --noconstant --quiet")
    theirs, [[ours]] = list(judge.parse(line).iter_features()), items(line)

    def grouped(features):
        return sorted([round(value, 5) for other, value in features if other == key] for key in dict(features))

    assert grouped(ours.hashed()) == grouped(theirs) != []


@pytest.mark.parametrize("head", ["1 ", "02 ", "1 2.5 ", "1 2 't ", "3 t", "1 2", "1", "", "'t ", " 2  3 ", "id\t2 "])
def test_multiclass_labels_are_those_of_vowpal_wabbit(head):
    judge = pytest.importorskip("vowpalwabbit").Workspace("--oaa 3 --quiet")
    theirs, [[ours]] = judge.parse(head + "| a"), items(head + "| a")
    assert int(ours.label.best or 2**32 - 1) == theirs.get_multiclass_label()
    assert ours.label.weight == theirs.get_multiclass_weight()


@pytest.mark.parametrize("head", ["1:0.5 2:1 ", "3:-1 1:2e1 t", "2:0 't ", "1 2 ", "3 1 2 't", ""])
def test_costs_are_those_of_vowpal_wabbit(head):
    judge = pytest.importorskip("vowpalwabbit").Workspace("--csoaa 3 --quiet")
    theirs, [[ours]] = judge.parse(head + "| a").get_label().costs, items(head + "| a", costs=True)
    assert list(ours.label.allowed or ()) == [str(each.label) for each in theirs]
    assert (ours.label.costs or {}) == {str(each.label): each.cost for each in theirs if each.cost < 1e38}


def test_features_hash_as_their_names_do():
    [[example]] = items("|n:2 a b:1.5 :4 c:x t:12:30 u:nancy v: | é😀\n")
    named = {"n|a": 2, "n|b": 3, "n|0": 8, "n|c": "x", "n|t": "12:30", "n|u": "nancy", "n|v": "", "é😀": 1}
    assert example.hashed() == l2s.Example(named).hashed()


@given(st.floats(1e-20, 1e20), st.sampled_from(["{!r}", "-{:e}", "{:.400f}", "+{:E}"]))
def test_numbers_are_read_as_python_reads_them(number, form):
    [example] = vw_lines.examples([f"| x:{form.format(number)}"], [None], False, "", 1)
    assert example.hashed()[0][1] == pytest.approx(float(form.format(number)), rel=1e-6, abs=0)


def test_named_labels_tabs_and_test_lines():
    [sentence] = read("NOUN 2 | a\nNOUN VERB | a\n-1\t3.0\t|\ta\n2:1 1:0 | a\n1 2 | a\n")
    assert sentence.labels() == [
        Label("NOUN", 2),
        Label(allowed=("NOUN", "VERB")),
        Label("-1", 3),
        Label("1", 1, {"2": 1, "1": 0}, ("2", "1")),
        Label(allowed=("1", "2")),
    ]


@pytest.mark.parametrize(
    "line, message",
    [
        ("shared | a", "LDF"),
        ("1:0.5:0.2 | a", "contextual-bandit"),
        ("0.75 | a", "regression"),
        ("nan | a", "regression"),
        ("1,2 | a", "multilabel"),
        ("1 nan | a", "the weight is 'nan'"),
        ("1 -2 | a", "negative"),
        ("1 id | a", "if it is a tag"),
        ("1:0 2:nan | a", "the cost is 'nan'"),
        ("1:0 2 | a", "every label"),
        ("1:0 1:1 | a", "twice"),
        ("1 | a:NaN", "must be finite"),
        ("1 |n:1e20 a:1e20", "must be finite"),
        ("1 |w:cat", "put a space"),
        ("cat NOUN", "has no |"),
    ],
)
def test_what_is_refused_has_a_place_and_a_cure(line, message):
    with pytest.raises(FormatError, match=r"^a\.vw:4: .*; ") as caught:
        items(f"1 | a\n\n1 | a\n{line}\n")
    assert message in str(caught.value)


def test_a_guessed_weight_is_not_left_standing_among_costs():
    with pytest.raises(FormatError, match=r"a\.vw:2: .*`1 2`"):
        read("1 2 | a\n1:0 2:1 | a\n")


@pytest.mark.parametrize("size", [None, 1, 2])
def test_filling_changes_only_the_labels(size):
    text = "\n \n1 0.5 't| a\n| b\n\t\n\n\nt|n c\n 1:0 2:1  'u |d\nid\t1 | e"
    sentences = read(text, size=size)
    assert "".join(map(str, sentences)) == text
    for each in sentences:
        each.fill(["X"] * len(each.words))
    vw.write("b.vw", pickle.loads(pickle.dumps(sentences)))
    assert Path("b.vw").read_text() == "\n \nX 0.5 't| a\nX | b\n\t\n\n\nX t|n c\n X  'u |d\nid\tX | e"
    with pytest.raises(FormatError, match="cannot write 'a b'"):
        sentences[-1].fill(["a b"] * len(sentences[-1].words))


def test_a_file_with_no_empty_line_streams(monkeypatch):
    Path("a.vw").write_text("".join(f"1 {i}.5 | {'a' * 200}\n" for i in range(30_000)))
    tracemalloc.start()
    count = sum(len(each.examples()) for each in vw.read("a.vw", size=32))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_000 and peak < 3e6
    monkeypatch.setattr(vw, "LONGEST", 100)
    with pytest.raises(FormatError, match=r"a\.vw:1: .*no empty line.*classify"):
        next(vw.read("a.vw"))


def test_only_sequence_sees_the_history():
    X = pickle.loads(pickle.dumps(items(STORIES)))
    assert l2s.Model(sequence).fit(X).evaluate(X)["accuracy"] == 1
    scores = l2s.Model(classify).fit(X).evaluate(X)
    assert (scores["accuracy"], scores["cost"]) == (0.75, pytest.approx(0.5 / 3.5))


@pytest.mark.parametrize("task", [sequence, classify])
def test_weights_costs_and_allowed_labels_are_obeyed(task):
    weighted = "1 | a\n\n1 | a\n\n2 10 | a\n\n" * 50
    assert l2s.Model(task).fit(items(weighted)).predict(items("| a")) == [["2"]]
    # Label 2 is never the cheapest, but it is the cheapest on average.
    model = l2s.Model(task).fit(items("1:0 2:2 3:10 | a\n\n1:10 2:2 3:0 | a\n\n" * 100))
    assert model.predict(items("| a\n\n1 3 4 | a\n\n3:9 | a"))[::2] == [["2"], ["3"]]
    assert model.predict(items("1 3 | a", costs=True)) in ([["1"]], [["3"]])
    scores = model.evaluate(items("1:0 2:3 | a\n1:1 2:1 | a\n| a"))
    assert (scores["accuracy"], scores["cost"]) == (0.5, 2)


def test_the_tasks_take_any_features_and_labels():
    model = l2s.Model(sequence).fit([[["a"], {"b": 2.0}]] * 5, [[0, 1]] * 5)
    assert model.predict([[["a"], {"b": 2.0}]]) == [[0, 1]]
    with pytest.raises(l2s.L2SError, match="a label for each"):
        model.fit([[["a"], ["b"]]], [[0]])


@pytest.mark.parametrize("task", ["sequence", "pos", "ner", "own.py:tag"])
def test_the_command_line(task, run):
    Path("own.py").write_text(
        "import l2s\n"
        "@l2s.task(defaults={'algorithm': 'dagger'})\n"
        "def tag(search, examples):\n"
        "    return [search.predict(each, each.label) for each in examples]\n"
    )
    Path("a.vw.gz").write_bytes(gzip.compress(("\ufeff" + STORIES.replace("\n", "\r\n")).encode()))
    Path("new.txt").write_text("|w the\n9 0.5 'id|w run\n\n")
    own = f" --task {task}" * (":" in task)
    assert run(f"train {task} a.vw.gz --dev a.vw.gz -o m") == ""
    assert run("predict m new.txt" + own) == "1 |w the\n2 0.5 'id|w run\n\n"
    assert json.loads(run("evaluate m a.vw.gz --json" + own))["accuracy"] == 1
    assert "w|the" in run("explain m a.vw.gz --limit 1" + own)


def test_a_model_remembers_that_its_lines_had_costs(run):
    Path("a").write_text("1:0 2:2 3:10 | a\n1:10 2:2 3:0 | a\n" * 100)
    Path("b").write_text("1 2 'x | a\n| a\n")
    assert run("train classify a --format vw -o m") == ""
    assert run("predict m b") == "2 'x | a\n2 | a\n"


@pytest.mark.parametrize(
    "task, text, message",
    [
        ("sequence", "1 | a\n2 | b\n" * 501, "`classify`"),
        ("classify", "1| a\n2| b\n", "a space before the bar"),
        ("sequence", "1:0 | a\n2:1 | b\n\n", "LDF"),
        (f"{Path(__file__).parent.parent}/examples/tagger.py:tag", "1 | a\n", "leave out `prepare`"),
    ],
    ids=["unbroken", "unlabelled", "ldf", "templates"],
)
def test_a_mistake_about_the_whole_file_is_one_line(task, text, message, run):
    Path("a.vw").write_text(text)
    [line] = run(f"train {task} a.vw -o m").splitlines()
    assert line.startswith("l2s: a.vw") and message in line


def test_a_long_file_that_is_sorted_by_label(tmp_path):
    (tmp_path / "train.vw").write_text("".join(f"{i // 4000 + 1} | is{i // 4000} n{i % 7}\n" for i in range(12_000)))
    command = [sys.executable, "-m", "l2s"]
    subprocess.run([*command, "train", "classify", "train.vw", "-o", "model"], cwd=tmp_path, check=True)
    found = subprocess.check_output([*command, "predict", "model", "train.vw"], cwd=tmp_path, text=True)
    assert found == (tmp_path / "train.vw").read_text()


def answers(*heads, **options):
    return [
        label.best for each in read("".join(f"{head} | a\n" for head in heads), **options) for label in each.labels()
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["FIN", "INF", "NaN"],
        ["obl", "obl:tmod", ":", "a:b:c", "$:"],
        ["shared", "private"],
        ["2.1", "2.10", "3"],
        ["none", "7", "007", "-1", "0.5"],
        ["-1", "1"],
        ["-1", "0", "1"],
        ["-2", "-1", "2"],
    ],
)
def test_any_word_may_name_a_class(names, run):
    text = "".join(f"{name} | is{number}\n" for number, name in enumerate(names))
    Path("a.vw").write_text(text * 5)
    Path("b.vw").write_text(text)
    run("train classify a.vw --dev b.vw -o m")
    assert sorted(l2s.load("m").actions()) == sorted(names)
    assert run("predict m b.vw") == text


def test_names_with_colons_have_costs_too():
    [sentence] = read("obl:tmod:0 ::2 | a\nobl:tmod: obl: | a\n")
    assert sentence.labels() == [
        Label("obl:tmod", 1, {"obl:tmod": 0, ":": 2}, ("obl:tmod", ":")),
        Label(allowed=("obl:tmod", "obl")),
    ]


def test_minus_one_is_no_answer_among_numbered_classes(run):
    assert answers("-1", "1", "3", "-1 2") == [None, "1", "3", None]
    Path("train.vw").write_text("1 | a\n2 | b\n-1 | a\n-1 | a\n" * 5)
    Path("gold.vw").write_text("1 | a\n-1 | b\n")
    run("train classify train.vw -o m")
    assert sorted(l2s.load("m").actions()) == ["1", "2"]
    assert json.loads(run("evaluate m gold.vw --json"))["accuracy"] == 1
    assert answers("-1", "2", classes=["-1", "1"]) == ["-1", "2"]


@pytest.mark.parametrize(
    "heads, message",
    [
        (["-1", "1"] * 600 + ["2"], r"a\.vw:1201: .*may be a class or stand for none"),
        (["1", "01"], "one class or two"),
        ([f"{number / 7:.3f}" for number in range(1, 300)], "regression"),
        (["shared", "", ""], "LDF"),
        (["shared", "cat:0", "dog:1"], "LDF"),
        (["cat:0 dog:1", "cat:l"], "the cost is 'l'"),
        (["2 1 0", "1:0 2:1"], "was read as a label and its weight"),
    ],
)
def test_labels_that_stay_in_doubt_are_refused(heads, message):
    with pytest.raises(FormatError, match=message):
        answers(*heads)


def test_a_base_may_follow_the_weight():
    [sentence] = read("1 3 0 | a\n-1 1 1 | a\n1 0.5 -0.2 't| a\n1 2 3 | a\n")
    assert sentence.labels() == [Label("1", 3), Label("-1", 1), Label("1", 0.5), Label("1", 2)]
    assert read("1 3 0 | a\n", costs=True)[0].labels() == [Label(allowed=("1", "3", "0"))]
