"""Keeping torch usable in a forked process, such as one of spaCy's."""

import os
import sys
from functools import cache


@cache
def guard_forks() -> None:
    """From now on torch has one thread in a fork. It would wait for ever on the others, which a fork lacks."""
    os.register_at_fork(after_in_child=_use_one_thread)


def _use_one_thread() -> None:
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
