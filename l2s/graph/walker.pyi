from typing import final

from typing_extensions import disjoint_base

from l2s.search.search import Guide

@final
class Checkpoint: ...

@disjoint_base
class Walker(Guide):
    @property
    def reads_loss(self) -> bool: ...
