"""Raw text: the segmenter, `annotate`, and what `l2s predict` writes for it."""

import html.parser
import json
import pickle
import random
import re
import subprocess
import sys
import unicodedata
from itertools import pairwise
from pathlib import Path

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_cli import l2s_command
from udtools import udeval

import l2s
from l2s.features import Pieces
from l2s.formats import raw_text
from l2s.model import annotation
from l2s.prose import segmenting
from l2s.tasks.segment.multiword import learn_rules, words_of

NAMES = ["Ann", "Bo", "Cleo", "Dmitri", "Éva", "Farid", "Gus"]
PROSE = "Dr. Cleo left, sadly. Zoë's cat\nleft.\n\n  Gus went del town!\n"


def sentence(rng):
    """Rows of (form, tag, head, relation, whether a space follows), and a multiword token's form and first row."""
    name, place = rng.choice(NAMES), rng.choice(["town", "park", "shop"])
    end = rng.choice(".!"), "PUNCT"
    return rng.choice(
        [
            ([("Dr.", "NOUN", 2, "nmod", 1), (name, "PROPN", 3, "nsubj", 1), ("left", "VERB", 0, "root", 0),
              (",", "PUNCT", 5, "punct", 1), ("sadly", "ADV", 3, "advmod", 0), (*end, 3, "punct", 1)], None),
            ([(name, "PROPN", 3, "nmod", 1), ("'s", "PART", 1, "case", 1), ("cat", "NOUN", 4, "nsubj", 1),
              ("left", "VERB", 0, "root", 0), (*end, 4, "punct", 1)], (f"{name}'s", 1)),
            ([(name, "PROPN", 2, "nsubj", 1), ("went", "VERB", 0, "root", 1), ("de", "ADP", 5, "case", 1),
              ("el", "DET", 5, "det", 1), (place, "NOUN", 2, "obl", 0), (*end, 2, "punct", 1)], ("del", 3)),
        ]
    )  # fmt: skip


def treebank(count=120, seed=0):
    """CoNLL-U with `SpaceAfter`, and no `# text`."""
    rng, lines = random.Random(seed), []
    for number in range(count):
        rows, multiword = sentence(rng)
        lines += ["# newpar"] * (number % 4 == 0)
        for i, (form, tag, head, relation, space) in enumerate(rows, 1):
            if multiword and multiword[1] == i:
                lines.append(f"{i}-{i + 1}\t{multiword[0]}" + "\t_" * 8)
            notes = ["NER=B-PER"] * (tag == "PROPN") + ["SpaceAfter=No"] * (not space)
            lines.append(f"{i}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t{'|'.join(notes) or '_'}")
        lines.append("")
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prose")
    (folder / "train.conllu").write_text(treebank())
    (folder / "prose.txt").write_text(PROSE)
    for task in ("parse", "ner", "segment"):
        l2s_command("train", task, "-", "--format", "conllu", "-o", folder / task, input=treebank())
    l2s_command("train", "ner", folder / "train.conllu", "--no-segmenter", "-o", folder / "plain")
    return folder


@pytest.fixture(scope="module", params=["ner", "plain"])
def model(folder, request):
    return l2s.load(folder / request.param)


def test_a_parser_carries_a_segmenter(folder):
    for parser in (loaded := l2s.load(folder / "parse")), pickle.loads(pickle.dumps(loaded)):
        [document] = parser.annotate([PROSE])
        assert [each.text for each in document.sentences] == [
            "Dr. Cleo left, sadly.",
            "Zoë's cat\nleft.",
            "Gus went del town!",
        ]
        assert document.sentences[1].tokens[:2] == [
            ("Zoë", 22, 25, "PROPN", None, 3, "nmod"),
            ("'s", 25, 27, "PART", None, 1, "case"),
        ]
        assert [(each.text, PROSE[each.start : each.end]) for each in document.sentences[2].tokens[2:4]] == [
            ("de", "del"),
            ("el", "del"),
        ]


def test_curly_quotation_marks_are_cut_as_straight_ones(folder):
    assert l2s.load(folder / "segment").annotate(["Bo’s cat left."])[0].sentences[0].words[:2] == ["Bo", "’s"]


def test_any_other_model_uses_unicodes_boundaries(folder):
    plain = l2s.load(folder / "plain")
    [document] = plain.annotate(["Ann's 3.5 e-mails\r\nleft. Bo left?! ...\r\n \r\nOK 我们"])
    assert plain.segmenter is None
    assert [each.words for each in document.sentences] == [
        ["Ann's", "3.5", "e", "-", "mails", "left", "."],
        ["Bo", "left", "?", "!", ".", ".", "."],
        ["OK", "我", "们"],
    ]


def test_tokenised_text_teaches_no_segmenter(tmp_path):
    l2s_command("train", "pos", sample := l2s.datasets.sample("train"), "-o", tmp_path / "model")
    assert l2s.load(tmp_path / "model").segmenter is None
    assert "shows nothing of raw text" in l2s_command("train", "segment", sample, "-o", tmp_path / "x", status=1).stderr


AWKWARD = st.sampled_from([*"ab.Z '\n\r\t\xa0\u2029\u0301\u200d😀𝒳我7\ud83d\0", "Ann", "Gus went", ". ", "\n\n", "del"])


@settings(max_examples=150)
@given(st.lists(AWKWARD, max_size=25).map("".join), st.booleans())
def test_offsets_are_those_of_the_original_string(model, text, lines):
    [document] = model.annotate([text], lines)
    cuts = [(each.base + cut[0], each.base + cut[1]) for each in document.sentences for cut in each.cuts]
    assert "".join(text[start:end] for start, end in cuts) == "".join(text.split())
    assert all(one[1] <= other[0] for one, other in pairwise(cuts))
    for each in (*document.sentences, *document.entities):
        assert each.text == text[each.start : each.end]
    assert all(text[each.start : each.end].lower() in (each.text.lower(), "del") for each in document.tokens)
    assert not any(re.search(r"[\r\n]" if lines else r"\n\s*\n", each.text) for each in document.sentences)
    assert document._repr_html_().encode()


def test_entities_lie_where_they_do_whatever_comes_before(model):
    text = "😀 " + unicodedata.normalize("NFD", "Éva went del park.\n\nÉva went del park.")
    found = model.annotate([text])[0].entities[-1]
    assert (found.start, found.end, found.label) == (text.rindex("E"), text.rindex(" went"), "PER")


def test_a_line_may_be_a_sentence(model):
    [document] = model.annotate(["Ann left. Bo left.\nGus\nleft"], lines=True)
    assert [each.text for each in document.sentences] == ["Ann left. Bo left.", "Gus", "left"]


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("window", [7, 64, 500])
def test_windows_change_nothing(model, window, lines, monkeypatch):
    rng = random.Random(window)
    parts = [*NAMES, "Dr.", "left", "left.", "sadly!", "del", "cat,", "Bo's", "left.\n"] * 40 + ["\n\n"]
    text = " ".join(rng.choice(parts) for _ in range(3000))

    def found():
        sentences = segmenting.sentences([text], annotation.segmenter_of(model), lines)
        return [(each.offsets, each.opens_paragraph) for each in sentences]

    whole = found()
    monkeypatch.setattr(segmenting, "WINDOW", window)
    assert found() == whole


def test_an_endless_sentence_is_refused(model, monkeypatch):
    monkeypatch.setattr(segmenting, "LONGEST", 100_000)
    with pytest.raises(l2s.L2SError, match="item 1: no sentence ends within 100,000 characters"):
        model.annotate(["Ann left.", "x" * 300_000])


def test_mistakes(model):
    with pytest.raises(l2s.L2SError, match="a list of texts"):
        model.annotate("Ann left.")
    with pytest.raises(l2s.L2SError, match="not a string"):
        model.annotate([["Ann", "left"]])
    with pytest.raises(l2s.L2SError, match="reads tags"):
        l2s.Model(l2s.tasks.parse).fit([[("a", "X")]], [[(0, "root")]]).annotate(["a"])
    with pytest.raises(l2s.L2SError, match="item 0: the token"):
        l2s.Model(l2s.tasks.segment).fit(["a b"], [[[(2, 3), (0, 1)]]])


def test_a_script_without_spaces_is_found_in_the_data():
    rng, lexicon = random.Random(0), ["我们", "在", "北京", "大学", "学习", "ภาษา", "ไทย", "ง่าย", "Python", "2024"]

    def paragraph():
        text, sentences = "", []
        for _ in range(3):
            sentences.append([])
            for word in [*rng.sample(lexicon, 5), "。"]:
                sentences[-1].append((len(text), len(text := text + word)))
        return text, sentences

    X, y = zip(*[paragraph() for _ in range(80)], strict=True)
    model = l2s.Model(l2s.tasks.segment).fit(X[:60], y[:60])
    assert {"CJK", "THAI"} <= set(model.setup["scripts"])
    assert model.predict(X[60:]) == list(y[60:])


def test_pieces():
    pieces, starts, ends = Pieces(["CJK"])("e\u0301a1 22..\t我们👩\u200d👧🇫🇷🇩🇪 हिन्दी")
    assert pieces == ["e\u0301a", "1 ", "22", ".", ". ", "我", "们", "👩\u200d👧", "🇫🇷", "🇩🇪 ", "हिन्दी "]
    assert (starts[:3], ends[:3]) == ([0, 3, 5], [3, 4, 7])


def test_multiword_rules_generalise_and_hold_no_stem():
    seen = [(f"{name}'s", (name, "'s")) for name in NAMES] + [(f"wa{x}", ("wa", x)) for x in ("kitab", "bayt", "qalam")]
    rules = learn_rules([*seen, ("del", ("de", "el"))])
    assert [words_of(form, rules) for form in ("ZOË'S", "wanahr", "Del", "DEL", "other")] == [
        ("ZOË", "'S"),
        ("wa", "nahr"),
        ("De", "el"),
        ("DE", "EL"),
        ("other",),
    ]
    assert "cleo" not in repr(rules)


def test_raw_text_follows_the_text_comment(tmp_path):
    rows = "".join(f"{i}\t{form}" + "\t_" * 8 + "\n" for i, form in enumerate(["a", "b", "."], 1))
    (tmp_path / "a.conllu").write_text(f"# text = a  b.\n{rows}\n# text = not these\n{rows}\n# newpar\n{rows}\n")
    assert list(raw_text.read(tmp_path / "a.conllu")) == [
        ("a  b.", [[(0, 1), (3, 4), (4, 5)]]),
        ("a b .", [[(0, 1), (2, 3), (4, 5)]]),
    ]


def test_conllu_from_prose_is_valid_and_scores_as_the_official_scorer_has_it(folder, tmp_path):
    (gold := tmp_path / "gold.conllu").write_text(treebank(40, 1))
    (texts := tmp_path / "texts" / "inner").mkdir(parents=True)
    (texts / "a.txt").write_text("\n\n".join(text for text, _ in raw_text.read(gold)))
    l2s_command("predict", folder / "parse", texts / "a.txt", "-o", out := tmp_path / "out.conllu")
    scores = udeval.evaluate(*map(udeval.load_conllu_file, map(str, (gold, out))))
    assert [scores[name].f1 for name in ("Words", "Sentences", "LAS")] == [1, 1, 1]
    assert json.loads(l2s_command("evaluate", folder / "segment", gold, "--json").stdout)["word_f1"] == 1

    (texts / "b.txt").write_text(unicodedata.normalize("NFD", PROSE) + "\n#1\tand\xa0 2 😀 del del.Bo's")
    (texts / "empty.txt").touch()
    (texts / ".hidden").write_bytes(b"\xff")
    l2s_command("predict", folder / "parse", texts.parent, folder / "prose.txt", "-o", out)
    validator = [Path(sys.executable).with_name("udvalidate"), "--lang", "ud", "--level", "2", out]
    assert "PASSED" in (done := subprocess.run(validator, capture_output=True, text=True)).stderr + done.stdout
    names = [each.metadata["newdoc id"] for each in conllu.parse(out.read_text()) if "newdoc id" in each.metadata]
    assert names == [str(texts / "a.txt"), str(texts / "b.txt"), str(folder / "prose.txt")]


def test_prose_is_the_default_and_text_stays(folder):
    def words(*options, text=PROSE):
        lines = l2s_command("predict", folder / "ner", *options, input=text).stdout.split("\n\n")
        return [[row.split("\t")[0] for row in each.split("\n")] for each in lines if each]

    assert words() == words(folder / "prose.txt") == words("-", "--format", "prose")
    assert words()[1] == ["Zoë", "'s", "cat", "left", "."]
    assert words("--format", "lines")[1] == ["left", "."]
    assert words("--format", "text")[1] == ["left."]
    assert words(text="Ann's cat left.\nBo's cat left.\n") == [[name, "'s", "cat", "left", "."] for name in NAMES[:2]]
    assert len(words(text="我们在北京。\n他们在上海。\n")[0]) > 1


def test_json_lines_from_prose(folder):
    lines = l2s_command("predict", folder / "ner", folder / "prose.txt", "--to", "jsonl").stdout.splitlines()
    found = [(each, span) for each in map(json.loads, lines) for span in each["spans"]]
    assert [each["text"][span["start"] : span["end"]] for each, span in found] == ["Cleo", "Zoë", "Gus"]
    assert all(PROSE.startswith(each["text"], each["offset"]) and 0.5 < span["score"] <= 1 for each, span in found)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(("task", "drawn"), [("ner", "mark"), ("parse", "svg")])
def test_a_page_keeps_text_as_text(folder, tmp_path, task, drawn):
    (tmp_path / "<i>.txt").write_text(text := "Ann went <script>alert(1)</script> &amp; del park.")
    l2s_command(
        "predict", folder / task, tmp_path / "<i>.txt", folder / "train.conllu", "-o", out := tmp_path / "a.html"
    )
    for page in Page(out.read_text()), Page(l2s.load(folder / task).annotate([text])[0]._repr_html_()):
        assert drawn in page.tags
        assert page.tags.isdisjoint(["script", "i"])
        assert "<" in page.text
        assert "&" in page.text


def test_a_long_line_is_read(folder, tmp_path):
    (tmp_path / "long.txt").write_text("Ann went del park. " * 60_000)
    rows = l2s_command("predict", folder / "ner", tmp_path / "long.txt").stdout
    assert rows == "Ann\tB-PER\nwent\tO\nde\tO\nel\tO\npark\tO\n.\tO\n\n" * 60_000


def test_a_corpus_stands_for_a_file(tmp_path, monkeypatch, capsys):
    fetched = []
    (tmp_path / "a.conllu").write_text(treebank(20))
    monkeypatch.setattr(l2s.datasets, "fetch", lambda *names: fetched.append(names) or tmp_path / "a.conllu")
    monkeypatch.chdir(tmp_path)
    for arguments in ("train pos ud-ewt --dev ud-ewt -o m", "evaluate m ud-ewt", "predict m ud-ewt:dev"):
        monkeypatch.setattr(sys, "argv", ["l2s", *arguments.split()])
        l2s.cli.main()
    assert fetched == [("ud-ewt", split) for split in ("train", "dev", "test", "dev")]
    assert "CC BY-SA 4.0" in capsys.readouterr().err


def test_on_a_real_treebank(data):
    train, dev = (zip(*raw_text.read(data / f"ud-small/{split}.conllu.gz"), strict=True) for split in ("train", "dev"))
    scores = l2s.Model(l2s.tasks.segment).fit(*train).evaluate(*dev)
    assert scores["token_f1"] > 0.995
    assert scores["sentence_f1"] > 0.97


def test_a_parser_whose_words_do_not_all_have_fine_tags():
    y = [[(2, "nsubj", "PRON"), (0, "root", "VERB", "VBD")]] * 9
    [document] = l2s.Model(l2s.tasks.parse).fit([["we", "ran"]] * 9, y).annotate(["we ran"])
    assert [(each.tag, each.fine_tag) for each in document.tokens] == [("PRON", "_"), ("VERB", "VBD")]
