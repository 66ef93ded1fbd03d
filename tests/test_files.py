import errno
import gzip
import io
import os
import stat
import subprocess
import sys
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2s.errors import FormatError, L2SError
from l2s.files import atomic_write, require_writable
from l2s.formats import streams
from l2s.formats.streams import Block, blocks, writing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.txt"
    path.write_bytes(b"old")
    return path


def assert_untouched(old):
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_content_changes_only_at_the_end(old):
    with atomic_write(old) as stream:
        stream.write(b"new")
        stream.close()
        assert old.read_bytes() == b"old"
    assert old.read_bytes() == b"new"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("error", [KeyboardInterrupt(), FileNotFoundError(errno.ENOENT, "gone", "input")])
def test_an_exception_passes_through_and_keeps_the_old_file(old, error):
    with pytest.raises(type(error)) as caught, atomic_write(old) as stream:
        stream.write(b"new")
        raise error
    assert caught.value is error
    assert_untouched(old)


@pytest.mark.parametrize("call", ["chmod", "fsync", "replace"])
def test_a_failed_system_call_names_the_users_path(old, call):
    failing = mock.patch.object(os, call, side_effect=OSError(errno.EIO, "failed", "temporary"))
    with failing, pytest.raises(OSError) as caught, atomic_write(old):
        pass
    assert caught.value.filename == str(old)
    assert_untouched(old)


@pytest.mark.parametrize("name", ["missing/file", "missing/", "."])
def test_an_impossible_path_is_named(tmp_path, name):
    path = f"{tmp_path}/{name}"
    with pytest.raises(OSError) as caught, atomic_write(path):
        pass
    assert caught.value.filename == path
    assert not list(tmp_path.iterdir())


@posix
def test_permissions(old, tmp_path):
    new, usual_mode = tmp_path / "new", old.stat().st_mode
    old.chmod(0o640)
    with atomic_write(old), atomic_write(new):
        pass
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    assert new.stat().st_mode == usual_mode


@posix
def test_a_link_is_written_through(old, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(old.name)
    with atomic_write(link) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert old.read_bytes() == b"new"


@posix
def test_a_fifo_is_opened_and_its_errors_are_named(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(fifo) as stream:
        stream.write(b"new")
    assert os.read(reader, 10) == b"new"
    with pytest.raises(BrokenPipeError) as caught, atomic_write(fifo) as stream:
        os.close(reader)
        stream.write(b"new")
    assert caught.value.filename == str(fifo)


@posix
def test_a_redirected_descriptor_is_not_replaced(old):
    with old.open("ab") as redirected, atomic_write(f"/dev/fd/{redirected.fileno()}") as stream:
        stream.write(b"new")
    assert old.read_bytes() == b"oldnew"


def blocks_of(content, encoding=None):
    with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(content))):
        return list(blocks("-", encoding))


def test_blocks():
    assert blocks_of("\ufeff\r\na\r\nb\r\n\t\r\n\r\n\xa0\nc\u2028\x85\v\fd".encode()) == [
        Block("a\nb\n", 2, "\t\n\n", leading="\n"),
        Block("\xa0\nc\u2028\x85\v\fd", 6, ""),
    ]


@given(
    st.text("a\xe9 \t\n\n\f\xa0\u2028\x85"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(1, 20),
)
def test_blocks_agree_with_a_line_by_line_reading(text, line_end, encoding, chunk):
    expected, inside = [], False
    for number, line in enumerate(text.split("\n"), 1):
        was_inside, inside = inside, bool(line.strip(" \t\f"))
        if inside and not was_inside:
            expected.append((number, []))
        if inside:
            expected[-1][1].append(line)
    with mock.patch.object(streams, "_CHUNK", chunk):
        found = blocks_of(text.replace("\n", line_end).encode(encoding), encoding)
    assert [(block.line, block.lines) for block in found] == expected
    if found:
        assert "".join(block.leading + block.text + block.separator for block in found) == text


def test_memory_is_flat(tmp_path):
    path = tmp_path / "big"
    path.write_text(("x" * 1000 + "\n\n") * 5000)
    tracemalloc.start()
    count = sum(1 for _ in blocks(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < 1_000_000


@pytest.mark.parametrize("tail", [b"caf\xe9\n", b"caf\xc3"])
@pytest.mark.parametrize("lines", [0, 3, 40_000])
def test_undecodable_bytes(lines, tail):
    with pytest.raises(FormatError, match=f"^<stdin>:{lines + 1}: .*--encoding"):
        blocks_of("\xe9\r\n".encode() * lines + tail)


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_encoding(encoding):
    with pytest.raises(L2SError, match="unknown encoding"):
        blocks_of(b"", encoding)


def test_line_limit():
    assert blocks_of(b"a\n" + b"x" * streams.MAX_LINE + b"\n")
    with pytest.raises(FormatError, match=r"^<stdin>:2: .*1,000,000"):
        blocks_of(b"a\n" + b"x" * (streams.MAX_LINE + 1) + b"\n")


@pytest.mark.parametrize("content", [b"plain", gzip.compress(b"abc")[:-4], gzip.compress(b"")[:10] + b"\xff"])
def test_broken_gzip(tmp_path, content):
    (tmp_path / "a.gz").write_bytes(content)
    with pytest.raises(FormatError, match=r"a\.gz:1: cannot decompress"):
        list(blocks(tmp_path / "a.gz"))


def test_gzip_by_name(tmp_path):
    path = tmp_path / "a.GZ"
    with writing(path, "latin-1") as stream:
        stream.write("\xe9\n")
    assert gzip.decompress(path.read_bytes()) == b"\xe9\n"
    assert list(blocks(path, "latin-1")) == [Block("\xe9\n", 1, "")]


def test_standard_output_stays_open(capsysbinary):
    for _ in range(2):
        with writing("-") as stream:
            stream.write("\xe9\n")
    assert capsysbinary.readouterr().out == b"\xc3\xa9\n" * 2


def test_unwritable_character(old):
    with pytest.raises(FormatError, match=r"old\.txt: .*--encoding"), writing(old, "ascii") as stream:
        stream.write("\xe9")
    assert_untouched(old)


def test_a_kill_keeps_the_old_file(old):
    script = (
        "import os, sys, l2s.files\n"
        "with l2s.files.atomic_write(sys.argv[1]) as stream:\n"
        "    stream.write(bytes(10**6))\n"
        "    os.kill(os.getpid(), 9)"
    )
    before = old.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, old]).returncode == -9
    assert old.read_bytes() == before


def write_new(path, content=b"new"):
    with atomic_write(path) as stream:
        stream.write(content)


@posix
def test_a_descriptor_keeps_its_offset_also_through_a_link(old, tmp_path):
    with old.open("wb", buffering=0) as redirected:
        (tmp_path / "link").symlink_to(f"/dev/fd/{redirected.fileno()}")
        redirected.write(b"1")
        write_new(tmp_path / "link", b"2")
        redirected.write(b"3")
    assert old.read_bytes() == b"123"


@pytest.mark.parametrize("content", [b"", b"n", b"a longer text"])
def test_hard_links_stay_one_file(old, tmp_path, content):
    os.link(old, other := tmp_path / "other")
    with pytest.raises(KeyError), atomic_write(old) as stream:
        stream.write(content)
        raise KeyError
    assert other.read_bytes() == b"old"
    write_new(old, content)
    assert (other.read_bytes(), sorted(tmp_path.iterdir())) == (content, [old, other])


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a file away")
def test_the_owner_is_kept(old):
    os.chown(old, 4321, 8765)
    write_new(old)
    assert (old.stat().st_uid, old.stat().st_gid, old.read_bytes()) == (4321, 8765, b"new")


def test_a_mount_point_is_written_in_place(old):
    with mock.patch.object(os, "replace", side_effect=OSError(errno.EBUSY, "busy")):
        write_new(old)
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"new", [old])


def test_a_disk_that_fills_during_the_copy_keeps_the_old_content(old):
    def half(source, target):
        target.write(source.read(2))
        raise OSError(errno.ENOSPC, "full")

    busy = mock.patch.object(os, "replace", side_effect=OSError(errno.EBUSY, "busy"))
    with busy, mock.patch("shutil.copyfileobj", half), pytest.raises(OSError, match="full"):
        write_new(old, b"a longer text")
    assert_untouched(old)


@posix
def test_in_a_read_only_folder_only_an_existing_file_is_writable():
    script = (
        "import os, shutil, tempfile, l2s.files\n"
        "os.geteuid() or os.setuid(65534)\n"
        "with tempfile.TemporaryDirectory() as folder:\n"
        "    os.chdir(folder); open('mine', 'w').close(); os.chmod('.', 0o555)\n"
        "    l2s.files.require_writable('mine')\n"
        "    with l2s.files.atomic_write('mine') as stream: stream.write(b'new')\n"
        "    print(open('mine').read())\n"
        "    l2s.files.require_writable('other')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "new\n"
    assert "cannot write other: Permission denied" in done.stderr


@pytest.mark.parametrize("name", ["missing/file", "missing/", ".", "old.txt/file", "x" * 300])
def test_an_unwritable_path_is_found_with_no_trace(old, name):
    require_writable(old)
    require_writable(old.parent / "new")
    with pytest.raises(L2SError, match="cannot write"):
        require_writable(f"{old.parent}/{name}")
    assert_untouched(old)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-16-le", "utf-8-sig"])
def test_a_pipe_gets_the_same_bytes_as_a_file(encoding):
    script = f"from l2s.formats.streams import writing\nwith writing('-', '{encoding}') as s: s.writelines('ab')"
    assert subprocess.check_output([sys.executable, "-c", script]) == "ab".encode(encoding)


@pytest.mark.parametrize("count", [1, 7, 100])
def test_a_look_at_a_pipe_loses_nothing(count):
    text = "".join(f"line {number}\n" for number in range(30))
    stdin = io.TextIOWrapper(io.BytesIO(text.encode()))
    with mock.patch.object(sys, "stdin", stdin), mock.patch.object(streams, "_CHUNK", 10):
        source = streams.Source("-")
        assert source.head(count) == text.split("\n")[:count]
        assert "".join(streams.lines(source)) == text
