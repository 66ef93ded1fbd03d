"""Tasks describe themselves, so nothing outside `l2s/tasks` needs to know them, and they need nothing private."""

import ast
import importlib
import json
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from toys import tagging

import l2s
from l2s.task import Description

PACKAGE = Path(l2s.__file__).parent
TASKS = sorted((PACKAGE / "tasks").rglob("*.py"))
OTHERS = sorted(set(PACKAGE.rglob("*.py")) - set(TASKS))
TRAIN, TEST = l2s.datasets.sample("train"), l2s.datasets.sample("test")

NEW_TASK = """
from l2s.features import words
from l2s.metrics import span_scores
from l2s.task import Description, task


def is_sound(setup):
    return setup == "sound"


@task(prepare=words, setup=lambda X, y: "sound", metrics=span_scores, defaults={"algorithm": "dagger"})
@Description("spans", is_sound=is_sound)
def chunk(search, examples):
    return [search.predict(example, example.label) for example in examples]
"""


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def nodes(path):
    return ast.walk(ast.parse(path.read_text()))


def test_a_new_bundled_task_touches_only_its_folder(tmp_path):
    folder = shutil.copytree(PACKAGE, tmp_path / "l2s") / "tasks"
    (folder / "chunk.py").write_text(NEW_TASK)
    with (folder / "__init__.py").open("a") as stream:
        stream.write("from l2s.tasks.chunk import chunk\nBUNDLED['chunk'] = chunk\n")
    assert "chunk" in python(tmp_path, "-m", "l2s", "train", "--help")
    python(tmp_path, "-m", "l2s", "train", "chunk", TRAIN, "-o", "model")
    assert "NER=B-" in python(tmp_path, "-m", "l2s", "predict", "model", TEST)
    assert json.loads(python(tmp_path, "-m", "l2s", "evaluate", "model", TRAIN, "--json"))["f1"] > 0.9
    pytest.importorskip("spacy")
    script = """
import spacy, l2s.integrations.spacy
nlp = spacy.blank("en")
nlp.add_pipe("l2s", config={"model": "model"})
nlp.to_disk("pipeline")
print(spacy.load("pipeline")("Maria lives in New York.").ents)
"""
    assert "New York" in python(tmp_path, "-c", script)
    (folder / "chunk.py").write_text(NEW_TASK.replace('== "sound"', '== "other one"'))
    with pytest.raises(AssertionError, match="its setup does not suit the task 'chunk'"):
        python(tmp_path, "-m", "l2s", "predict", "model", TEST)


def test_no_other_code_names_a_bundled_task():
    """But for those that choose tasks to run."""
    names, naming = {*l2s.tasks.BUNDLED, "tagger"}, set()
    for path in OTHERS:
        for node in nodes(path):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("l2s.tasks"):
                is_named = node.module != "l2s.tasks" or any(each.name in names for each in node.names)
            elif isinstance(node, ast.Compare):
                is_named = any(re.search(rf"\.name [=!]= '{name}'", ast.unparse(node)) for name in names)
            else:
                is_named = isinstance(node, ast.Attribute) and node.attr in names
                is_named = is_named and ast.unparse(node.value).endswith("tasks")
            if is_named:
                naming.add(path.relative_to(PACKAGE).as_posix())
    assert naming == {
        "cli/demo.py",
        "cli/segmenters.py",
        "integrations/sklearn/tagger.py",
        "integrations/spacy/factories.py",
    }


def test_bundled_tasks_import_only_what_is_public_and_documented():
    page = (Path(__file__).parent.parent / "docs/tasks.md").read_text()
    documented = dict(re.findall(r"^\| `(l2s\.[\w.]+)` \|(.*)", page, re.MULTILINE))
    for path in TASKS:
        for node in nodes(path):
            if isinstance(node, ast.Import):
                assert not any(each.name.startswith("l2s") for each in node.names), path
            elif isinstance(node, ast.ImportFrom) and re.match(r"l2s\b(?!\.tasks\b)", node.module):
                for each in node.names:
                    assert each.name in importlib.import_module(node.module).__all__, (path, each.name)
                    assert re.search(rf"`{each.name}[`(]", documented[node.module]), (path, each.name)
    for path in (PACKAGE / "tasks").rglob("*.pxd"):
        assert not re.search(r"\bl2s\.(?!tasks\.)", path.read_text()), path


def test_a_description_belongs_to_the_function():
    ner = l2s.tasks.ner
    assert replace(ner, history=2).description is l2s.task(ner.function).description is ner.description
    assert replace(ner, function=tagging).description == l2s.task(tagging).description == Description()
    assert ner.signature().keys() == {"name", "history", "templates", "actions"}


def test_a_task_of_your_own_may_describe_itself(tmp_path):
    (tmp_path / "own.py").write_text(NEW_TASK)
    python(tmp_path, "-m", "l2s", "train", "own.py:chunk", TRAIN, "-o", "model")
    assert "NER=B-" in python(tmp_path, "-m", "l2s", "predict", "model", TEST, "--task", "own.py:chunk")
    exec(NEW_TASK, scope := {"__name__": "__main__"})
    assert pickle.loads(pickle.dumps(scope["chunk"])).description.output == "spans"


def test_a_bad_description_is_refused():
    with pytest.raises(l2s.L2SError, match="output is 'trees'; it must be one of"):
        Description("trees")
    with pytest.raises(l2s.L2SError, match=r"put it below @l2s\.task"):
        Description("tags")(l2s.task(tagging))


@pytest.mark.parametrize(
    "module, name",
    [
        ("tagging", "pos"),
        ("entities", "ner"),
        ("parsing", "parse"),
        ("relation_extraction", "relations"),
        ("labelling", "sequence"),
        ("labelling", "classify"),
    ],
)
def test_a_bundled_task_pickles_by_name(module, name):
    task = l2s.tasks.BUNDLED[name]
    assert pickle.loads(pickle.dumps(task)) is task
    assert pickle.loads(f"cl2s.task\n_named\n(Vl2s.tasks.{module}\nV{name}\ntR.".encode()) is task  # as released
    copy = pickle.loads(pickle.dumps(replace(task, history=3)))
    assert copy.history == 3 and copy.description is task.description
