from typing import final

from typing_extensions import disjoint_base

@disjoint_base
class Sums: ...

@final
class ThinnedSums(Sums): ...

@final
class AveragedSums(Sums): ...
