import gzip

import conllu as judge
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2s.errors import FormatError, L2SError
from l2s.formats.conllu import COLUMNS, Sentence, read, write

TEXT = """\
# a block of comments alone

# text = I'm in New York
0.1|so|_|_|_|_|_|_|_|_
1-2|I'm|_|_|_|_|_|_|_|Note=kept
1|I|I|PRON|PRP|_|4|nsubj|_|_
2|'m|be|AUX|VBP|_|4|cop|_|_
2.1|now|_|ADV|_|_|_|_|4:advmod|_
3|in|in|ADP|_|_|4|case|_|_
4|New York|New York|PROPN|NNP|_|0|root|_|NER=B-LOC

1|#|#|SYM|NN|_|0|root|_|_

""".replace("|", "\t")


def rows(*ids):
    return "".join(f"{id}\tword" + "\t_" * 8 + "\n" for id in ids)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes(TEXT.encode())
    return path


def assert_agrees_with_judge(sentences, text):
    raw = dict.fromkeys(COLUMNS, lambda row, index: row[index])
    for ours, theirs in zip(sentences, judge.parse(text, field_parsers=raw), strict=True):
        words = [token for token in theirs if token["id"].isdigit()]
        assert ours.words == [word["form"] for word in words]
        for name in COLUMNS:
            assert ours.column(name) == [word[name] for word in words]


def test_words_and_columns(path):
    sentences = list(read(path))
    assert [sentence.words for sentence in sentences] == [[], ["I", "'m", "in", "New York"], ["#"]]
    assert_agrees_with_judge(sentences, TEXT)


@pytest.mark.parametrize(
    "text",
    [TEXT, TEXT.rstrip(), "\ufeff" + TEXT.replace("\n", "\r\n"), "\n" + TEXT.replace("\n\n", "\n\t \n\n")],
    ids=["clean", "unclosed", "windows", "extra blank lines"],
)
def test_rewriting_in_place_gives_the_clean_file(path, text):
    path.write_bytes(text.encode())
    write(path, read(path))
    assert path.read_bytes() == TEXT.encode()


@pytest.mark.parametrize("corpus", ["ud-ewt", "ud-small", "gum-coref"])
def test_real_corpora(data, tmp_path, corpus):
    source = data / corpus / "dev.conllu.gz"
    content = gzip.decompress(source.read_bytes())
    assert_agrees_with_judge(read(source), content.decode())
    write(tmp_path / "copy", read(source))
    assert (tmp_path / "copy").read_bytes() == content


def test_places_count_every_row(path):
    comments, sentence, _ = read(path)
    assert comments.where() == f"{path}:1"
    assert [sentence.where(i) for i in range(4)] == [f"{path}:{line}" for line in (6, 7, 9, 10)]
    assert sentence.labels("head") == ["4", "4", "4", "0"]
    with pytest.raises(FormatError, match=r"a\.conllu:9: the word 'in' has no XPOS; fill in column 5"):
        sentence.labels("xpos")


@pytest.mark.parametrize("name", COLUMNS[1:])
def test_fill_changes_one_column_of_the_words_only(path, name):
    _, sentence, _ = read(path)
    expected = [line.split("\t") for line in str(sentence).split("\n")]
    for row in expected:
        if row[0].isdigit():
            row[COLUMNS.index(name)] = f"v{row[0]}"
    sentence.fill(name, ("v1", "v2", "v3", "v4"))
    assert [line.split("\t") for line in str(sentence).split("\n")] == expected
    assert sentence.words == sentence.column("form")


@pytest.mark.parametrize("values", [[], ["A", "B"], ["A\tB"], ["A\n"], ["A\r"], [""]])
def test_fill_refuses_what_would_break_the_file(values):
    sentence = Sentence(rows(1))
    with pytest.raises(FormatError):
        sentence.fill("upos", values)
    assert str(sentence) == rows(1) + "\n"


def test_stray_spaces_make_no_new_label():
    sentence = Sentence(rows(1).replace("_\n", "NER=B-LOC \n"))
    assert sentence.labels("misc") == ["NER=B-LOC"]
    assert sentence.column("misc") == ["NER=B-LOC "]


def test_wrong_column_names():
    with pytest.raises(L2SError, match="no column 'pos'; choose from id, form"):
        Sentence(rows(1)).column("pos")
    with pytest.raises(L2SError, match="ID cannot be filled"):
        Sentence(rows(1)).fill("id", ["2"])


@given(st.lists(st.text("a1#_ \xa0\x85\u2028\f", min_size=1)))
def test_any_words_survive(words):
    assert Sentence(str(Sentence.from_words(words))[:-1]).words == words


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (rows(1) + "2\tcut", 2, "found 2; complete the row"),
        (rows(1, 2).replace("\t", " "), 1, "spaces in place of tabs"),
        (rows(1).replace("\n", "\t\n") + rows(2).replace("\t_", "", 1), 1, "found 11; remove"),
        ("This is a line of plain text with over ten words", 1, "found 1; .*--format"),
        (rows(1, 2, 1, 2), 3, "blank line between"),
        (rows(1, "1-2", 1, 2), 2, "blank line between"),
        (rows(1) + "# text = next\n" + rows(1), 2, "blank line before"),
        (rows(1, 3), 2, "ID '3' where word 2 is due"),
        (rows(1, 12), 2, "ID '12'"),
        (rows(0, 1), 1, "ID '0'"),
        (rows(1, "x"), 2, "ID 'x'"),
        (rows(1, "2.1"), 2, "ID '2.1'"),
        (rows(1, "1.2"), 2, "ID '1.2'"),
        (rows(1, "2-2", 2), 2, "a range must span two words"),
        (rows("1-2", 1), 1, "ID '1-2'"),
        (rows("1-2", 1, "2-3", 2, 3), 3, "ID '2-3'"),
        (rows(1).replace("word", ""), 1, "FORM is empty"),
    ],
)
def test_bad_rows(path, text, line, message):
    path.write_text(rows(1) + "\n# comment\n" + text)
    with pytest.raises(FormatError, match=message) as caught:
        list(read(path))
    assert str(caught.value).startswith(f"{path}:{line + 3}: ")
    assert "\n" not in str(caught.value)


@given(st.integers(0, 200), st.integers(0, 30), st.text("\t\n12-.#", max_size=3))
def test_damage_is_refused_or_read_faithfully(start, length, patch):
    text = rows(1, "2-3", 2, 3, 3.1, 4, 5, 6)
    text = (text[:start] + patch + text[start + length :]).strip("\n") + "\n"
    try:
        sentence = Sentence(text)
    except FormatError:
        return
    table = [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
    assert all(len(row) == 10 for row in table)
    assert [sentence.column(name) for name in COLUMNS] == [
        [row[index] for row in table if row[0].isdigit()] for index in range(10)
    ]
    assert str(sentence) == text + "\n"


def test_only_some_columns_take_spaces():
    sentence = Sentence(rows(1))
    sentence.fill("lemma", ["New York"])
    with pytest.raises(FormatError, match="cannot write 'proper noun' as UPOS"):
        sentence.fill("upos", ["proper noun"])


def test_the_enhanced_graph_goes_with_its_empty_nodes():
    sentence = Sentence(rows(0.1, "1-2", 1, 1.1, 1.2, 2).replace("_\t_\n", "0:root\t_\n"))
    sentence.clear_enhanced()
    assert str(sentence) == rows("1-2").replace("_\t_\n", "0:root\t_\n") + rows(1, 2) + "\n"


@given(st.permutations([*COLUMNS, "my:own"]), st.integers(0, 10))
def test_plus_columns_are_read_and_filled_by_name(tmp_path_factory, order, size):
    names = [name for place, name in enumerate(order) if place < size or name in ("form", "upos")]
    row = "\t".join({"id": "1", "form": "#a"}.get(name, name) for name in names) + "\n\n"
    path = tmp_path_factory.getbasetemp() / "plus"
    path.write_text(text := f"# global.columns = {' '.join(names).upper()}\n{row}# next\n{row}")
    sentences = list(read(path))
    for sentence in sentences:
        assert (sentence.words, sentence.labels("upos")) == (["#a"], ["upos"])
        assert sentence.column("misc") == ["misc" if "misc" in names else "_"]
        sentence.fill("upos", ["X"])
    assert "".join(map(str, sentences)) == text.replace("upos", "X")


def test_plus_mistakes(path):
    path.write_text("# global.columns = ID FORM\n1\ta\n\n# note\n1\ta\tb\n")
    sentences = read(path)
    with pytest.raises(FormatError, match="no UPOS to write in"):
        next(sentences).fill("upos", ["X"])
    with pytest.raises(FormatError, match=":5: expected the 2 tab-separated columns of global"):
        next(sentences)
