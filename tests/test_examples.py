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
    "name", ["tagger", "easy_first", "parse", "own_parser", "lols", "beam_search", "discrepancy_search", "corrections"]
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


def test_alignment(tmp_path):
    """A word that occurs twice can be placed only by the links before it."""
    rng, rows = random.Random(0), []
    for _ in range(150):
        words = rng.choices("abcdef", k=8)
        order = [*range(cut := rng.randrange(8), 8), *range(cut)]
        links = " ".join(f"{i}-{j}" for j, i in enumerate(order))
        rows.append(f"{' '.join(words)}\t{' '.join('z' + words[i] for i in order)}\t{links}\n")
    (tmp_path / "train").write_text("".join(rows[:100]))
    (tmp_path / "test").write_text("".join(rows[100:]))
    assert score("alignment", tmp_path / "train", tmp_path / "test") < 0.25


def test_horses(tmp_path):
    """The figure is a square of another colour in each image."""
    rng = random.Random(0)
    for name in "train", "test":
        rows = []
        for _ in range(25):
            top, left, colours = rng.randint(2, 4), rng.randint(2, 4), [rng.randbytes(3).hex() for _ in "ab"]
            mask = [0 <= i // 12 - top < 6 and 0 <= i % 12 - left < 6 for i in range(144)]
            rows.append(f"x\t{''.join(colours[each] for each in mask)}\t{''.join(f'{each:d}' for each in mask)}\n")
        (tmp_path / name).write_text("".join(rows))
    assert score("horses", tmp_path / "train", tmp_path / "test") > 0.9


def test_citations(tmp_path):
    """Half of the nodes have no telling word, and their neighbours are of their own class."""
    rng, rows = random.Random(0), []
    for node in range(200):
        neighbours = " ".join(str((node + 2 * step) % 200) for step in (-2, -1, 1, 2))
        words = f"{node % 2} 2" if rng.random() < 0.5 else "2"
        rows.append(f"{node}\t{'train' if node % 5 == 0 else 'test'}\t{node % 2}\t{words}\t{neighbours}\n")
    (tmp_path / "nodes").write_text("".join(rows))
    assert score("citations", tmp_path / "nodes") > 0.95


def test_proteins(tmp_path):
    """A helix is the residues on both sides of a P."""
    rng = random.Random(0)
    for name in "train", "test":
        chains = ["".join(rng.choices("AGVLP", k=30)) for _ in range(30)]
        rows = [[f"{x} {'_h'['P' in chain[max(0, i - 1) : i + 2]]}\n" for i, x in enumerate(chain)] for chain in chains]
        (tmp_path / name).write_text("".join(f"<>\n{''.join(each)}<end>\n" for each in rows))
    assert score("proteins", tmp_path / "train", tmp_path / "test") > 0.95
