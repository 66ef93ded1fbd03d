"""Two processes that take turns at the batches of one file."""

import fcntl
import os
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO, NoReturn

PIPE = 1 << 20  # bytes by which the second process may be ahead

Batches = Callable[[], Iterable[Any]]


def in_turns(batches: Batches, text_of: Callable[[Any], str]) -> Iterator[str]:
    """`map(text_of, batches())`, with every other batch done by a fork that reads the batches for itself.

    If the fork fails, this process does the rest, and so it meets any error in its proper place.
    """
    reading, writing = os.pipe()
    with suppress(OSError):
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, PIPE)
    with open(reading, "rb") as answers:
        with open(writing, "wb") as stream:
            if not (fork := os.fork()):
                answers.close()
                _answer(batches, text_of, stream)
        try:
            for number, batch in enumerate(batches()):
                text = _received(answers) if number % 2 else None
                yield text_of(batch) if text is None else text
        finally:
            os.kill(fork, signal.SIGKILL)
            os.waitpid(fork, 0)


def _answer(batches: Batches, text_of: Callable[[Any], str], stream: BinaryIO) -> NoReturn:
    try:
        for batch in islice(batches(), 1, None, 2):
            pickle.dump(text_of(batch), stream)
            stream.flush()
    finally:
        os._exit(0)  # the drafts and buffers are the first process's to close


def _received(answers: BinaryIO) -> Any:
    with suppress(EOFError, pickle.UnpicklingError):
        return pickle.load(answers)
