"""What a command checks of the files that it is given, before it reads or writes any."""

import glob
import os
import stat
import sys
from collections.abc import Iterable

from l2s import datasets
from l2s.errors import L2SError
from l2s.files import require_writable
from l2s.formats.streams import display_name


def require_output(output: str, inputs: Iterable[str | None]) -> None:
    """Refuse an output that cannot be written, or that is one of the inputs under any name."""
    paths = [path for path in inputs if path is not None]
    if paths.count("-") > 1:
        raise L2SError("standard input can be read only once; give - for one file, and name the other")
    if written := _identity(output, 1):
        for path in paths:
            if _identity(path, 0) == written:
                name = "standard output" if output == "-" else output
                raise L2SError(
                    f"{name} is the same file as {display_name(path)}, which this command reads; write to another file"
                )
    if output != "-":
        require_writable(output)


def resolved(name: str, split: str) -> str:
    """A path as it is. A corpus of `l2s.datasets`, such as ud-ewt or ud-ewt:dev, stands for one of its files."""
    corpus, _, named = name.partition(":")
    if corpus not in datasets.CORPORA or os.path.isfile(name):
        return name
    path, terms = datasets.fetch(corpus, named or split), datasets.CORPORA[corpus]
    print(f"{corpus}:{named or split} is by {terms.credit}. Licence: {terms.licence}.", file=sys.stderr)
    return os.fspath(path)


def expanded(names: Iterable[str]) -> list[str]:
    """The files that these names stand for. A folder's are all but the hidden ones, at any depth, in order."""
    files = []
    for name in names:
        if not os.path.isdir(name):
            files.append(resolved(name, "test"))
        elif found := sorted(filter(os.path.isfile, glob.glob(os.path.join(glob.escape(name), "**"), recursive=True))):
            files += found
        else:
            raise L2SError(f"the folder {name} has no files")
    return files


def encoder_files(encoder: str | None) -> list[str]:
    """The files of an encoder that is given as a folder."""
    return [each.path for each in os.scandir(encoder)] if encoder and os.path.isdir(encoder) else []


def _identity(path: str, descriptor: int) -> tuple[int, int] | str | None:
    """What all the names of a file share. A terminal or a socket, which may be both read and written, has none."""
    try:
        status = os.stat(descriptor if path == "-" else path)
    except OSError:
        return None if path == "-" else os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode) else None
