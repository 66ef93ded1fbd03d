import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2s import FormatError
from l2s.formats import conll04

ROWS = [("Peop", "Ann/Lee"), ("O", "COMMA"), ("O", "1/2"), ("Loc", "Oslo")]
BARE = "".join(f"7\t{kind}\t{row}\tO\tX\t{word}\tO\tO\tO\n" for row, (kind, word) in enumerate(ROWS)) + "\n"
CORP = BARE + "0\t3\tLive_In\n\n"
RECORD = {
    "tokens": ["Ann", "Lee", ",", "1/2", "Oslo"],
    "tags": ["B-Peop", "L-Peop", "O", "O", "U-Loc"],
    "relations": [{"head": 0, "tail": 1, "type": "Live_In"}],
    "orig_id": 7,
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(content):
        path.write_text(content, encoding="utf-8")
        return list(conll04.read(path))

    path = tmp_path_factory.mktemp("conll04") / "in"
    return read


@pytest.mark.parametrize("content", [CORP, json.dumps([RECORD])])
def test_both_forms_read_and_fill_alike(read, content):
    [sentence] = read(content)
    assert (sentence.words, sentence.mentions) == (RECORD["tokens"], [(0, 2), (4, 5)])
    assert (sentence.types, sentence.relations) == (["Peop", "Loc"], [(0, 1, "Live_In")])
    sentence.fill(sentence.types, sentence.relations)
    assert str(sentence) == content
    for relations in [[(1, 0, "Owns")], []]:
        sentence.fill(["Org", "Peop"], relations)
        [again] = read(str(sentence))
        assert (again.mentions, again.types, again.relations) == (sentence.mentions, ["Org", "Peop"], relations)


@given(st.lists(st.sampled_from([CORP, BARE, BARE + "\n", CORP + " \n"])), st.sampled_from(["", "\n"]))
def test_rows_come_back_unchanged(read, parts, leading):
    sentences = read(content := leading + "".join(parts) + CORP[:-2])
    assert len(sentences) == len(parts) + 1
    assert "".join(map(str, sentences)) == content


@given(st.lists(st.text('é"{}[],\\ a'), min_size=1), st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_json_comes_back_unchanged(read, words, indent, escaped):
    records = [RECORD, *({"tokens": [word], "tags": ["O"]} for word in words)]
    content = json.dumps(records, indent=indent, ensure_ascii=escaped) + "\n"
    assert "".join(map(str, read(content))) == content


@pytest.mark.parametrize(
    "content, message",
    [
        (CORP + BARE[:-6], "in:11: expected 9"),
        (BARE + "0\t1\tKill\n", "in:6: '0 1 Kill' is not a relation"),
        ("[\n{", "in:2: not valid JSON"),
        pytest.param("[" * 10**6, "in:1: the JSON is nested too deeply", id="nested"),
        pytest.param(f"[{'1' * 5000}]", "thousands of digits", id="digits"),
        ('[{"tokens": ["é\\ud83d"], "tags": ["O"]}]', "in:1: .* is half of a character"),
        (json.dumps(RECORD), "one array"),
        (f'[{json.dumps(RECORD)},\n{{"tokens": ["a"]}}]', "in:2: .* is not a sentence"),
        (json.dumps([{**RECORD, "tags": ["O"] * 5}]), "links 0 to 1"),
    ],
)
def test_a_mistake_names_its_line(read, content, message):
    with pytest.raises(FormatError, match=message):
        read(content)


def test_the_real_forms_agree_and_come_back_unchanged(data, tmp_path):
    labels = []
    for path in (data / "conll04/train.corp.gz", data / "conll04/train.json.gz"):
        conll04.write(tmp_path / "out", sentences := list(conll04.read(path)))
        assert (tmp_path / "out").read_bytes() == gzip.decompress(path.read_bytes())
        labels.append([(each.types, sorted(each.relations)) for each in sentences])
    assert labels[0] == labels[1]
    assert len(labels[0]) == 922


def test_a_large_corpus_on_one_line(tmp_path):
    record = {"tokens": ["Ann"] * 500, "tags": ["O"] * 500, "relations": []}
    (tmp_path / "data.json").write_text(json.dumps([record] * 200))
    assert [each.words for each in conll04.read(tmp_path / "data.json")] == [record["tokens"]] * 200
