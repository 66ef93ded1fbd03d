"""What a command checks of the files that it is given, before it reads or writes any."""

import os
import stat
from collections.abc import Iterable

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
