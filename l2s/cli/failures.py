"""How a command ends when it cannot go on."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from l2s.cli.tasks import blaming_user_code
from l2s.errors import L2SError


class Group(click.Group):
    """Reports a command's failure before click can, which takes `EOFError` for Ctrl-C and a closed pipe for a fault."""

    def invoke(self, ctx: click.Context) -> None:
        with reported(), blaming_user_code():
            super().invoke(ctx)
            sys.stdout.flush()


@contextmanager
def reported() -> Iterator[None]:
    """Make a failure one line on standard error, and an exit status."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError as error:
        sys.exit(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort, KeyboardInterrupt:
        _fail("interrupted", 130)
    except BrokenPipeError:
        # The reader has all that it wants. Keep Python from complaining as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except MemoryError:
        _fail("out of memory; free some, or use fewer tags, a narrower --beam or fewer --jobs")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (EOFError, L2SError) as error:
        _fail(str(error) or repr(error))


def unwind_on_signals() -> None:
    """Let a request to end be an exception, so that drafts are removed and workers shut down. `nohup` still holds."""
    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    numbers = [each for each in numbers if signal.getsignal(each) != signal.SIG_IGN]

    def unwind(number: int, frame: Any) -> NoReturn:
        for each in numbers:
            signal.signal(each, lambda *_: None)  # a second request must not cut the clean-up short
        sys.exit(128 + number)

    for each in numbers:
        signal.signal(each, unwind)


def _fail(message: str, status: int = 1) -> NoReturn:
    print("l2s:", " ".join(message.split()), file=sys.stderr)
    sys.exit(status)
