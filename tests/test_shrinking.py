import subprocess
import sys

import numpy as np
import pytest
from toys import classify

import l2s
from l2s.formats import conllu, model_file

TRAIN, TEST = l2s.datasets.sample("train"), l2s.datasets.sample("test")


def trees(path):
    sentences = list(conllu.read(path))
    arcs = [list(zip(each.heads(), each.column("deprel"), each.column("upos"), strict=True)) for each in sentences]
    return [each.words for each in sentences], arcs


@pytest.fixture(scope="module")
def parser():
    return l2s.Model(l2s.tasks.parse).fit(*trees(TRAIN))


def test_to_a_size(parser, tmp_path):
    (X, y), before = trees(TEST), parser.size()
    small = parser.shrunk(before / 4e6)
    small.save(tmp_path / "model")
    assert before / 5 < small.size() == (tmp_path / "model").stat().st_size <= before / 4 and parser.size() == before
    assert small.setup["tagger"].size() < parser.setup["tagger"].size() / 2
    loaded = l2s.load(tmp_path / "model")
    assert loaded.confidences(X) == small.confidences(X)
    assert loaded.evaluate(X, y)["las"] > parser.evaluate(X, y)["las"] - 0.03
    assert loaded.partial_fit(X * 5, y * 5).evaluate(X, y)["las"] > 0.97


@pytest.mark.parametrize("tolerance", [0.005, 0.05])
def test_to_a_loss_on_dev(parser, tolerance):
    small = parser.shrunk(dev=(dev := trees(TRAIN)), tolerance=tolerance)
    assert small.evaluate(*dev)["las"] >= parser.evaluate(*dev)["las"] - tolerance and small.size() < parser.size() / 2


def test_a_number_counts_by_its_size():
    rng = np.random.default_rng(0)
    X = [({"big": 1e6 * value, f"noise {i}": 1}, bool(value > 0)) for i, value in enumerate(rng.normal(size=500))]
    model = l2s.Model(classify, "dagger").fit(X)
    small = model.shrunk(dev=(X, None), tolerance=0.05)
    assert small.size() < model.size() / 1.5 and small.predict([({"big": -1e6}, None), ({"big": 1e6}, None)]) == [
        False,
        True,
    ]


def test_what_cannot_be_done_is_refused(parser):
    for arguments, message in [({}, "either"), ({"megabytes": 1e-4}, "cannot fit"), ({"dev": [1]}, "pair")]:
        with pytest.raises(l2s.L2SError, match=message):
            parser.shrunk(**arguments)


def test_arrays_of_few_values_are_stored_smaller_and_exactly(tmp_path):
    rng = np.random.default_rng(0)
    arrays = [rng.choice(np.float32([0, -0.0, 1.5, np.inf]), (2, 9000)), rng.integers(0, 256, 9000).astype(np.uint16)]
    model_file.write(tmp_path / "file", arrays, None)
    found = model_file.read(tmp_path / "file", list, None)
    assert [(a.tobytes(), a.shape, a.dtype) for a in found] == [(a.tobytes(), a.shape, a.dtype) for a in arrays]
    assert (tmp_path / "file").stat().st_size < 29_000


def test_the_command_line(tmp_path):
    def command(*arguments):
        return subprocess.run([sys.executable, "-m", "l2s", *arguments], cwd=tmp_path, text=True, capture_output=True)

    command("train", "pos", TRAIN, "-o", "m")
    for name, options in ("a", ["--megabytes", "0.05"]), ("b", ["--dev", TEST, "--tolerance", "1"]):
        assert command("shrink", "m", "-o", name, *options).returncode == 0
        assert (tmp_path / name).stat().st_size <= 50_000 and command("evaluate", name, TEST).returncode == 0
    command("train", "parse", TRAIN, "-o", "parser")
    assert command("shrink", "parser", "--dev", TRAIN, "--tolerance", "2", "-o", "d").returncode == 0
    assert command("shrink", "m", "-o", "c").returncode == 2
    assert "same file" in command("shrink", "m", "-o", "m", "--megabytes", "1").stderr
