import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def score(name, *arguments):
    return float(subprocess.check_output([sys.executable, EXAMPLES / f"{name}.py", *arguments]).split()[-1])


@pytest.mark.parametrize(
    "name", ["tagger", "easy_first", "parse", "own_parser", "lols", "beam_search", "discrepancy_search"]
)
def test_on_the_sample(name):
    assert score(name) > 0.85


def test_bandit():
    lines = subprocess.check_output([sys.executable, EXAMPLES / "bandit.py"], text=True).splitlines()
    assert float(lines[-1].split()[-1]) > float(lines[0].split()[-1])


def test_lols_table():
    table = subprocess.check_output([sys.executable, EXAMPLES / "lols_table.py"], text=True).splitlines()
    assert float(table[3].split("|")[4]) > 80 > 30 > float(table[-1].split()[-1])


def test_ner(tmp_path):
    (tmp_path / "data").write_text("Ann B-PER\nleft O\nNew B-LOC\nYork I-LOC\n\n" * 3)
    assert score("ner", tmp_path / "data", tmp_path / "data") == 1


def test_ocr(tmp_path):
    rng, rows = random.Random(0), []
    glyphs = {letter: [rng.random() < 0.3 for _ in range(128)] for letter in "abc"}
    for word in range(50):
        for position, letter in enumerate(rng.choices("abc", k=3), 1):
            pixels = [int(pixel != (rng.random() < 0.05)) for pixel in glyphs[letter]]
            following = -1 if position == 3 else len(rows) + 2
            rows.append([len(rows) + 1, letter, following, word, position, word % 10, *pixels, "\n"])
    (tmp_path / "letter.data").write_text("".join("\t".join(map(str, row)) for row in rows))
    assert score("ocr", tmp_path / "letter.data") > 0.9


@pytest.mark.parametrize("name", ["relations", "constraints"])
def test_relations(name, tmp_path):
    record = {"tokens": ["Ann", "of", "Oslo"], "tags": ["U-Peop", "O", "U-Loc"]}
    record["relations"] = [{"head": 0, "tail": 1, "type": "Live_In"}]
    (tmp_path / "data.json").write_text(json.dumps([record] * 3))
    assert score(name, tmp_path / "data.json", tmp_path / "data.json") == 1


def test_balance():
    lines = subprocess.check_output([sys.executable, EXAMPLES / "balance.py"], text=True).splitlines()
    greedy, plain, with_sizes = (float(line.split()[-1]) for line in lines)
    assert with_sizes < 0.8 * min(greedy, plain)


def test_knapsack():
    lines = subprocess.check_output([sys.executable, EXAMPLES / "knapsack.py"], text=True).splitlines()
    greedy, learned = (float(line.split()[-1]) for line in lines)
    assert learned > greedy > 220


def test_multilabel(tmp_path):
    rng = random.Random(0)
    header = "% Two signs, and whether both are positive\n@relation signs\n\n"
    header += "".join(f"@attribute {name} numeric\n" for name in "xy")
    header += "".join(f"@attribute {name} {{0,1}}\n" for name in ("right", "up", "both"))
    for name in ("train", "test"):
        points = [[rng.choice([-1, 1]) * rng.uniform(0.5, 1) for _ in "xy"] for _ in range(100)]
        rows = [f"{x},{y},{x > 0:d},{y > 0:d},{min(x, y) > 0:d}\n" for x, y in points]
        (tmp_path / name).write_text(header + "\n@data\n" + "".join(rows))
    assert score("multilabel", tmp_path / "train", tmp_path / "test", "3") > 0.95
