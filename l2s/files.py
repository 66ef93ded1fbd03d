"""Writing a file so that a failure leaves the earlier one whole."""

from __future__ import annotations

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# These name an open descriptor. Even where that leads to a regular file, the file is not ours to replace.
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open `path` for bytes, which take the place of its content only if the block succeeds.

    An existing file keeps its mode, and a symbolic link is written through. A device or a FIFO cannot be
    replaced, so it is simply opened.
    """
    path = os.fspath(path)
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        if not os.path.basename(path):
            raise
        mode = None
    if mode is not None and (not stat.S_ISREG(mode) or path.startswith(_DESCRIPTORS)):
        with io.BufferedWriter(_File(path, "a", shown_as=path)) as stream:
            yield stream
        return
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)

    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".l2s-{os.urandom(8).hex()}.tmp")
    try:
        with io.BufferedWriter(_File(temporary, "x", shown_as=path), buffer_size=1 << 18) as stream:
            if mode is not None:
                with _naming(path):
                    os.chmod(temporary, stat.S_IMODE(mode))
            yield stream
        with _naming(path):
            # By name, since the caller may have closed the stream.
            with open(temporary, "r+b") as written:
                os.fsync(written.fileno())
            os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


class _File(io.FileIO):
    """A file whose errors, such as a full disk, carry the user's path."""

    def __init__(self, path: str, mode: str, shown_as: str) -> None:
        self._shown_as = shown_as
        with _naming(shown_as):
            super().__init__(path, mode)

    def write(self, data: ReadableBuffer, /) -> int:
        with _naming(self._shown_as):
            return super().write(data)
