"""The `l2s` command."""

import gc

from l2s.cli import failures
from l2s.cli.commands import commands


def run() -> None:
    """`main`, in a process of its own. Little of what l2s makes has cycles, so the collector need seldom look."""
    gc.freeze()
    gc.set_threshold(50_000)
    failures.unwind_on_signals()
    main()


def main() -> None:
    """Run the command line. A user's mistake is one line on standard error."""
    with failures.reported():
        commands.main(prog_name="l2s", standalone_mode=False)
