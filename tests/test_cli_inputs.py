"""What the commands make of files that could be misread."""

import io
import json
import re
import sys
from pathlib import Path

import pytest

import l2s
from l2s.cli import main

NAMES = "Ida\tB-PER\nsaw\tO\nNew\tB-LOC\nDelhi\tI-LOC\n\n"
TREE = "1 Dogs dog NOUN NNS Number=Plur 2 nsubj 2:nsubj _\n2 bark bark VERB VBP Tense=Pres 0 root 0:root _\n"
TREE = (TREE + "3 ! ! PUNCT . _ 2 punct 2:punct _\n\n").replace(" ", "\t")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command with this text as the file `in` and as standard input. It returns the output or the refusal."""

    def run(line, text=""):
        Path("in").write_text(text)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        monkeypatch.setattr(sys, "argv", ["l2s", *line.split()])
        try:
            main()
        except SystemExit:
            return capsys.readouterr().err.splitlines()[-1]
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    assert run("train ner in -o names", NAMES * 3) == ""
    return run


def beside(*columns):
    return "".join("\t".join(row) + "\n" for row in zip(*map(str.split, columns), strict=True)) + "\n"


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Ida saw New Delhi\n", NAMES),
        ("Ida saw New Delhi\n\nIda saw\n", NAMES + "Ida\tB-PER\nsaw\tO\n\n"),
        ("Ida\nsaw\nNew\nDelhi\n\n", NAMES),
        ("Ida O\n", "Ida O B-PER\n"),
        ("Ida/NNP saw/VBD\n", "Ida/B-PER saw/O\n"),
        ("word,pos\nIda,NNP\n", "word,pos,prediction\nIda,NNP,B-PER\n"),
        ('[\n {\n  "text": "saw"\n }\n]\n', '[\n{"text": "saw", "spans": []}\n]\n'),
        ("Ida NNP\nsaw VBD\n", "Ida NNP B-PER\nsaw VBD O\n"),
        ("id\ttoken\n1\tIda\n2\tsaw\n", "id\ttoken\tprediction\n1\tIda\tB-PER\n2\tsaw\tO\n"),
    ],
)
def test_a_pipe_may_hold_text_or_columns(run, text, expected):
    assert run("predict names -", text) == expected


@pytest.mark.parametrize("line", ["Yes, Ida saw it", "1,000 saw Ida .", "[ Ida ] saw", "#Ida saw it", "and/or he/she"])
def test_prose_is_no_other_format(run, line):
    assert run("predict names -", line).split()[::2] == re.findall(r"\d,\d+|\w+|\S", line)


@pytest.mark.parametrize(
    "text, message",
    [
        ("Ida saw Delhi\nDelhi saw Ida\n", "give --format prose, text or columns"),
        ("Ida,B-PER\nsaw,O\n", "seems to be CSV"),
        ('text;label\n"Ida saw it; so";1\nNew Delhi;0\n', "the column 'text' holds sentences"),
        ("Ida saw New Delhi\t1\n", "holds sentences"),
        ("5\tIda\n", "numbers the words; name their own column with --word-column 2"),
        ("1\tIDA\n2\tSAW\n", "numbers the words"),
        (beside("0 4 8", "3 7 11", "Ida saw it"), "numbers the words; name their own column with --word-column 3"),
        (beside("1-1 1-2", "0-3 4-7", "Ida saw"), "numbers the words"),
        (beside("s1.t1 s1.t2 s1.t3 s1.t4", "Ida saw New Delhi"), "holds IDs"),
        (beside("doc doc doc doc", "Ida saw New Delhi"), "holds IDs"),
        (beside("B-PER O", "Ida saw"), "holds tags"),
        (beside("_ _", "O O"), "every word in column 1 is _"),
    ],
)
def test_what_is_no_word_is_not_tagged(run, text, message):
    assert message in run("predict names -", text)


@pytest.mark.parametrize(
    "task, text, message",
    [
        ("ner", beside("0 1", "O B-X") * 2, "numbers the words"),
        ("ner", beside("Ida saw", "O O"), "every tag in column 2 is O"),
        ("pos", beside("Ida saw", "X Y", "_ _"), "every tag in column 3 is _"),
        ("pos", beside("DET NOUN DET", "the cat a"), "holds tags"),
        ("pos", beside('"a" "b"', '"X" "Y"'), "quotation marks"),
        ("pos", beside("Wort der Hund", "Wortart ART NN"), "in:1: the row looks like a header"),
        ("pos", "MY\tDATA\n\n" + beside("word a b", "tag X Y"), "in:3: the row looks like a header"),
        ("pos", beside("word a b", "tag X Y", "checker me me"), "--tag-column 2"),
        ("pos", beside("sentence 1 1 2", "word a b c", "tag X Y X"), "put a blank line after each"),
        ("ner", beside("a b c", "B-DRUG O O", "O O B-DOSE"), "columns 2 and 3 hold the same kind of tags"),
    ],
)
def test_columns_that_teach_nothing_or_leave_a_doubt_are_refused(run, task, text, message):
    assert message in run(f"train {task} in --format columns -o m", text)


def test_words_may_be_numbers(run):
    assert run("train pos in --format columns -o m", beside("7 2 9 4", "ODD EVEN ODD EVEN")) == ""
    counting = beside("1 2 3", "ODD EVEN ODD") * 3
    assert run("train pos in --word-column 1 -o m", counting) == ""
    assert json.loads(run("evaluate m in --json", counting))["accuracy"] == 1


@pytest.mark.parametrize(
    "columns, types",
    [
        (["B-ORG I-ORG I-ORG O", "O O B-LOC O"], {"ORG"}),
        (["O O B-LOC O", "B-ORG I-ORG I-ORG O"], {"ORG"}),
        (["B-gene O O O", "O O O O"], {"gene"}),
        (["B-NP I-NP I-NP O", "O O B-LOC O"], {"LOC"}),
        (["B-W I-W B-W B-W", "O O B-LOC O"], {"LOC"}),
    ],
)
def test_the_outer_layer_of_entities_is_learned_and_chunks_are_none(run, columns, types):
    text = beside("Bank of Peru .", *columns) * 3
    run("train ner in -o m", text)
    scores = json.loads(run("evaluate m in --json", text))
    assert (set(scores["labels"]), scores["f1"]) == (types, 1)


@pytest.mark.parametrize("task", ["pos", "ner"])
def test_predictions_are_not_taken_for_gold(run, task):
    run(f"train {task} in --format columns -o m", NAMES * 3)
    gold = NAMES.replace("B-PER", "B-LOC")
    scores, output = run("evaluate m in", gold), run("predict m in", gold)
    assert "--tag-column 2" in run("evaluate m in", output)
    assert run("evaluate m in --tag-column 2", output) == scores
    assert run("evaluate m in", run("predict m in", "word\ttag\n" + gold)) == scores


def test_coarse_tags_may_stand_beside_fine_ones(run):
    text = beside("a b c", "N V N", "N V NP") * 3
    run("train pos in --format columns -o m", text)
    assert set(json.loads(run("evaluate m in --json", text))["labels"]) == {"N", "V", "NP"}


@pytest.mark.parametrize("header", ["\tword\ttag\tlemma\n", "word\ttag\tlemma\n", "ID\tFORM\tPOS\tLEMMA\n"])
def test_a_header_says_where_the_columns_are(run, header):
    assert run("train pos in --format columns -o m", header + beside("0 1", "cats ran", "N V", "cat run")) == ""
    assert l2s.load("m").predict([["cats", "ran"]]) == [["N", "V"]]


@pytest.mark.parametrize(
    "task, name, text, dev",
    [
        ("ner", "a.tsv", NAMES, NAMES.replace("PER", "person").replace("LOC", "place")),
        ("pos", "a.conllu", TREE, TREE.replace("NOUN", "N").replace("VERB", "V")),
        ("parse", "a.conllu", TREE, TREE.replace("nsubj", "SBJ").replace("root", "ROOT")),
        ("sequence", "a.vw", "1 | a\n2 | b\n", "A | a\nB | b\n"),
    ],
)
def test_a_dev_file_has_the_tags_of_training(run, task, name, text, dev):
    Path(name).write_text(text)
    assert "in:1: the model does not know most of the tags" in run(f"train {task} {name} --dev in -o m", dev)


def test_a_treebank_with_no_words_serves_only_a_parser_of_tags(run):
    blank = TREE.replace("Dogs", "_").replace("\tbark", "\t_").replace("!", "_") * 3
    assert all("every FORM is _" in run(f"train {task} in -o m", blank) for task in ("pos", "parse"))
    assert run("train pos in -o m", blank + TREE) == ""
    assert "every FORM is _" in run("predict m in", blank)
    assert run("train parse in --gold-tags -o m", blank) == ""


def test_ids_in_xpos_are_not_learned(run):
    text = "".join(TREE.replace("NNS", f"n{number}").replace("VBP", f"v{number}") for number in range(90))
    assert "XPOS looks like IDs" in run("train pos in --column xpos -o m", text)
    run("train parse in --epochs 1 -o m", text)
    assert [row.split("\t")[3:5] for row in run("predict m in", TREE).splitlines()[:2]] == [
        ["NOUN", "_"],
        ["VERB", "_"],
    ]


def test_some_words_and_sentences_may_lack_xpos(run):
    partly = TREE.replace("\t.\t", "\t_\t")
    run("train pos in --column xpos -o m", partly.replace("NNS", "_").replace("VBP", "_") * 9 + partly * 3)
    assert run("predict m in", TREE) == partly


def test_nothing_that_contradicts_a_tree_stays_beside_it(run):
    run("train parse in -o m", TREE.replace("\t.\t", "\t_\t") * 9)
    stale = TREE.replace("NOUN\tNNS\tNumber=Plur", "VERB\tVBZ\tPerson=3").replace(
        "3\t!", "2.1\tx" + "\t_" * 8 + "\n3\t!"
    )
    assert [row.split("\t")[3:9] for row in run("predict m in", stale).splitlines()[:-1]] == [
        ["NOUN", "NNS", "_", "2", "nsubj", "_"],
        ["VERB", "VBP", "Tense=Pres", "0", "root", "_"],
        ["PUNCT", "_", "_", "2", "punct", "_"],
    ]
    plus = "# global.columns = ID HEAD FORM MY:OWN\n1\t{}\tDogs\t*\n2\t{}\tbark\t*\n3\t{}\t!\t*\n\n"
    assert run("predict m in", plus.format(*"___")) == plus.format(2, 0, 2)


def test_a_tag_cannot_break_conllu(run):
    run("train ner in -o m", beside("Dogs bark", "B-A|B O") * 3)
    assert "where a bar ends it" in run("predict m in --format conllu", TREE)
    assert "allows no space" in run("train parse in -o m", TREE.replace("NNS", "N pl"))
