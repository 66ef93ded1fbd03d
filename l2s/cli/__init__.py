"""The `l2s` command."""

import gc
import os
import sys

import click

from l2s.cli.commands import commands
from l2s.cli.tasks import blaming_user_code
from l2s.errors import L2SError


def run() -> None:
    """`main`, in a process of its own. Little of what l2s makes has cycles, so the collector need seldom look."""
    gc.freeze()
    gc.set_threshold(50_000)
    main()


def main() -> None:
    """Run the command line. A user's mistake is one line on standard error."""
    try:
        with blaming_user_code():
            commands.main(prog_name="l2s", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        sys.exit(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("interrupted", 130)
    except BrokenPipeError:
        # The reader has all that it wants. Keep Python from complaining as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except L2SError as error:
        _fail(str(error))


def _fail(message: str, status: int = 1) -> None:
    print("l2s:", " ".join(message.split()), file=sys.stderr)
    sys.exit(status)
