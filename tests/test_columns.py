import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2s import FormatError
from l2s.formats import columns, text


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    def make(content):
        path.write_bytes(content.encode())
        return path

    path = tmp_path_factory.mktemp("columns") / "in.conll"
    return make


def tagged(path, **options):
    return [list(zip(s.words, s.labels(), strict=True)) for s in columns.read(path, **options) if s.words]


@pytest.mark.parametrize(
    "content",
    [
        "a O\nb B\n\nc O",
        "\n\na\tO\nb\tB\n\t\n \nc\tO\n\n",
        "\ufeffa  x   O \r\n b x\tB\r\n\r\nc x O\r\n",
        "a \t O\t\nb\tB\n\nc\tO\n",
        "-DOCSTART- -X- O\n\na x O\nb x B\n\n-DOCSTART- -X- O\nc x O\n",
        "-DOCSTART-\na O\nb B\n-DOCSTART-\nc O\n",
        "# a licence\n\n# newdoc\na O\nb B\n\n#second\nc O\n",
        "# text = a\na x y O\n# among the words\nb x y B\n\n# id 2 3\nc x y O\n",
        "# id 1\tdomain=news\na\tO\nb\tB\n\n# sent_id = 2\nc\tO\n",
    ],
)
def test_files_as_people_publish_them(file, content):
    assert tagged(file(content)) == [[("a", "O"), ("b", "B")], [("c", "O")]]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_tokens_may_begin_with_a_hash(file, separator):
    assert tagged(file("#tag O\n# O\n\n# B\n".replace(" ", separator))) == [[("#tag", "O"), ("#", "O")], [("#", "B")]]


def test_words_may_hold_spaces(file):
    assert tagged(file("New York\tB\n")) == [[("New York", "B")]]
    assert tagged(file("10\u00a0000  O\n")) == [[("10\u00a0000", "O")]]


def test_any_word_and_tag_column(file):
    [sentence] = columns.read(file("1 a X O\n2 b Y B\n"), word_column=2)
    assert (sentence.words, sentence.labels(3), sentence.labels()) == (["a", "b"], ["X", "Y"], ["O", "B"])


@pytest.mark.parametrize(
    "content, expected",
    [
        ("# a comment\n#a\nb\n", "# a comment\n#a\tX\nb\tY\n"),
        ("-DOCSTART- O\na O \nb B\n \n", "-DOCSTART- O O\na O X\nb B Y\n \n"),
        ("a a\tO\nb\tB", "a a\tO\tX\nb\tB\tY"),
    ],
)
def test_predictions_are_one_more_column(file, content, expected):
    [sentence] = columns.read(file(content))
    sentence.append(["X", "Y"])
    assert (str(sentence), sentence.labels()) == (expected, ["X", "Y"])


@pytest.mark.parametrize("values", [["X"], ["X", ""], ["X", "Y Z"], ["X", "Y\n"]])
def test_a_value_cannot_break_the_file(file, values):
    [sentence] = columns.read(file("a O\nb O\n"))
    with pytest.raises(FormatError, match=r"in\.conll:"):
        sentence.append(values)


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("a x O\n\n# note\nb x O\nc x", {}, ":5: expected 3 space-separated columns as on line 1, found 2"),
        ("a x O\nb x\nc x y O\n", {}, ":2: expected 3"),
        ("a\tO\n#cut\n", {}, ":2: expected 2 tab"),
        ("a O\n b\n", {}, ":2: expected 2 space"),
        ("a\tO\n##ing\n", {}, ":2: expected 2 tab"),
        ("a\tO\n<3\n", {}, ":2: expected 2 tab"),
        ("a\nb\n", {}, ":1: column 1 holds the words"),
        ("a O\n", {"word_column": 3}, ":1: there is no column 3"),
    ],
)
def test_a_mistake_names_its_line(file, content, options, message):
    with pytest.raises(FormatError, match=message):
        tagged(file(content), **options)


@given(
    st.lists(st.lists(st.text("a#é=\u00a0\u2028", min_size=1, max_size=3), min_size=1, max_size=4), min_size=1),
    st.sampled_from([" ", "\t", "  ", "\tx\t"]),
    st.sampled_from(["", "# sent_id = 1\n", "-DOCSTART-\n", "-DOCSTART- O\n\n"]),
    st.sampled_from(["\n", "\t\n", "\n \n"]),
    st.booleans(),
)
def test_reading_then_writing_changes_nothing(file, sentences, separator, header, gap, closed):
    sentences = [["first"], *sentences]
    content = gap.join(header + "".join(f"{word}{separator}O\n" for word in words) for words in sentences)
    content = content + gap if closed else gap + content[:-1]
    path = file(content)
    assert [each.words for each in columns.read(path) if each.words] == sentences
    columns.write(path, columns.read(path))
    assert path.read_bytes().decode() == content


@pytest.mark.parametrize(
    "name, encoding, size", [("conll2002-es", "latin-1", (8323, 264715)), ("wnut17", None, (3394, 62730))]
)
def test_real_corpora(data, tmp_path, name, encoding, size):
    path = data / name / "train.conll.gz"
    sentences = list(columns.read(path, encoding))
    assert (len(sentences), sum(len(each.words) for each in sentences)) == size
    columns.write(tmp_path / "out", sentences, encoding)
    assert (tmp_path / "out").read_bytes() == gzip.decompress(path.read_bytes())


def test_text_is_a_sentence_a_line(file):
    assert list(text.read(file(" a  b\tc\r\n\n \n# d"))) == [["a", "b", "c"], ["#", "d"]]


@pytest.mark.parametrize("header", ["word\ttag\n", "Token\tNER_tags\n\n", "# note\nFORM\tUPOS\n", "0\t1\n"])
def test_a_header_is_no_token_and_names_the_new_column(file, header):
    path = file(f"{header}a\tO\nb\tB\n\n" * 2)
    assert tagged(path) == [[("a", "O"), ("b", "B")]] * 2
    sentences = list(columns.read(path))
    for sentence in sentences:
        sentence.append(["X"] * len(sentence.words))
    longer = header.replace(header.rstrip(), header.rstrip() + "\tprediction")
    assert "".join(map(str, sentences)) == f"{longer}a\tO\tX\nb\tB\tX\n\n" * 2


@pytest.mark.parametrize("rows", ["Word NOUN\nis VERB", "text B-ENTITY\nis O", "Text LABEL\nName LABEL", "0 1\n1 0"])
def test_a_first_token_may_be_spelt_like_a_header(file, rows):
    assert tagged(file(rows)) == [[tuple(row.split()) for row in rows.split("\n")]]


def test_a_first_row_with_empty_cells_takes_the_blame(file):
    with pytest.raises(FormatError, match=":1: column 2 is empty"):
        tagged(file("title\t\n\na\tO\n"))
