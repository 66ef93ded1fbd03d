"""The files that annotation tools, spreadsheets and other libraries write."""

import csv
import io
import json
import sys
from contextlib import redirect_stdout
from unittest import mock

import pytest

import l2s
from l2s.cli import main

SENTENCES = [
    ("😀 Ann Lee left Rome, sadly.", [(2, 9, "PER"), (15, 19, "LOC")]),
    ("We saw Rome.", [(7, 11, "LOC")]),
    ("Nobody left.", []),
] * 6
WORDS = [["Ann", "Lee", "left", '"', "Rome", ","], ["NA", "saw", "Rome"]] * 6
TAGS = [["B-PER", "I-PER", "O", "O", "B-LOC", "O"], ["O", "O", "B-LOC"]] * 6
POS = [["NNP", "NNP", "VBD", "``", "NNP", ","], ["PRP", "VBD", "NNP"]] * 6


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    with mock.patch.object(sys, "argv", ["l2s", *command.split()]):
        if not command.startswith("evaluate"):
            return main()
        with redirect_stdout(io.TextIOWrapper(shown := io.BytesIO())) as stream:
            main()
            stream.flush()
            return json.loads(shown.getvalue())


def refusal(command, capsys):
    capsys.readouterr()
    with pytest.raises(SystemExit):
        run(command)
    return capsys.readouterr().err.splitlines()[-1]


def write(name, records):
    with open(name, "w") as file:
        file.write(json.dumps(records, indent=1) if name.endswith(".json") else "\n".join(map(json.dumps, records)))


def studio(text, entities, units=lambda text: len(text.encode("utf-16-le")) // 2):
    values = [
        {"start": units(text[:start]), "end": units(text[:end]), "text": text[start:end], "labels": [label]}
        for start, end, label in entities
    ]
    result = [{"value": value, "type": "labels"} for value in values] + [{"type": "relation"}]
    return {"data": {"body": text}, "annotations": [{"result": result}, {"result": [], "was_cancelled": True}]}


def objects(entities, start="start", end="end"):
    return [dict(zip((start, end, "label"), each, strict=True)) for each in entities]


EXPORTS = {
    "doccano": lambda text, entities: {"id": 1, "text": text, "label": entities},
    "doccano with relations": lambda text, e: {"text": text, "entities": objects(e, "start_offset", "end_offset")},
    "prodigy": lambda text, e: {"text": text, "tokens": [{"text": "x"}], "spans": objects(e), "answer": "accept"},
    "spacy's examples": lambda text, entities: [text, {"entities": entities}],
    "spacy's to_json": lambda text, entities: {"text": text, "ents": objects(entities)},
    "label studio": studio,
    "label studio, in characters": lambda text, entities: studio(text, entities, len),
    "with classes and white space": lambda text, e: {
        "text": text,
        "label": ["news"],
        "spans": [[start - 1, end, label] for start, end, label in e] * 2,
    },
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt"])
@pytest.mark.parametrize("export", EXPORTS)
def test_offsets_train_score_and_predict(export, name):
    write(name, records := [EXPORTS[export](*each) for each in SENTENCES])
    run(f"train ner {name} --dev {name} -o m")
    scores = run(f"evaluate m {name} --json")
    assert (scores["f1"], scores["labels"]["LOC"]["count"]) == (1, 12)
    run(f"predict m {name} -o out")
    with open("out") as file:
        written = json.load(file) if name == "a.json" else list(map(json.loads, file))
    for found, record, (_, entities) in zip(written, json.loads(json.dumps(records)), SENTENCES, strict=True):
        fields, given = (each[1] if isinstance(each, list) else each for each in (found, record))
        assert [(span["start"], span["end"], span["label"]) for span in fields.pop("spans")] == entities
        assert fields == {key: value for key, value in given.items() if key != "spans"}


def test_a_span_cuts_a_token_in_training_and_does_not_help_in_scoring():
    write("a.jsonl", [{"text": "We saw Rome's walls", "label": [[7, 11, "LOC"]]}] * 9)
    run("train ner a.jsonl -o m")
    assert l2s.load("m").predict([["We", "saw", "Rome", "'s", "walls"]]) == [["O", "O", "B-LOC", "O", "O"]]
    assert run("evaluate m a.jsonl --json")["recall"] == 0


def test_an_entity_may_cross_what_unicode_takes_for_a_sentences_end():
    text = "We met J. Smith there. He left. We met A. Jones too."
    write("a.jsonl", [{"text": text, "label": [[7, 15, "PER"], [39, 47, "PER"]]}] * 9)
    run("train ner a.jsonl -o m")
    [document] = l2s.load("m").annotate([text])
    assert [each.text for each in document.entities] == ["J. Smith", "A. Jones"]
    assert len(document.sentences) == 3


def test_records_that_were_rejected_or_await_annotation_are_passed_over():
    others = [{"text": "We saw Rome.", "answer": "reject"}, {"data": {"text": "We saw Rome."}, "annotations": []}] * 30
    write("a.jsonl", [EXPORTS["doccano"](*each) for each in SENTENCES] + others)
    run("train ner a.jsonl -o m")
    assert run("evaluate m a.jsonl --json")["f1"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            '{"text": "New York", "label": [[0, 8, "A"], [4, 8, "B"]]}',
            "'New York' (A, 0 to 8) and 'York' (B, 4 to 8) overlap",
        ),
        ('{"text": "York", "label": [[0, 5, "A"]]}', "0 to 5 is no part of a text of 4 characters"),
        ('{"text": "a York", "spans": [{"start": 1, "end": 5, "label": "A", "text": "York"}]}', "and not 'York'"),
        ('{"text": "York", "label": [[0, 4]]}', "is not an entity"),
        ('{"body": "York"}', 'has no "text" that is a string'),
        ('{"text": "York",}', "not valid JSON"),
        ("3", "is not a record"),
        ("[" * 100_000, "nested too deeply"),
    ],
)
def test_a_bad_record_is_refused_with_its_place(line, message, capsys):
    with open("a.jsonl", "w") as file:
        file.write(f'{{"text": "York", "label": [[0, 4, "A"]]}}\n\n{line}\n')
    found = refusal("train ner a.jsonl -o m", capsys)
    assert found.startswith("l2s: a.jsonl:3: ")
    assert message in found


def test_token_lists(capsys):
    names = ["O", "B-PER", "I-PER", "B-LOC"]
    rows = zip(WORDS, TAGS, POS, strict=True)
    write("a.jsonl", [{"tokens": x, "ner_tags": [*map(names.index, y)], "pos_tags": pos} for x, y, pos in rows])
    assert "--labels O,B-PER" in refusal("train ner a.jsonl -o m", capsys)
    for task, options, expected in ("ner", "--labels " + ",".join(names), TAGS), ("pos", "", POS):
        run(f"train {task} a.jsonl {options} -o {task}")
        assert run(f"evaluate {task} a.jsonl --json")["loss"] == 0
        run(f"predict {task} a.jsonl -o {task}.jsonl")
        with open(f"{task}.jsonl") as file:
            assert [each["prediction"] for each in map(json.loads, file)] == expected
    assert run("evaluate ner ner.jsonl --json")["f1"] == 1


def sheet(layout):
    rows = [["Sentence #", "Word", "POS", "Tag"]]
    for number, columns in enumerate(zip(WORDS, POS, TAGS, strict=True)):
        for i, row in enumerate(zip(*columns, strict=True)):
            rows.append(["" if layout == "kaggle" and i else f"Sentence: {number}", *row])
        rows += [[]] * (layout == "empty rows")
    return [row[1:] for row in rows] if layout == "empty rows" else rows


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.txt", ","), ("a.tsv", "\t")])
@pytest.mark.parametrize("layout", ["kaggle", "numbered", "empty rows"])
def test_spreadsheets(layout, name, delimiter):
    if (layout, delimiter) == ("empty rows", "\t"):
        name = "a.csv"  # or it is a column file
    with open(name, "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows := sheet(layout))
    for task, expected, column in ("ner", TAGS, -1), ("pos", POS, -2):
        run(f"train {task} {name} -o m")
        assert l2s.load("m").predict(WORDS) == expected
        assert run(f"evaluate m {name} --json")["loss"] == 0
        run(f"predict m {name} -o out")
        with open("out", newline="") as file:
            header, *found = csv.reader(file, delimiter=delimiter)
        assert (header, found) == ([*rows[0], "prediction"], [row and [*row, row[column]] for row in rows[1:]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nx,O\n", "a.csv:1: it seems to be CSV, but no header names the words' column"),
        ('word,tag\nx,O\n",O\ny,O\n', "a.csv:3: not valid CSV"),
        ("word,tag\nx,O\n,,O\n", "a.csv:3: expected the header's 2 columns, found 3"),
        ("word,tag\nx,O\ny,\n", "a.csv:3: the tag is empty"),
        ("word,ner,label\nx,O,O\n", "name the tags' column with --column"),
        ("word,tag\n" + "x,O\n" * 10_001, "no sentence has ended for 10,000 rows"),
    ],
)
def test_a_bad_spreadsheet_is_refused(text, message, capsys):
    with open("a.csv", "w") as file:
        file.write(text)
    assert message in refusal("train ner a.csv -o m", capsys)


@pytest.mark.parametrize(("task", "y"), [("pos", POS), ("ner", TAGS)])
def test_word_slash_tag_lines(task, y):
    X = [[word.replace("saw", "and/or") for word in words] for words in WORDS]
    text = "".join(" ".join(map("/".join, zip(*each, strict=True))) + "\n" for each in zip(X, y, strict=True))
    with open("a.txt", "w") as file:
        file.write(text)
    run(f"train {task} a.txt -o m")
    assert l2s.load("m").predict(X) == y
    run("predict m a.txt -o out")
    with open("out") as file:
        assert file.read() == text


def test_conll_x_is_found_under_any_name():
    with open("a.conll", "w") as file:
        file.write("1\tCats\tcat\tN\tNNS\t_\t2\tSBJ\t2\tSBJ\n2\tnap\tnap\tV\tVBP\t_\t0\tROOT\t0\tROOT\n\n" * 9)
    for task, expected in ("pos", ["N", "V"]), ("parse", [(2, "SBJ", "N", "NNS"), (0, "ROOT", "V", "VBP")]):
        run(f"train {task} a.conll -o m")
        assert l2s.load("m").predict([["Cats", "nap"]]) == [expected]


def test_spacys_files():
    tokens = pytest.importorskip("spacy.tokens")
    words, spaces = ["Ann", "left", "\n", "Rome", ".", "Bo", "ran"], [True, False, False, False, True, True, False]
    fields = {
        "pos": ["PROPN", "VERB", "SPACE", "PROPN", "PUNCT", "PROPN", "VERB"],
        "heads": [1, 1, 1, 1, 1, 6, 6],
        "deps": ["nsubj", "ROOT", "dep", "obj", "punct", "nsubj", "ROOT"],
        "ents": ["B-PER", "O", "O", "B-LOC", "O", None, "O"],
    }
    doc = tokens.Doc(pytest.importorskip("spacy.vocab").Vocab(), words, spaces, **fields)
    tokens.DocBin(docs=[doc] * 12).to_disk("a.spacy")
    for task in ("pos", "ner", "parse"):
        run(f"train {task} a.spacy -o {task}")
        assert run(f"evaluate {task} a.spacy --json")["loss"] == 0
    assert run("evaluate ner a.spacy --json")["labels"]["PER"]["count"] == 12
    [document] = l2s.load("parse").annotate([doc.text])
    expected = [(each.idx, each.pos_, each.dep_.lower()) for each in doc if not each.is_space and each.text != "\n"]
    assert [(each.start, each.tag, each.relation) for each in document.tokens] == expected
    run("predict ner a.spacy -o out.conllu")
    with open("out.conllu") as file:
        assert file.read().count("NER=B-LOC") == 12


def test_several_files_are_joined_only_if_that_is_sound(capsys):
    for name in ("a.conll", "b.conll"):
        with open(name, "w") as file:
            file.write("Ann B-PER\nleft O")
    write("c.json", [{"text": "Ann left"}])
    run("train ner a.conll -o m")
    run("predict m a.conll b.conll -o out")
    with open("out") as file:
        assert file.read() == "Ann B-PER B-PER\nleft O O\n\n" * 2
    assert "cannot be joined" in refusal("predict m a.conll c.json -o out", capsys)
    run("predict m a.conll c.json --to columns -o out")
    with open("out") as file:
        assert file.read() == "Ann\tB-PER\nleft\tO\n\n" * 2


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("train pos a.dat", "1 | a b c d e f g h i j\n", "give --format vw"),
        ("train parse a.tsv", "1\tCats\ta b c d e\tN\t2\tSBJ\n", "expected 10 tab-separated columns, found 6"),
        ("train ner a.bio", "B-PER\tMira\nO\tleft\n", "--word-column 2 --tag-column 1"),
        ("train ner a.xml", "<?xml version='1.0'?>\n<a>\n<b>Ann left</b>\n</a>\n", "seems to be XML"),
        ("train parse a.csv", "word,tag\nCats,N\n", "parse cannot read csv"),
    ],
)
def test_a_message_names_the_real_cause(command, text, message, capsys):
    with open(command.split()[-1], "w") as file:
        file.write(text)
    assert message in refusal(f"{command} -o m", capsys)


def test_columns_are_found_under_any_name():
    with open("tags.train", "w") as file:
        file.write("Cats NNS\nnap VBP\n")
    run("train pos tags.train -o m")
    assert l2s.load("m").predict([["Cats", "nap"]]) == [["NNS", "VBP"]]


@pytest.mark.parametrize("delimiter", ",\t")
def test_an_empty_row_ends_no_numbered_sentence(delimiter):
    with open("a.txt", "w") as file:
        file.write(
            "sentence,word,tag\n1,Ann,B-PER\n,,\n1,Lee,I-PER\n\n1,left,O\n2,Bo,B-PER\n\n".replace(",", delimiter)
        )
    run("train ner a.txt -o m")
    assert run("evaluate m a.txt --json")["labels"]["PER"]["count"] == 2


def test_offsets_as_data_frames_write_them():
    write("a.jsonl", [{"text": "We saw Rome.", "spans": [{"start": 7.0, "end": "11", "label": "LOC"}]}] * 9)
    run("train ner a.jsonl -o m")
    assert l2s.load("m").annotate(["We saw Rome."])[0].entities == [("Rome", 7, 11, "LOC")]
