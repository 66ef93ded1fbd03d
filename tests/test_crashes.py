"""No call of the public API may crash the interpreter. `make asan` also sees the faults that happen not to."""

import subprocess
import sys

import odd_calls
import pytest


@pytest.mark.parametrize("name", odd_calls.SCENARIOS)
def test_the_interpreter_survives(name, tmp_path):
    if name.startswith("sklearn"):
        pytest.importorskip("sklearn")
    command = [sys.executable, "-X", "faulthandler", "-W", "ignore", odd_calls.__file__, name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[:3000]
