"""Files with odd rows, keys and trees, through the commands."""

import json

import conllu
import pytest
from test_cli_inputs import beside, run  # noqa: F401

import l2s
from l2s.formats import columns

# ruff: noqa: F811


def treebank(*rows):
    """Rows of FORM, UPOS, XPOS, HEAD, DEPREL and MISC."""
    cells = enumerate(map(str.split, rows), 1)
    return "".join("{}\t{}\t_\t{}\t{}\t_\t{}\t{}\t_\t{}\n".format(number, *row) for number, row in cells) + "\n"


def noted(*notes):
    return treebank(*(f"{word} _ _ _ _ {note}" for word, note in zip(["Ida", "saw", "Rome"], notes, strict=True)))


def scores(run, text):
    return json.loads(run("evaluate m in --json", text))


@pytest.mark.parametrize("tags", ["B-X M-X E-X O", "X X X O", "X-B X-I X-I O", "B_X I_X I_X O"])
def test_a_column_keeps_its_scheme(run, tags):
    text = beside("Bank of Peru fell", tags)
    assert run("train ner in -o m", text * 5) == ""
    assert run("predict m in", text) == beside("Bank of Peru fell", tags, tags)
    assert scores(run, text)["labels"] == {"X": {"precision": 1, "recall": 1, "f1": 1, "count": 1}}


def test_a_dash_in_a_file_is_unknown(run):
    assert run("train ner in -o m", beside("Ida saw Rome", "- O B-LOC") * 9 + beside("Ida saw", "B-PER -") * 3) == ""
    assert l2s.load("m").predict([["Ida", "saw", "Rome"]]) == [["B-PER", "O", "B-LOC"]]
    assert scores(run, beside("Ida saw Rome", "- O B-LOC"))["precision"] == 1


@pytest.mark.parametrize(
    "tags, message",
    [
        ("NC VMI SP", "in:1: 'NC' is not an entity tag"),
        ("B-X O IX", "in:3: 'IX' is not an entity tag like the others"),
        ("B-X - -", "in:2: '-' marks an unknown tag, and no tag is O"),
        ("O - O", "nothing to learn"),
    ],
)
def test_a_column_of_other_tags_is_refused(run, tags, message):
    assert message in run("train ner in -o m", beside("Ida saw Rome", tags) * 3)


@pytest.mark.parametrize(
    "notes",
    [
        ["name=B-PER", "SpaceAfter=No|name=O", "name=B-LOC"],
        ["ner=S-PER", "Gloss=B-movie", "ner=S-LOC"],
        ["NE=PER", "_", "Gender=M|NE=LOC"],
        ["Chunk=B-NP|Tag=B-PER", "Chunk=B-VP", "Chunk=B-NP|Tag=B-LOC"],
    ],
)
def test_entities_are_found_under_any_key(run, notes):
    text = noted(*notes)
    assert run("train ner in --format conllu -o m", text * 5) == ""
    assert run("predict m in", text) == text
    key = l2s.load("m").notes["misc_key"]
    [found], [wanted] = conllu.parse(run("predict m in", noted(*"___"))), conllu.parse(text)
    assert [(word["misc"] or {}).get(key) for word in found] == [(word["misc"] or {}).get(key) for word in wanted]
    assert scores(run, noted("NER=B-PER", "_", "NER=B-LOC"))["f1"] == 1


def test_the_first_entity_may_come_late(run):
    text = treebank("so _ _ _ _ _") * 3000 + noted("name=B-PER", "_", "_") * 9
    assert run("train ner in --format conllu -o m", text) == ""
    assert run("predict m in", noted(*"___")) == noted("name=B-PER", "_", "_")


def test_two_keys_leave_a_doubt(run):
    said = run("train ner in --format conllu -o m", noted("NER=B-PER", "_", "name=B-LOC"))
    assert "in:3: MISC has entity tags under NER= and name=" in said


TREES = {
    "roots": ["Oh X I 0 root _", "cats N P 3 nsubj _", "nap V B 0 root _", ". P D 0 punct _"],
    "no relations": ["The D D 2 _ _", "cats N P 3 _ _", "nap V B 0 _ _"],
    "only xpos": ["The _ D 2 det _", "cats _ P 3 nsubj _", "nap _ B 0 root _"],
    "no tags": ["The _ _ 2 det _", "cats _ _ 3 nsubj _", "nap _ _ 0 root _"],
}


@pytest.mark.parametrize("name, option", [(name, "") for name in TREES] + [(n, "--gold-tags") for n in [*TREES][:3]])
def test_odd_treebanks_are_learned_as_they_are(run, name, option):
    text = treebank(*TREES[name])
    assert run(f"train parse in {option} -o m", text * 9) == ""
    headless = treebank(*(" ".join([*row.split()[:3], "_ _ _"]) for row in TREES[name]))
    assert run("predict m in", headless) == text
    assert [scores(run, text)[score] for score in ("loss", "uas", "las")] == [0, 1, 1]


def test_scores_are_against_the_files_own_heads(run):
    run("train parse in -o m", treebank("cats N P 2 nsubj _", "nap V B 0 root _", ". P D 2 punct _") * 9)
    found = scores(run, treebank("cats N P 2 _ _", "nap V B 0 _ _", ". P D 0 _ _"))
    assert (found["uas"], "las" in found) == (2 / 3, False)


def test_a_tagger_takes_xpos_if_there_is_no_upos_and_no_option(run):
    text = treebank(*TREES["only xpos"])
    assert "has no UPOS" in run("train pos in --column upos -o m", text * 5)
    assert run("train pos in -o m", text * 5) == ""
    assert run("predict m in", text.replace("\tP\t", "\t_\t")) == text


def test_the_second_tree_of_conll_x_is_removed(run):
    text = "1\tcats\t_\tN\tP\t_\t2\tSUBJ\t{}\n2\tnap\t_\tV\tB\t_\t0\tROOT\t{}\n\n"
    run("train parse in -o m", (full := text.format("2\tSUBJ", "0\tROOT")) * 5)
    assert run("predict m in", full) == text.format("_\t_", "_\t_")


def test_trees_that_teach_nothing_are_refused(run):
    assert "in:1: every HEAD is 0" in run("train parse in -o m", treebank("a X _ 0 _ _", "b X _ 0 _ _"))
    partly = treebank(*TREES["no relations"]) + treebank(*TREES["only xpos"])
    assert "in:5: the word 'The' has no UPOS" in run("train parse in -o m", partly)
    with pytest.raises(l2s.L2SError, match="every word has the head 0"):
        l2s.Model(l2s.tasks.parse).fit([["a", "b"]], [[(0, "x"), (0, "x")]])


@pytest.mark.parametrize("separator", ["\t", " "])
@pytest.mark.parametrize(
    "text, words",
    [
        (" |O\nIda|B-X\n |O\n|O\nsaw|O\n", [[" ", "Ida", " ", "", "saw"]]),
        ("#doc 1\nIda|B-X\nsaw|O\n#doc a2\nIda|B-X\n", [["Ida", "saw"], ["Ida"]]),
        ("## s1|a b\nIda|B-X\n## so\n##\nsaw|O\n", [["Ida", "saw"]]),
        ('<doc id="a>b">\n<s>\nIda|B-X\n<g/>\nsaw|O\n</s>\n<s>||\nIda|B-X\n</s>\n</doc>\n', [["Ida", "saw"], ["Ida"]]),
        ("#topic|B-X\n##|O\n<3|O\n<s>|O\n#doc|B-2\n##ing|O\n", [["#topic", "##", "<3", "<s>", "#doc", "##ing"]]),
    ],
)
def test_odd_rows_train_and_are_written_back(run, text, words, separator):
    text = text.replace("|", separator) + "\n"
    assert run("train ner in -o m", text * 9) == ""
    assert [each.words for each in columns.read("in") if each.words] == words * 9
    assert "".join(map(str, columns.read("in"))) == text * 9
    lines = text.split("\n")
    tags = [line.rpartition(separator)[2] for line in lines]
    expected = [line + (separator + tag) * tag.startswith(("O", "B-")) for line, tag in zip(lines, tags, strict=True)]
    assert run("predict m in --format columns", text) == "\n".join(expected)


def test_in_one_column_a_bare_name_in_brackets_is_a_word(run):
    found = run("predict names in --format columns", "<doc id=1>\n<s>\nIda\n<unk>\n</s>\n")
    assert [line.count("\t") for line in found.splitlines()] == [0, 0, 1, 1, 0]


def test_spaces_after_misc_are_no_part_of_a_tag(run):
    text = noted("name=B-PER", "_", "name=B-LOC")
    run("train ner in --format conllu -o m", text.replace("\n", " \n") * 5)
    assert run("predict m in", noted(*"___").replace("\n", " \n")) == text


@pytest.mark.parametrize(
    "text, message",
    [
        ("Ida\tN\n" + "\tV\n" * 4, "column 1 is mostly empty"),
        (beside("Wort a b", "Art X Y", "Remarks ok ok"), "in:1: the row looks like a header"),
    ],
)
def test_a_table_that_lost_its_words_or_gained_remarks_is_refused(run, text, message):
    assert message in run("train pos in --format columns -o m", text)
