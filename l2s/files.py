"""Writing a file so that a failure leaves the earlier one whole."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO

from l2s.errors import L2SError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# What a rename gives onto a bind mount, or onto another user's file in a sticky folder.
_IRREPLACEABLE = (errno.EBUSY, errno.EXDEV, errno.EPERM, errno.EACCES)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open `path` for bytes, which take the place of its content only if the block succeeds.

    An existing file keeps its mode, owner and links: where a rename cannot do that, the finished bytes are copied
    into it. A device, a FIFO or an open descriptor such as /dev/stdout is simply written.
    """
    path = os.fspath(path)
    old, descriptor = _status(path), _descriptor(path)
    if descriptor is not None or (old and not stat.S_ISREG(old.st_mode)):
        with io.BufferedWriter(_File(path if descriptor is None else descriptor, "w", shown_as=path)) as stream:
            yield stream
        return
    target = os.path.realpath(path)
    with _draft(path, old) as draft:
        with io.BufferedWriter(draft, buffer_size=1 << 18) as stream:
            yield stream
        with _naming(path):
            if not _renamed(draft.name, target, old):
                _copy(draft.name, target)


def require_writable(path: str | os.PathLike[str]) -> None:
    """Refuse, before any long work, a path that `atomic_write` could not write. Its content is not touched."""
    path = os.fspath(path)
    try:
        old = _status(path)
        if (descriptor := _descriptor(path)) is not None:
            os.write(descriptor, b"")
        elif old is None or stat.S_ISREG(old.st_mode):
            with _draft(path, old) as draft:
                draft.write(b"\0")  # a full disk still takes an empty file
    except OSError as error:
        raise L2SError(
            f"cannot write {path}: {error.strerror}; name a file that you may write, in a folder that exists"
        ) from None


def _status(path: str) -> os.stat_result | None:
    """That of the file which is there, if any. One that may not be written is an error."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        if not os.path.basename(path):
            raise
        return None
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if not os.access(path, os.W_OK) and _descriptor(path) is None:
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    return status


def _descriptor(path: str) -> int | None:
    """The open descriptor that a path leads to. Opening its file anew would write at an offset of its own."""
    folder, name = os.path.split(path)
    if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
        return int(name)
    return _descriptor(os.path.join(folder, os.readlink(path))) if os.path.islink(path) else None


@contextmanager
def _draft(path: str, old: os.stat_result | None) -> Iterator[_File]:
    """A new file that lasts as long as the block: beside the target, unless only the target itself may be written."""
    folder, shown_as = os.path.dirname(os.path.realpath(path)), path
    if old and not os.access(folder, os.W_OK):
        import tempfile

        folder = shown_as = tempfile.gettempdir()
    name = os.path.join(folder, f".l2s-{os.urandom(8).hex()}.tmp")
    try:
        with _File(name, "x", shown_as) as draft:
            if old:
                with _naming(path):
                    os.chmod(name, stat.S_IRUSR | stat.S_IWUSR)
            yield draft
    finally:
        with suppress(OSError):
            os.unlink(name)


def _renamed(draft: str, target: str, old: os.stat_result | None) -> bool:
    """Put the draft in the target's place, if nothing of the target but its content is lost that way."""
    if old and old.st_nlink > 1:
        return False
    with open(draft, "r+b") as written:  # by name, since the caller may have closed the stream
        os.fsync(written.fileno())
        new = os.fstat(written.fileno())
    try:
        if old:
            if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, stat.S_IMODE(old.st_mode))
        os.replace(draft, target)
    except OSError as error:
        if old is None or error.errno not in _IRREPLACEABLE:
            raise
        return False
    return True


def _copy(draft: str, target: str) -> None:
    """The target grows first, so that a full disk shows while its content is still whole."""
    import shutil

    size = os.path.getsize(target)
    with open(draft, "rb") as new:
        try:
            with open(target, "ab") as file:
                new.seek(size)
                shutil.copyfileobj(new, file)
        except BaseException:
            os.truncate(target, size)
            raise
        with open(target, "r+b") as file:
            new.seek(0)
            shutil.copyfileobj(new, file)
            file.truncate()
            os.fsync(file.fileno())


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


class _File(io.FileIO):
    """A file whose errors, such as a full disk, carry the user's path. A descriptor stays open after it."""

    name: str

    def __init__(self, file: str | int, mode: str, shown_as: str) -> None:
        self._shown_as = shown_as
        with _naming(shown_as):
            super().__init__(file, mode, closefd=isinstance(file, str))

    def write(self, data: ReadableBuffer, /) -> int:
        with _naming(self._shown_as):
            return super().write(data)
