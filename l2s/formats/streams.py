"""The one place where text files are opened: standard streams, gzip, encodings and line ends."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple, TextIO

from l2s.errors import FormatError, L2SError
from l2s.files import atomic_write
from l2s.formats.scanning import count_lines, runs, split_lines

StrPath = str | os.PathLike[str]

MAX_LINE = 1_000_000
_CHUNK = 1 << 16  # bytes; below MAX_LINE, so only a line that spans chunks can be too long


class Block(NamedTuple):
    """A run of non-blank lines. Joining `leading + text + separator` over all blocks gives the file."""

    text: str  # the lines with their line ends, which only a file's last line can lack
    line: int  # the number of the first line, from 1
    separator: str  # the blank lines that follow
    leading: str = ""  # the blank lines that open the file; empty after the first block

    @property
    def lines(self) -> list[str]:
        """The lines without their ends. Unlike `str.splitlines`, this breaks at line feeds only."""
        return self.text.removesuffix("\n").split("\n")


class Source(os.PathLike[str]):
    """A path whose start can be looked at before it is read, though it be a pipe. Any reader takes it as its path."""

    def __init__(self, path: StrPath, encoding: str | None = None) -> None:
        self._path, self._encoding = os.fspath(path), encoding
        self._held: list[str] = []  # the chunks that were looked at
        self._rest: Iterator[str] | None = None  # those after them; None unless a reading is under way

    def __fspath__(self) -> str:
        return self._path

    def head(self, count: int) -> list[str]:
        """The first `count` lines without their ends, or fewer if they are very long."""
        self._rest = self._rest or _decoded(self._path, self._encoding)
        while sum(each.count("\n") for each in self._held) < count and sum(map(len, self._held)) < 2 * MAX_LINE:
            if (chunk := next(self._rest, None)) is None:
                break
            self._held.append(chunk)
        return "".join(self._held).split("\n", count)[:count]

    def sample(self, count: int) -> Source:
        """A source of the same name that ends after those lines."""
        sample = Source(self._path, self._encoding)
        sample._held, sample._rest = ["\n".join(self.head(count))], iter(())
        return sample

    def chunks(self) -> Iterator[str]:
        """The whole text. A later call opens the file again."""
        held, rest, self._held, self._rest = self._held, self._rest, [], None
        return chain(held, rest or _decoded(self._path, self._encoding))


def display_name(path: StrPath) -> str:
    """What messages call the input `path`."""
    name = os.fspath(path)
    return "<stdin>" if name == "-" else name


def blocks(path: StrPath, encoding: str | None = None, longest: int = MAX_LINE) -> Iterator[Block]:
    """Stream the blocks of a file. A line is blank if it holds only ASCII white space."""
    leading, separator, line, count = "", "", 1, 0
    parts: list[str] = []
    for chunk in _whole_lines(path, encoding, longest):
        for lines, more, blank in runs(chunk):
            if lines and separator:
                if parts:
                    yield Block("".join(parts), line, separator, leading)
                line += count + separator.count("\n")
                leading, parts, separator, count = "" if parts else separator, [], "", 0
            if lines:
                parts.append(lines)
            separator, count = separator + blank, count + more
    if parts:
        yield Block("".join(parts), line, separator, leading)


def lines(path: StrPath, encoding: str | None = None, longest: int = MAX_LINE) -> Iterator[str]:
    """Stream the lines of a file, with their ends, which only the last can lack."""
    return chain.from_iterable(map(split_lines, _whole_lines(path, encoding, longest)))


def chunks(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Stream the text of a file in short parts, however long its lines are."""
    return path.chunks() if isinstance(path, Source) else _decoded(path, encoding)


@contextmanager
def writing(path: StrPath, encoding: str | None = None) -> Iterator[TextIO]:
    """Open `path` for text with LF line ends. A file is replaced only if the block succeeds."""
    name, encoding = os.fspath(path), _checked(encoding)
    with ExitStack() as stack:
        binary: Any
        if name == "-":
            sys.stdout.flush()
            name, binary = "<stdout>", sys.stdout.buffer
        else:
            binary = stack.enter_context(atomic_write(name))
        if _is_gzip(name):
            # No name and no time in the header, so equal text gives equal bytes.
            binary = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=3, fileobj=binary, mtime=0))
        if codecs.lookup(encoding).name in ("utf-16", "utf-32") and not binary.seekable():
            binary.write("".encode(encoding))  # the byte-order mark, which TextIOWrapper leaves out on a pipe
        stream = io.TextIOWrapper(binary, encoding, newline="\n")
        stack.callback(stream.detach)
        try:
            yield stream
        except UnicodeEncodeError as error:
            raise FormatError(
                f"{name}: {error.object[error.start]!r} cannot be written as {encoding}; choose another --encoding"
            ) from None


def _whole_lines(path: StrPath, encoding: str | None, longest: int) -> Iterator[str]:
    """The text of a file, in chunks that end where a line does."""
    line, size = 1, 0
    rest: list[str] = []
    for text in chunks(path, encoding):
        if size + len(text.partition("\n")[0]) > longest:
            raise FormatError(
                f"{display_name(path)}:{line}: the line is over {longest:,} characters long; "
                "check that this is the right file, and that it has line breaks"
            )
        if end := text.rfind("\n") + 1:
            yield "".join([*rest, text[:end]])
            line, rest, size = line + count_lines(text), [], 0
        rest.append(text[end:])
        size += len(text) - end
    yield "".join(rest)


def _decoded(path: StrPath, encoding: str | None) -> Iterator[str]:
    name, encoding = display_name(path), _checked(encoding)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, at_start = 1, True
    with ExitStack() as stack:
        binary: Any = sys.stdin.buffer if os.fspath(path) == "-" else stack.enter_context(open(path, "rb"))
        if _is_gzip(name):
            binary = stack.enter_context(gzip.GzipFile(fileobj=binary))
        while True:
            try:
                data = binary.read1(_CHUNK)
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise FormatError(
                    f"{name}:{line}: cannot decompress ({error}); "
                    "copy the file again, or drop .gz from its name if it is plain text"
                ) from None
            state = decoder.getstate()
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError:
                decoder.setstate(state)
                raise FormatError(
                    f"{name}:{line + _lines_before_error(decoder, data)}: not valid {encoding} text; "
                    "give the file's encoding with --encoding, such as latin-1 or utf-16"
                ) from None
            if at_start and text:
                text, at_start = text.removeprefix("\ufeff"), False
            yield text
            if not data:
                return
            line += count_lines(text)


def _lines_before_error(decoder: io.IncrementalNewlineDecoder, data: bytes) -> int:
    count = 0
    with suppress(UnicodeError):
        for index in range(len(data)):
            count += decoder.decode(data[index : index + 1]).count("\n")
    return count


def _is_gzip(name: str) -> bool:
    return name.lower().endswith(".gz")


def _checked(encoding: str | None) -> str:
    encoding = encoding or "UTF-8"
    try:
        "".encode(encoding)
    except LookupError:
        raise L2SError(
            f"unknown encoding {encoding!r}; --encoding takes a name such as utf-8, latin-1 or utf-16"
        ) from None
    return encoding
