import gzip
import json
import subprocess
import sys

import conllu
import pytest

import l2s

TRAIN, TEST = l2s.datasets.sample("train"), l2s.datasets.sample("test")


def l2s_command(*arguments, status=0, **options):
    command = [sys.executable, "-m", "l2s", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "xpos model.l2s"
    done = l2s_command("train", "pos", TRAIN, "--dev", TEST, "--column", "xpos", "--epochs", 3, "-o", path)
    assert done.stdout == ""
    assert done.stderr.count("dev loss") == 3
    return path


def test_demo():
    assert "Maria/PROPN said/VERB" in l2s_command("demo").stdout


def test_predict_changes_only_its_column_and_evaluate_agrees(tagger, tmp_path):
    l2s_command("predict", tagger, TEST, "-o", tmp_path / "out.conllu.gz")
    text = gzip.decompress((tmp_path / "out.conllu.gz").read_bytes()).decode()
    assert l2s_command("predict", tagger, "-", input=TEST.read_text()).stdout == text
    gold, found = ([word for each in conllu.parse(side) for word in each] for side in (TEST.read_text(), text))
    assert [{**word, "xpos": 0} for word in found] == [{**word, "xpos": 0} for word in gold]
    accuracy = sum(a["xpos"] == b["xpos"] for a, b in zip(gold, found, strict=True)) / len(gold)
    assert json.loads(l2s_command("evaluate", tagger, TEST, "--json").stdout)["accuracy"] == accuracy > 0.8
    assert f"{accuracy:.4f}" in l2s_command("evaluate", tagger, TEST).stdout


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("train pos missing.conllu -o out", 1, "missing.conllu: No such file"),
        ("train pos empty.conllu -o out", 1, "empty.conllu: there are no sentences"),
        ("train pos cut.conllu -o out", 1, "cut.conllu:5: expected 10"),
        ("train pos {test} -o nowhere/out", 1, "nowhere/out"),
        ("train pos {test} -o out --algorithm best", 1, "'dagger'"),
        ("train pos {test}", 2, "--output"),
        ("predict {test} {test}", 1, "is not an l2s model"),
        ("predict {model} cut.conllu -o out", 1, "cut.conllu:5"),
        ("evaluate {model} untagged.conllu", 1, "untagged.conllu:1: the word 'a' has no XPOS"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(tagger, tmp_path, arguments, status, message):
    (tmp_path / "empty.conllu").write_text("\n")
    (tmp_path / "cut.conllu").write_text("".join(TEST.read_text().splitlines(True)[:4]) + "2\tsaid")
    (tmp_path / "untagged.conllu").write_text("1\ta" + "\t_" * 8)
    (tmp_path / "out").write_text("earlier")
    arguments = [each.format(test=TEST, model=tagger) for each in arguments.split()]
    [line] = l2s_command(*arguments, status=status, cwd=tmp_path).stderr.splitlines()
    assert message in line
    assert (tmp_path / "out").read_text() == "earlier"


def test_a_closed_pipe_is_silent(tagger, tmp_path):
    (tmp_path / "long.conllu").write_text(TRAIN.read_text() * 20)
    command = [sys.executable, "-m", "l2s", "predict", tagger, tmp_path / "long.conllu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_import_leaves_the_heavy_libraries_alone():
    script = "import sys, l2s; print(*{'scipy', 'tqdm', 'click', 'pooch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []


def test_the_tagger_on_a_real_treebank(data, tmp_path):
    l2s_command("train", "pos", data / "ud-ewt/train.conllu.gz", "-o", tmp_path / "model")
    scores = l2s_command("evaluate", tmp_path / "model", data / "ud-ewt/dev.conllu.gz", "--json").stdout
    assert json.loads(scores)["accuracy"] > 0.951
