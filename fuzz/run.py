"""Fuzzes a reader or the model loader. Usage: run.py TARGET CORPUS_FOLDER [libFuzzer options], or TARGET CASE_FILE."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["l2s"]):
    import commands
    import models
    import readers

    import l2s


def main() -> None:
    name, place = sys.argv[1], Path(sys.argv[2])
    target, seeds = {"model": (models.load_and_predict, models.SEEDS), **readers.TARGETS, **commands.TARGETS}[name]
    if place.is_dir():
        for number, seed in enumerate(seeds):
            (place / f"seed-{number}").write_bytes(seed)

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "case")

        def run(data: bytes) -> None:
            with suppress(l2s.L2SError):
                target(path, data)
            path.unlink(missing_ok=True)  # a new file is far quicker to write than a truncated one

        atheris.Setup([sys.argv[0], *sys.argv[2:]], run)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
