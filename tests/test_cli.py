import gzip
import json
import subprocess
import sys
from pathlib import Path

import conllu
import pytest

import l2s
from l2s.cli import main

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
    shown = l2s_command("demo").stdout
    assert all(part in shown for part in ["Maria/PROPN said/VERB", "[LOC New York]", "|-- Maria (nsubj)"])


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
        ("evaluate {model} {test} --column upos", 1, "does not know most of the tags in UPOS"),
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


def test_workers_checkpoints_and_a_streamed_file(tmp_path):
    big, model, own = (
        tmp_path / "big.conllu",
        tmp_path / "model",
        Path(__file__).parent.parent / "examples/tagger.py:tag",
    )
    big.write_text(TRAIN.read_text() * 4)
    small_window = "import l2s.cli, l2s.data.streams; l2s.data.streams.WINDOW = 200; l2s.cli.main()"
    train = [sys.executable, "-c", small_window, "train", own, big, "-o", model, "--jobs", "2", "--epochs"]
    for epochs, shown in (("1", "epoch 1/1"), ("2", "epoch 2/2")):
        done = subprocess.run([*train, epochs, "--checkpoint", tmp_path / "state"], capture_output=True, text=True)
        assert done.stderr.count("training loss") == 1 and shown in done.stderr
    resumed = model.read_bytes()
    subprocess.run([*train, "2"], check=True)
    assert model.read_bytes() == resumed
    alone, shared = (l2s_command("predict", model, big, "--task", own, "--jobs", jobs).stdout for jobs in (1, 2))
    assert alone == shared
    assert json.loads(l2s_command("evaluate", model, big, "--task", own, "--json").stdout)["accuracy"] > 0.95


def test_an_exception_in_a_worker_is_one_line(tmp_path):
    (tmp_path / "own.py").write_text("import l2s\n@l2s.task(prepare=zip)\ndef tag(search, examples):\n    1 / 0\n")
    done = l2s_command("train", f"{tmp_path}/own.py:tag", TRAIN, "-o", tmp_path / "model", "--jobs", 2, status=1)
    assert done.stderr == f"l2s: {tmp_path}/own.py:4: ZeroDivisionError: division by zero\n"


@pytest.mark.parametrize("extra", ["sklearn", "spacy"])
def test_a_missing_extra_gives_the_command_that_installs_it(extra):
    script = f"import sys; sys.modules['{extra}'] = None; import l2s.integrations.{extra}"
    message = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert message.endswith(f"pip install 'learning-to-search[{extra}]'\n")


def test_a_closed_pipe_is_silent(tagger, tmp_path):
    (tmp_path / "long.conllu").write_text(TRAIN.read_text() * 20)
    command = [sys.executable, "-m", "l2s", "predict", tagger, tmp_path / "long.conllu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_import_leaves_the_heavy_libraries_alone():
    script = "import sys, l2s; print(*set(sys.argv) & set(sys.modules))"
    heavy = [
        "scipy",
        "tqdm",
        "click",
        "pooch",
        "joblib",
        "cloudpickle",
        "sklearn",
        "spacy",
        "dask",
        "ray",
        "torch",
        "transformers",
    ]
    assert subprocess.check_output([sys.executable, "-c", script, *heavy]).split() == []


def test_the_tagger_on_a_real_treebank(data, tmp_path):
    l2s_command("train", "pos", data / "ud-ewt/train.conllu.gz", "-o", tmp_path / "model")
    scores = l2s_command("evaluate", tmp_path / "model", data / "ud-ewt/dev.conllu.gz", "--json").stdout
    assert json.loads(scores)["accuracy"] > 0.951


NAMES = "-DOCSTART- -X- O\n\n" + "Ann NNP B-PER\nleft VBD O\nOslo NNP B-LOC\n\n" * 3
RECORD = {"tokens": ["Ann", "of", "Oslo"], "tags": ["U-Peop", "O", "U-Loc"]}
LINKED = {**RECORD, "relations": [{"head": 0, "tail": 1, "type": "Live_In"}]}
OWN = """import l2s
@l2s.task(prepare=l2s.features.words)
def tag(search, examples):
    tags = [search.predict(ex, ex.label) for ex in examples]
    search.loss(sum(tag != ex.label for tag, ex in zip(tags, examples)))
    return tags
joined = l2s.task(lambda search, examples: " ".join(tag(search, examples)), prepare=tag.prepare)
broken = l2s.task(lambda search, examples: 1 / 0, prepare=tag.prepare)
unprepared = l2s.task(tag.function)
"""
FILES = {
    "names.txt": NAMES,
    "names.train": NAMES,
    "plain.TXT": "Ann left Oslo\n\nAnn left\n",
    "either.txt": "Ann left Oslo\nAnn left Lima\n",
    "swapped.conll": "".join(f"N word{i}\n" for i in range(99)),
    "trees.conll": TEST.read_text(),
    "test.conllu": TEST.read_text(),
    "train.conllu": TRAIN.read_text(),
    "bare.conllu": "1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n",
    "headless.conllu": "1\ta\t_\tX\t_\t_\t_\troot\t_\t_\n",
    "cycle.conllu": "# sent_id = s9\n1\ta\t_\tX\t_\t_\t2\tdep\t_\t_\n2\tb\t_\tX\t_\t_\t1\tdep\t_\t_\n",
    "linked.json": json.dumps([LINKED] * 3),
    "unlinked.json": json.dumps([RECORD]),
    "own.py": OWN,
    "unfinished.py": "def tag(\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, among FILES, and returns what it printed."""

    def run(line):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["l2s", *line.split()])
        main()
        return capsys.readouterr().out

    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return run


def test_entities_in_columns_and_text(run):
    run("train ner names.txt --dev names.train -o m")
    assert run("predict m names.txt").startswith("-DOCSTART- -X- O O\n\nAnn NNP B-PER B-PER\nleft VBD O O\n")
    assert run("predict m plain.TXT") == "Ann\tB-PER\nleft\tO\nOslo\tB-LOC\n\nAnn\tB-PER\nleft\tO\n\n"
    assert ["LOC", "1.0000", "1.0000", "1.0000", "3"] in map(str.split, run("evaluate m names.txt").splitlines())


def test_entities_in_conllu_leave_the_rest_of_misc(run):
    run("train ner train.conllu -o m")
    Path("in").write_text(TEST.read_text().replace("NER=B-PER", "NER=B-X|A=b"))
    assert run("predict m in") == TEST.read_text().replace("NER=B-PER", "A=b|NER=B-PER")


def test_the_model_remembers_its_format_and_columns(run):
    run("train pos names.train --tag-column 2 -o m")
    assert set(json.loads(run("evaluate m names.train --json"))["labels"]) == {"NNP", "VBD"}
    assert "left VBD O VBD\n" in l2s_command("predict", "m", "-", input=NAMES).stdout
    assert conllu.parse(run("predict m plain.TXT --column xpos"))[0][1]["xpos"] == "VBD"


def test_a_parser_needs_only_words(run):
    run("train parse train.conllu --epochs 3 -o m")
    assert json.loads(run("evaluate m trees.conll --json"))["las"] > 0.8
    Path("in.txt").write_text("Maria opened a small office .\n")
    [sentence] = conllu.parse(run("predict m in.txt"))
    assert [sentence[0][name] for name in ("upos", "xpos", "head", "deprel")] == ["PROPN", "NNP", 2, "nsubj"]


def test_a_parser_with_gold_tags_needs_no_notes(run):
    run("train parse train.conllu --gold-tags --epochs 3 -o m")
    scores = run("evaluate m test.conllu --gold-tags")
    model = l2s.load("m")
    model.notes.clear()
    model.save("m")
    assert run("evaluate m test.conllu") == scores
    assert len(conllu.parse(run("predict m test.conllu"))) == 20


def test_relations(run):
    run("train relations linked.json -o m")
    assert json.loads(run("predict m unlinked.json")) == [LINKED]
    assert "Live_In" in run("evaluate m linked.json")


def test_a_task_of_ones_own(run):
    run("train own.py:tag names.txt -o m")
    assert "Oslo NNP B-LOC B-LOC" in run("predict m names.txt --task own.py:tag")
    assert json.loads(run("evaluate m names.txt --task own.py:tag --json"))["accuracy"] == 1


@pytest.mark.parametrize(
    "trained, line, message",
    [
        ("", "train nre names.txt", "choose from pos, ner"),
        ("", "train ner names.txt --tag-column 2", "names.txt:3: 'NNP' is not an entity tag"),
        ("", "train ner bare.conllu", "bare.conllu:1: no word of the file is in an entity"),
        ("", "train pos swapped.conll", "swapped.conll:1: column 2 looks like words"),
        ("", "train pos trees.conll --format columns", "trees.conll:4: column 1 numbers the words"),
        ("", "train pos plain.TXT --format text", "has no labels"),
        ("", "train ner names.txt --gold-tags", "--gold-tags does not apply"),
        ("", "train ner test.conllu --column xpos", "--column does not apply"),
        ("", "train pos test.conllu --word-column 2", "--word-column does not apply"),
        ("", "train parse names.txt --format columns", "parse cannot read columns"),
        ("", "train parse cycle.conllu", "cycle.conllu:2: sentence s9 is not a tree"),
        ("", "train parse headless.conllu", "headless.conllu:1: the sentence is not a tree"),
        ("", "train relations unlinked.json", 'unlinked.json:1: the sentence has no "relations"'),
        ("", "train absent.py:tag names.txt", "absent.py: No such file"),
        ("", "train unfinished.py:tag names.txt", "unfinished.py:1: SyntaxError"),
        ("", "train own.py:absent names.txt", "own.py has no task 'absent'"),
        ("", "train own.py:joined names.txt", "one string for each word"),
        ("", "train own.py:broken names.txt", "own.py:8: ZeroDivisionError"),
        ("", "train own.py:unprepared names.txt", "would never see the tags"),
        ("own.py:tag names.txt", "predict m names.txt", "--task FILE.py:FUNCTION"),
        ("ner names.txt", "predict m either.txt", "give --format prose, text or columns"),
        ("parse test.conllu", "predict m test.conllu --gold-tags", "--gold-tags does not apply"),
        ("parse test.conllu --gold-tags", "predict m bare.conllu", "bare.conllu:1: the word 'a' has no UPOS"),
        ("parse test.conllu --gold-tags", "predict m plain.TXT --format text", "--gold-tags cannot read text"),
    ],
)
def test_a_file_or_option_that_does_not_fit_the_task_is_refused(run, capsys, trained, line, message):
    if trained:
        run(f"train {trained} --epochs 1 -o m")
    with pytest.raises(SystemExit, match="1"):
        run(f"{line} -o out")
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "task, options, trainer, beam",
    [
        ("pos", ["--beam", 3], l2s.BeamSoftmax, 3),
        ("ner", ["--beam", "exact"], l2s.CRF, "exact"),
        ("parse", ["--beam", 8, "--gold-tags"], l2s.BeamSoftmax, 8),
        ("parse", ["--beam", 2, "--gold-tags"], l2s.DAgger, 2),
        ("pos", ["--beam", 4, "--algorithm", "dagger"], l2s.DAgger, 4),
    ],
)
def test_a_beam_picks_a_trainer_and_is_remembered(tmp_path, task, options, trainer, beam):
    said = l2s_command("train", task, TRAIN, *options, "--epochs", 3, "-o", tmp_path / "model").stderr
    assert (f"training with {trainer.__name__}(" in said) == ("--algorithm" not in options)
    model = l2s.load(tmp_path / "model")
    assert (type(model.algorithm), model.beam) == (trainer, beam)
    assert json.loads(l2s_command("evaluate", tmp_path / "model", TEST, "--json", "--beam", 5).stdout)["loss"] < 1
    assert "beam is 'wide'" in l2s_command("predict", tmp_path / "model", TEST, "--beam", "wide", status=1).stderr


def test_explain(tagger, tmp_path):
    l2s_command("explain", tagger, TEST, "--limit", 2, "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert (page.count("<h3>"), "Maria said that" in page, 'class="reference"' in page) == (2, True, True)
    table = l2s_command("explain", tagger, "-", "--format", "text", input="Maria said\n").stdout
    assert [line.split()[:3] for line in table.splitlines()[3:5]] == [["0", "Maria", "NNP"], ["1", "said", "VBD"]]


def test_a_tagger_is_not_scored_on_another_column(run, capsys):
    run("train pos names.txt --tag-column 2 -o m")
    with pytest.raises(SystemExit):
        run("evaluate m names.txt --tag-column 3")
    assert "names.txt:3: the model does not know most of the tags in column 3" in capsys.readouterr().err
