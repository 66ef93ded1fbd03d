"""Where the commands write, and how they end."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import l2s

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
TEXT = l2s.datasets.sample("test").read_text()
OWN = """import os, time, l2s
@l2s.task(prepare=l2s.features.words)
def tag(search, examples):
    {}
"""


@pytest.fixture(scope="module")
def model():
    return l2s.Model(l2s.tasks.pos).fit([["a", "b"]], [["NOUN", "VERB"]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    model.save("m")
    for name in ("a.conllu", "dev.conllu"):
        Path(name).write_text(TEXT)
    Path("own.py").write_text(OWN.format("raise EOFError('cut short')"))


def shell(line):
    script = f'set -o pipefail; l2s() {{ "{sys.executable}" -m l2s "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=120)


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.name != "__pycache__"}


@pytest.mark.parametrize(
    "line, message",
    [
        ("train pos a.conllu -o soft", "same file as a.conllu"),
        ("train pos a.conllu --dev dev.conllu -o ./dev.conllu", "same file as dev.conllu"),
        ("train pos - -o hard < a.conllu", "same file as <stdin>"),
        ("train own.py:tag a.conllu -o own.py", "same file as own.py"),
        ("train pos a.conllu --checkpoint hard -o new", "same file as a.conllu"),
        ("train pos a.conllu --checkpoint new -o new", "same file as new"),
        ("predict m a.conllu -o m", "same file as m"),
        ("predict m a.conllu >> hard", "standard output is the same file"),
        ("predict m a.conllu -o /dev/stdout >> m", "same file as m"),
        ("evaluate m a.conllu >> soft", "standard output is the same file"),
        ("explain m soft -o a.conllu", "same file as soft"),
        ("train pos - --dev - -o new < a.conllu", "only once"),
        ("train pos a.conllu -o new --checkpoint nowhere/state", "cannot write nowhere/state"),
        ("train pos a.conllu -o /dev/fd/7 7< dev.conllu", "cannot write /dev/fd/7"),
        ("train own.py:tag a.conllu -o new", "own.py:4: EOFError: cut short"),
    ],
)
def test_a_refusal_is_one_line_before_any_training_and_changes_nothing(line, message):
    os.symlink("a.conllu", "soft")
    os.link("a.conllu", "hard")
    before, done = contents(), shell(f"l2s {line}")
    assert (done.returncode, done.stderr.count("\n"), contents()) == (1, 1, before)
    assert message in done.stderr


def test_a_model_can_be_piped():
    done = shell("l2s train pos a.conllu -o - | l2s predict - a.conllu")
    assert (done.returncode, done.stdout) == (0, TEXT)
    assert not Path("-").exists()


def test_a_device_may_be_both_read_and_written():
    assert shell("l2s predict m /dev/null -o /dev/null").returncode == 0


def test_a_closed_pipe_has_the_usual_status():
    Path("a.conllu").write_text(TEXT * 100)
    done = shell("l2s predict m a.conllu | head -c 1")
    assert (done.returncode, done.stderr) == (141, "")


def test_a_fifo_is_read_once():
    Path("lines").write_text("a b\n\nb a b\n\n" * 10_000)
    done = shell("mkfifo in.txt; cat lines > in.txt & l2s predict m in.txt")
    assert done.stdout.count("\n\n") == 20_000


def test_a_full_temporary_folder_is_named(tmp_path):
    Path("a.conllu").write_text(TEXT * 20)
    small_window = "import l2s.cli, l2s.data.streams; l2s.data.streams.WINDOW = 50; l2s.cli.main()"
    done = shell(f"ulimit -f 1; TMPDIR={tmp_path} {sys.executable} -c '{small_window}' train pos a.conllu -o new")
    [line] = done.stderr.splitlines()
    assert line.startswith(f"l2s: {tmp_path}: ") and "TMPDIR" in line


def test_want_of_memory_is_one_line():
    script = "import l2s.cli; l2s.Model.fit = lambda *_, **__: bytes(2**60); l2s.cli.main()"
    [line] = shell(f"{sys.executable} -c '{script}' train pos a.conllu -o new").stderr.splitlines()
    assert line.startswith("l2s: out of memory")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(name):
    before, command = contents(), [sys.executable, "-m", "l2s", "predict", "m", "-", "-o", "dev.conllu"]
    default = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}  # the tests may run under nohup
    with subprocess.Popen(command, stdin=subprocess.PIPE, **default) as process:
        process.stdin.write(TEXT.encode() * 100)  # more than a pipe holds, so predictions have begun
        process.stdin.flush()
        wait_for(lambda: list(Path().glob(".l2s-*")))
        process.send_signal(number := getattr(signal, name))
        assert process.wait() == 128 + number
    assert contents() == before


def test_a_signal_ends_the_workers():
    body = "if os.getppid() != {}: open(f'{{os.getpid()}}.pid', 'w').close(); time.sleep(100)\n    "
    body += "return [search.predict(each, each.label) for each in examples]"
    Path("own.py").write_text(OWN.format(body.format(os.getpid())))
    command = [sys.executable, "-m", "l2s", "train", "own.py:tag", "a.conllu", "--jobs", "2", "-o", "new"]
    with subprocess.Popen(command) as process:
        wait_for(lambda: list(Path().glob("*.pid")))
        process.terminate()
        assert process.wait(60) == 143
    for worker in Path().glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker.stem), 0)
