"""Lexicons, word vectors, extra columns and templates."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from toys import tag

import l2s
from l2s import ExtraFeatures
from l2s.extra import lexicon_files
from l2s.extra.lexicons import Gazetteer
from l2s.features.embeddings import Embeddings, keys_of

RNG = random.Random(0)
WORDS = list({"".join(RNG.choices("abcdefghijklmnopqrstuvwxyz", k=7)): 0 for _ in range(400)})
KIND = {word: RNG.choice("AB") for word in WORDS}  # which nothing in a word's letters tells


def data(task, words):
    """The kind of the second word decides its tag, or its head."""
    X = [["see", word, "go"] for word in words]
    if task is l2s.tasks.parse:
        return X, [[(0, "root"), (1 if KIND[word] == "A" else 3, KIND[word]), (1, "dep")] for word in words]
    return X, [["O", f"B-{KIND[word]}", "O"] for word in words]


def vector_file(path, header=False):
    rng = np.random.default_rng(0)
    rows = [f"{word} {' '.join(map(str, rng.normal([KIND[word] == 'A', 0, 0], 0.05)))} \n" for word in WORDS]
    path.write_text(f"{len(rows)} 3\n" * header + "".join(rows))
    return path


@pytest.mark.parametrize("task", [l2s.tasks.pos, l2s.tasks.ner, l2s.tasks.parse, tag])
@pytest.mark.parametrize("kind", ["gazetteer", "clusters", "glove", "word2vec", "columns"])
def test_each_kind_tells_what_unseen_words_are(task, kind, tmp_path):
    (X, y), (test, gold), path = data(task, WORDS[:300]), data(task, WORDS[300:]), tmp_path / "file.txt"
    if kind == "columns":
        X, test = ([[(word, KIND.get(word, "-")) for word in x] for x in side] for side in (X, test))
        extra = ExtraFeatures(columns=1)
    elif kind in ("glove", "word2vec"):
        extra = ExtraFeatures(vectors=vector_file(path, kind == "word2vec"))
    else:
        form = "{0}\t{1}\n" if kind == "gazetteer" else "{2:b}\t{0}\t7\n"
        path.write_text("".join(form.format(word, each, ord(each)) for word, each in KIND.items()))
        extra = ExtraFeatures([path])
    models = [l2s.Model(task, extra=extra).fit(X, y), l2s.Model(task, extra=extra).partial_fit(X * 2, y * 2)]
    models[0].save(tmp_path / "model")
    path.unlink(missing_ok=True)
    for model in *models, l2s.load(tmp_path / "model", task), pickle.loads(pickle.dumps(models[0])):
        assert model.predict(test) == model.predict(test, beam=2) == gold and model.evaluate(test, gold)["loss"] == 0
    if kind != "columns":
        assert l2s.Model(task).fit(X, y).evaluate(test, gold)["loss"] > 0.25


def test_a_template_reaches_what_the_task_does_not_and_has_its_name():
    X = [[RNG.choice("ab"), *"xxxxx"] for _ in range(60)]
    y = [[*"OOOOO", x[0].upper()] for x in X]
    model = l2s.Model(l2s.tasks.pos, extra=ExtraFeatures(templates=["word[-5]"])).fit(X, y)
    assert model.predict(X) == y != l2s.Model(l2s.tasks.pos).fit(X, y).predict(X)
    assert model.weights(X, 1).features["A"][0][0] == "word[i-5]=a"


def test_workers_and_streams(tmp_path, monkeypatch):
    (X, y), extra = data(tag, WORDS), ExtraFeatures([KIND], vector_file(tmp_path / "v.txt"))
    assert l2s.Model(l2s.tasks.pos, n_jobs=2, extra=extra).fit(X[:300], y[:300]).predict(X[300:]) == y[300:]

    class Source:
        def __iter__(self):
            return iter(X[:300])

    monkeypatch.setattr(l2s.data.streams, "WINDOW", 100)
    assert l2s.Model(l2s.tasks.pos, extra=extra).fit(Source(), y[:300]).predict(X[300:]) == y[300:]


def marks(phrases, words):
    return Gazetteer(lexicon_files.read(phrases)[1]).columns(words)[0]


@pytest.mark.parametrize("seed", range(30))
def test_a_gazetteer_marks_the_longest_phrases_from_the_left(seed):
    rng = random.Random(seed)
    phrases = {" ".join(rng.choices(["a", "ab", "b"], k=rng.randint(1, 4))): "x" for _ in range(6)}
    words, expected = rng.choices(["a", "AB", "b"], k=15), []
    while rest := words[len(expected) :]:
        size = max((n for n in range(1, len(rest) + 1) if " ".join(rest[:n]).lower() in phrases), default=0)
        expected += ["O"] if not size else ["U-x"] if size == 1 else ["B-x", *["I-x"] * (size - 2), "L-x"]
    assert marks(phrases, words) == expected


def test_a_phrase_matches_however_it_is_tokenised():
    phrases = {"St. John's": "x", "北京大学": "y", "cafe\u0301": "z"}
    found = marks(phrases, ["St", ".", "John", "'s", "北京", "大学", "CAFÉ"])
    assert found == ["B-x", "I-x", "I-x", "L-x", "B-y", "L-y", "U-z"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.tsv", "New York\tLOC\nRome\tLOC\n\nOslo\tLOC\nBonn\tLOC\nAnn\tPER\n"),
        ("a.txt", "\ufeffLOC\tNew York\r\nLOC\tRome\r\nLOC\tOslo \r\nLOC\tBonn\r\nPER\tAnn"),
        ("a.list", "LOC New York\nLOC Rome\nLOC Oslo\nLOC Bonn\nPER Ann\n"),
        ("a.csv", '"New York",LOC\nRome, LOC\nOslo,LOC\nBonn,LOC\nAnn,PER\n'),
        ("a.tsv", '"New York"\t"LOC"\n"Rome"\t"LOC"\n"Ann"\t"PER"\n'),
        ("a.txt", "New York,LOC\nRome,LOC\nAnn,PER\n"),
        ("a.csv", "type,phrase\nLOC,New York\nLOC,Rome\nLOC,Oslo\nPER,Ann\n"),
        ("a.CSV", "New York;LOC\nRome;LOC\nOslo;LOC\nBonn;LOC\nAnn;PER\n"),
    ],
)
def test_the_forms_of_a_gazetteer(name, text, tmp_path):
    (tmp_path / name).write_text(text, newline="")
    assert marks(tmp_path / name, ["new", "york", "Ann", "Rome"]) == ["B-LOC", "L-LOC", "U-PER", "U-LOC"]


def test_a_phrase_with_no_type_has_its_files_name(tmp_path):
    (tmp_path / "cities.txt").write_text("Washington, D.C.\nRome\n")
    assert marks(tmp_path / "cities.txt", ["Washington", ",", "D.C."]) == ["B-cities", "I-cities", "L-cities"]


def test_numbers_are_clusters_only_if_they_recur(tmp_path):
    (path := tmp_path / "a.txt").write_text("Apollo 11\nBoeing 747\nWindows 95\n")
    assert marks(path, ["Apollo", "11"]) == ["B-a", "L-a"]
    path.write_text("cat 7\ndog 7\ncow 7\nrun 2\nsee 2\n")
    assert lexicon_files.read(path) == ("clusters", {"cat": "7", "dog": "7", "cow": "7", "run": "2", "see": "2"})


def test_an_unseen_word_has_the_mean_of_its_longest_pieces():
    entries = [" un", " unit", "i", "it", "ed", " cat", " Bush", " bush"]
    levels = np.random.default_rng(0).integers(-128, 128, (len(entries), 9)).astype(np.int8)
    words = {"unit": [1], "united": [1, 4], "uni": [0, 2], "uncat!": [0, 5], "Bush": [6], "BUSH": [7]}
    found = Embeddings(keys_of(entries), levels, True).vectors([*words, "??", ""])
    assert (
        abs(found[:-2] - [levels[rows].mean(axis=0) for rows in words.values()]).max() <= 0.5 and not found[-2:].any()
    )


def test_cached_sums_of_vectors_are_the_plain_ones(tmp_path):
    (X, y), extra = data(tag, WORDS), ExtraFeatures(vectors=vector_file(tmp_path / "v.txt"))
    model = l2s.Model(tag, "dagger", extra=extra).fit(X, y)
    for x in X[:30] * 2:
        step = model.trace(x)[1]
        record = model.graph(x).run(l2s.graph.learned).nodes[1]._record
        sums = [sum(amount for _, amount in record.contributions(option)) for option in range(record.size)]
        assert list(step.scores.values()) == pytest.approx(sums, abs=1e-3)


def test_a_hugging_face_models_embeddings_need_no_torch_to_predict(tmp_path):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "##s", *WORDS]
    (folder := tmp_path / "bert").mkdir()
    (folder / "vocab.txt").write_text("\n".join(pieces))
    config = transformers.BertConfig(vocab_size=len(pieces), hidden_size=4, num_hidden_layers=1, num_attention_heads=1)
    bert = transformers.BertModel(config)
    bert.get_input_embeddings().weight.data[7:, 0] = torch.tensor([(KIND[word] == "A") - 0.5 for word in WORDS])
    bert.save_pretrained(folder)
    l2s.Model(l2s.tasks.ner, extra=ExtraFeatures(vectors=folder)).fit(*data(tag, WORDS[:300])).save(tmp_path / "model")
    X, y = data(tag, WORDS[300:330])
    X = [[first, word.title() + "s", last] for first, word, last in X]
    script = f"import l2s, sys; assert l2s.load('model').predict({X}) == {y} and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("v.txt", "a 1 2\nb 1\n", "v.txt:2: a line must have a word and then 2"),
        ("v.txt", "a 1 2\nb 1 nan\n", "v.txt:2"),
        ("v.txt", "9 2\na 1 2\nb 1 3\n", "first line says 9"),
        ("v.txt", "", "fewer than two"),
        ("v.txt", "just some words\n", "v.txt:1"),
        ("v.bin", "", "only vectors in text"),
    ],
)
def test_bad_vectors(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(l2s.FormatError, match=message):
        ExtraFeatures(vectors=tmp_path / name).load()


def test_what_would_be_ignored_is_refused(tmp_path):
    task = l2s.task(tag.function, prepare=lambda x, y: l2s.features.examples_of([[word] for word in x], y))
    for extra in ExtraFeatures([KIND]), ExtraFeatures(vectors=vector_file(tmp_path / "v.txt")):
        with pytest.raises(l2s.L2SError, match="the task ignores"):
            l2s.Model(task, extra=extra).fit(*data(tag, WORDS))
    (tmp_path / "ids.csv").write_text("".join(f"Q{i},{word},A\n" for i, word in enumerate(WORDS)))
    with pytest.raises(l2s.L2SError, match=r"no phrase of lexicon 2 .* read as 'q0'"):
        l2s.Model(tag, extra=ExtraFeatures([KIND, tmp_path / "ids.csv"])).fit(*data(tag, WORDS))
    with pytest.raises(l2s.L2SError, match="give a list"):
        ExtraFeatures("cities.txt")
    with pytest.raises(l2s.L2SError, match="lacks the 1 extra columns"):
        l2s.Model(tag, extra=ExtraFeatures(columns=1)).fit(*data(tag, WORDS))


def command(folder, line):
    return subprocess.run([sys.executable, "-m", "l2s", *line.split()], cwd=folder, text=True, capture_output=True)


ROWS = {
    "conll": ("", "see - O\n{0} {1} B-{1}\n\n", "2", "3"),
    "csv": ("word,kind,tag\n", "see,-,O\n{0},{1},B-{1}\n,,\n", "kind", "tag"),
    "conllu": ("", "1\tsee\t-" + "\t_" * 7 + "\n2\t{0}\t{1}" + "\t_" * 6 + "\tNER=B-{1}\n\n", "lemma", "misc"),
}


@pytest.mark.parametrize("suffix", ROWS)
def test_feature_columns_on_the_command_line(suffix, tmp_path):
    header, rows, column, answer = ROWS[suffix]
    for name, words in ("train", WORDS[:300]), ("test", WORDS[300:]):
        (tmp_path / f"{name}.{suffix}").write_text(header + "".join(rows.format(each, KIND[each]) for each in words))
    (tmp_path / "text.txt").write_text("Some prose, with no columns.")
    assert command(tmp_path, f"train ner train.{suffix} --feature-column {column} -o m").returncode == 0
    assert '"f1": 1.0, "labels"' in command(tmp_path, f"evaluate m test.{suffix} --json").stdout
    assert command(tmp_path, f"predict m test.{suffix} --to jsonl").stdout.count('"score": 0.9') == len(WORDS[300:])
    assert "extra columns" in command(tmp_path, "predict m text.txt").stderr
    assert "is to predict" in command(tmp_path, f"train ner train.{suffix} --feature-column {answer} -o n").stderr


def test_the_other_options_on_the_command_line(tmp_path):
    (tmp_path / "train.conll").write_text("".join(f"see O\n{each} B-{KIND[each]}\n\n" for each in WORDS[:300]))
    (tmp_path / "a.txt").write_text("\n".join(each for each in WORDS if KIND[each] == "A"))
    (tmp_path / "text.txt").write_text(f"see {WORDS[-1]}")
    vector_file(tmp_path / "v.vec", True)
    for options in "--lexicon a.txt --template suffix6", "--vectors v.vec":
        assert command(tmp_path, f"train ner train.conll {options} -o m").returncode == 0
        assert command(tmp_path, "predict m text.txt").stdout.split()[-1] == f"B-{KIND[WORDS[-1]]}"
    assert "same file" in command(tmp_path, "train ner train.conll --lexicon a.txt -o a.txt").stderr
